"""The base of ops that plugins add."""

from __future__ import annotations

from typing import ClassVar

from mo.graph.op import Op

__all__ = ["CustomOp"]


class CustomOp(Op):
    """Is written under its class name, with its attributes: as a layer of IR, or as an ONNX node in its `domain`."""

    # The layer's `version`: the op set under which the runtime extension registers it.
    opset: ClassVar[str] = "extension"
    # For ONNX, such as "com.acme". Without one the op needs an emitter or a lowering there.
    domain: ClassVar[str | None] = None
    domain_version: ClassVar[int] = 1
