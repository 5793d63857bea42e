"""Adds ops to a graph, inferring and folding each as it comes."""

from mo.builder.control_flow import ControlFlowBuilder

__all__ = ["Builder"]


class Builder(ControlFlowBuilder):
    """Adds ops to a graph. Inside a branch or a loop body it is the same builder, and outer ports may be read."""
