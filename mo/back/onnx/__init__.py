"""ONNX."""

from mo.back.targets import Target

TARGET = Target("onnx", ".writer:write", title="ONNX", emitters=".emitters", runner="mo.front.onnx.runner")
