"""The colour conversions of OpenVINO's preprocessing. Images are channels-last."""

from __future__ import annotations

import numpy as np

from mo import ops
from mo.builder import Builder
from mo.builder.boxes import exact
from mo.errors import ModelError
from mo.front.common.resizing import nearest_values
from mo.front.extractors import extractor
from mo.front.source import SourceNode
from mo.graph.graph import Port
from mo.graph.types import F32

# BT.601 with studio range: what Y, U and V add to red, green and blue.
_LUMA = 1.164
_U, _V = np.array([0, -0.391, 2.018]), np.array([1.596, -0.813, 0])


@extractor("ir", "NV12toRGB", "NV12toBGR", "I420toRGB", "I420toBGR")
def yuv_to_colours(b: Builder, node: SourceNode, luma: Port, *chroma: Port) -> Port:
    """In a single plane, the last third of the rows holds U and V: in pairs for NV12, and one after the other else."""
    is_paired = node.op.startswith("NV12")
    if len(chroma) not in (0, 1 if is_paired else 2) or any(plane.rank != 4 for plane in (luma, *chroma)):
        raise ModelError(f"{1 + len(chroma)} plane(s) such as {luma.type} make no {node.op[:4]} image")
    if not chroma:
        third, half_width = b.size_of(luma, 1) // 3, b.size_of(luma, 2) // 2
        luma, rest = b.split(luma, 1, [third * 2, third])
        if is_paired:
            chroma = (b.reshape(rest, [0, third, half_width, 2], special_zero=True),)
        else:
            chroma = tuple(b.split(b.reshape(rest, [0, third * 2, half_width, 1], special_zero=True), 1, 2))
    pairs = b.convert(b.concat(chroma, 3), F32) - 128
    for axis in (1, 2):
        pairs = b.gather(pairs, b.range(0, b.size_of(luma, axis)) // 2, axis)
    u, v = b.split(pairs, 3, 2)
    order = 1 if node.op.endswith("RGB") else -1
    colours = (b.convert(luma, F32) - 16) * exact(b, _LUMA) + u * exact(b, _U[::order]) + v * exact(b, _V[::order])
    return nearest_values(b, b.apply(ops.Clamp(low=0.0, high=255.0), colours), luma.dtype)
