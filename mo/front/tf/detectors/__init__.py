"""Graphs of the Object Detection API and its like. Nothing here is imported for other models."""
