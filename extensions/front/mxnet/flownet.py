"""FlowNet's Correlation."""

from __future__ import annotations

from mo.plugin import Builder, Port, SourceNode, extractor

from ..correlation import correlated


@extractor("mxnet", "Correlation")
def correlation(
    b: Builder,
    node: SourceNode,
    first: Port,
    second: Port,
    *,
    kernel_size: int = 1,
    max_displacement: int = 1,
    stride1: int = 1,
    stride2: int = 1,
    pad_size: int = 0,
    is_multiply: bool = True,
) -> Port:
    window = {
        "kernel_size": kernel_size,
        "reach": max_displacement,
        "pad": pad_size,
        "stride": stride1,
        "step": stride2,
    }
    return correlated(b, first, second, multiplies=is_multiply, **window)
