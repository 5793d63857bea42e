"""Colour spaces, and the ops that adjust an image's colours."""

from __future__ import annotations

from mo import ops
from mo.builder import Builder
from mo.errors import ModelError
from mo.front.extractors import extractor
from mo.front.source import SourceNode
from mo.graph.dims import may_equal
from mo.graph.graph import Port
from mo.graph.types import F32


def _channels(b: Builder, x: Port) -> list[Port]:
    if not (x.rank and x.type.is_float and may_equal(x.shape[-1], 3)):
        raise ModelError(f"it takes floats with three channels, not {x.type}")
    return list(b.split(x, -1, 3))


def _ratio_or_zero(b: Builder, numerator: Port, divisor: Port) -> Port:
    return b.select(b.elementwise(ops.Greater(), divisor, 0), numerator / divisor, 0)


def _hue_chroma_value(b: Builder, x: Port) -> tuple[Port, Port, Port]:
    """The hue is from 0 to 6, and the chroma is the highest channel less the lowest."""
    red, green, blue = _channels(b, x)
    value = b.maximum(b.maximum(red, green), blue)
    chroma = value - b.minimum(b.minimum(red, green), blue)
    not_red = b.select(b.apply(ops.Equal(), green, value), blue - red + chroma * 2, red - green + chroma * 4)
    hue = _ratio_or_zero(b, b.select(b.apply(ops.Equal(), red, value), green - blue, not_red), chroma)
    return b.select(b.elementwise(ops.Less(), hue, 0), hue + 6, hue), chroma, value


def _rgb(b: Builder, hue: Port, chroma: Port, value: Port) -> Port:
    """Each channel's share of the chroma rises and falls with the distance of the hue from a centre."""
    shares = b.apply(ops.Abs(), hue - [3, 2, 4]) * [1, -1, -1] + [-1, 2, 2]
    return value + chroma * (b.clamp(shares, 0, 1) - 1)


@extractor("tf", "RGBToHSV")
def rgb_to_hsv(b: Builder, node: SourceNode, x: Port) -> Port:
    hue, chroma, value = _hue_chroma_value(b, x)
    return b.concat([hue / 6, _ratio_or_zero(b, chroma, value), value], -1)


@extractor("tf", "HSVToRGB")
def hsv_to_rgb(b: Builder, node: SourceNode, x: Port) -> Port:
    hue, saturation, value = _channels(b, x)
    return _rgb(b, hue * 6, saturation * value, value)


@extractor("tf", "AdjustHue")
def adjust_hue(b: Builder, node: SourceNode, x: Port, delta: Port) -> Port:
    hue, chroma, value = _hue_chroma_value(b, x)
    turns = hue / 6 + b.convert(delta, x.dtype)
    return _rgb(b, (turns - b.apply(ops.Floor(), turns)) * 6, chroma, value)


@extractor("tf", "AdjustSaturation")
def adjust_saturation(b: Builder, node: SourceNode, x: Port, scale: Port) -> Port:
    hue, chroma, value = _hue_chroma_value(b, x)
    saturation = b.clamp(_ratio_or_zero(b, chroma, value) * b.convert(scale, x.dtype), 0, 1)
    return _rgb(b, hue, saturation * value, value)


def _with_contrast(b: Builder, x: Port, factor: Port) -> Port:
    mean = b.reduce(ops.ReduceMean, x, [-3, -2], keep_dims=True)
    return (x - mean) * b.convert(factor, x.dtype) + mean


@extractor("tf", "AdjustContrastv2")
def adjust_contrast(b: Builder, node: SourceNode, x: Port, factor: Port) -> Port:
    return _with_contrast(b, x, factor)


@extractor("tf", "AdjustContrast")
def adjust_contrast_within(b: Builder, node: SourceNode, x: Port, factor: Port, low: Port, high: Port) -> Port:
    return b.maximum(b.minimum(_with_contrast(b, b.convert(x, F32), factor), high), low)
