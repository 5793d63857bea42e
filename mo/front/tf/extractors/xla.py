"""XLA's general product and convolution, as jax2tf and TensorFlow's quantizer write them."""

from __future__ import annotations

import string
from typing import Any, Literal

from mo.builder import Builder
from mo.errors import ModelError
from mo.front.common.dilation import dilated_and_padded
from mo.front.extractors import extractor
from mo.front.source import SourceNode
from mo.front.tf.schema import SCHEMA
from mo.graph.files import MappedFile
from mo.graph.graph import Port
from mo.graph.types import F32, DType, Ints, invert_order

# The precision only allows an accelerator to use fewer digits.
_IGNORED = ["LhsT", "RhsT", "precision_config"]


def _axis_numbers(message: str, serialized: str) -> Any:
    """All the bytes of a message that holds only small numbers are ASCII, so it survives as text."""
    if not serialized.isascii():
        raise ModelError("its dimension_numbers name axes that no tensor has")
    return SCHEMA.parse(message, MappedFile(serialized.encode()))


def _ordered(x: Port, *axes: int) -> Ints:
    if sorted(axes) != list(range(x.rank)):
        raise ModelError(f"its dimension_numbers {list(axes)} do not fit {x.type}")
    return axes


@extractor("tf", "XlaDot", "XlaDotV2", ignore=_IGNORED)
def dot(
    b: Builder,
    node: SourceNode,
    x: Port,
    y: Port,
    *,
    dimension_numbers: str,
    preferred_element_type: DType | None = None,
) -> Port:
    """The result has the batch axes, then the free axes of x, then those of y."""
    numbers = _axis_numbers("DotAxes", dimension_numbers)
    left, right = [*numbers.left_batch, *numbers.left_summed], [*numbers.right_batch, *numbers.right_summed]
    left_free = [axis for axis in range(x.rank) if axis not in left]
    right_free = [axis for axis in range(y.rank) if axis not in right]
    _ordered(x, *left, *left_free)
    _ordered(y, *right, *right_free)
    is_paired = len(left) == len(right) and len(numbers.left_batch) == len(numbers.right_batch)
    if not is_paired or x.rank + y.rank > len(string.ascii_letters):
        raise ModelError(f"the axes {left} of {x.type} cannot be paired with the axes {right} of {y.type}")
    first, second = string.ascii_letters[: x.rank], list(string.ascii_letters[x.rank : x.rank + y.rank])
    for ours, theirs in zip(left, right, strict=True):
        second[theirs] = first[ours]
    result = [first[axis] for axis in (*numbers.left_batch, *left_free)] + [second[axis] for axis in right_free]
    dtype = x.dtype if preferred_element_type is None else preferred_element_type
    return b.einsum(f"{first},{''.join(second)}->{''.join(result)}", b.convert(x, dtype), b.convert(y, dtype))


@extractor("tf", "XlaConv", "XlaConvV2", ignore=_IGNORED)
def convolution(
    b: Builder,
    node: SourceNode,
    x: Port,
    weights: Port,
    strides: Port,
    padding: Port,
    input_dilations: Port,
    dilations: Port,
    groups: Port,
    *,
    dimension_numbers: str,
    preferred_element_type: DType | None = None,
    batch_group_count: Literal[1] = 1,
) -> Port:
    numbers = _axis_numbers("ConvolutionAxes", dimension_numbers)
    dtype = x.dtype if preferred_element_type is None else preferred_element_type
    # No target convolves integers.
    working = dtype if dtype.kind == "f" else F32
    x = b.transpose(x, _ordered(x, numbers.input_batch, numbers.input_feature, *numbers.input_spatial))
    weights = b.transpose(
        weights, _ordered(weights, numbers.kernel_output, numbers.kernel_input, *numbers.kernel_spatial)
    )
    pads = b.known_ints(padding, "the padding")
    # The convolution pads by itself, but does not crop.
    crops = tuple(min(pad, 0) for pad in pads)
    steps = (1, 1, *b.known_ints(input_dilations, "the input's dilations"))
    x = dilated_and_padded(b, b.convert(x, working), steps, (0, 0, *crops[::2]), (0, 0, *crops[1::2]), 0)
    y = b.convolution(
        x,
        b.convert(weights, working),
        groups=b.known_int(groups, "the number of groups"),
        strides=b.known_ints(strides, "the strides"),
        dilations=b.known_ints(dilations, "the dilations"),
        pads_begin=[max(pad, 0) for pad in pads[::2]],
        pads_end=[max(pad, 0) for pad in pads[1::2]],
    )
    places = _ordered(y, numbers.output_batch, numbers.output_feature, *numbers.output_spatial)
    return b.convert(b.transpose(y, invert_order(places)), dtype)
