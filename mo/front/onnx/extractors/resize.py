"""Resize and Upsample."""

from __future__ import annotations

from typing import Literal

import numpy as np

from mo import ops
from mo.builder import Builder
from mo.errors import ModelError
from mo.front.common.resizing import Coordinates, Method, Mode, nearest_values, resized
from mo.front.extractors import extractor
from mo.front.source import SourceNode
from mo.graph.graph import Port
from mo.graph.types import F32, Floats, Ints, normalize_axis

# A blend of equal bytes may come out this far below them.
_ROUNDING_ERROR = 2**-13


def _given(port: Port | None) -> Port | None:
    return None if port is None or port.type.dims == (0,) else port


def _resized(
    b: Builder, x: Port, target: Port, axes: Ints, method: Method, policy: str = "stretch", crop: Port | None = None
) -> Port:
    """Bytes are blended as floats. ONNX Runtime then cuts the fraction off, but rounds if it antialiases."""
    # Its antialiasing turns negative bytes into zeros, against the standard, so that stays refused.
    is_bytes = x.dtype == np.uint8 or (x.dtype == np.int8 and not method.antialias)
    if method.mode == "nearest" or not is_bytes:
        return resized(b, x, target, axes, method, policy, crop)
    real = resized(b, b.convert(x, F32), target, axes, method, policy, crop)
    if method.mode == "linear" and not method.antialias:
        real = b.apply(ops.Sign(), real) * b.apply(ops.Floor(), b.apply(ops.Abs(), real) + _ROUNDING_ERROR)
    return nearest_values(b, real, x.dtype)


@extractor("onnx", "Upsample")
def upsample(
    b: Builder,
    node: SourceNode,
    x: Port,
    given: Port | None = None,
    *,
    mode: Literal["nearest", "linear", "bilinear"] = "nearest",
    scales: Floats = (),
    height_scale: float = 1.0,
    width_scale: float = 1.0,
) -> Port:
    if node.version < 7 and not scales:
        scales = 1, 1, height_scale, width_scale
    method = Method("linear" if mode == "bilinear" else mode, "asymmetric", "floor")
    return _resized(b, x, given or b.constant(scales, F32), tuple(range(x.rank)), method)


@extractor("onnx", "Resize")
def resize(
    b: Builder,
    node: SourceNode,
    x: Port,
    roi: Port | None = None,
    scales: Port | None = None,
    sizes: Port | None = None,
    *,
    antialias: bool = False,
    axes: Ints = (),
    coordinate_transformation_mode: Coordinates = "half_pixel",
    cubic_coeff_a: float = -0.75,
    exclude_outside: bool = False,
    extrapolation_value: float = 0.0,
    keep_aspect_ratio_policy: Literal["stretch", "not_larger", "not_smaller"] = "stretch",
    mode: Mode = "nearest",
    nearest_mode: ops.Rounding = "round_prefer_floor",
) -> Port:
    chosen = tuple(normalize_axis(axis, x.rank) for axis in axes or range(x.rank))
    target = roi if node.version < 11 else _given(sizes) or _given(scales)
    if target is None:
        raise ModelError("Resize has neither scales nor sizes")
    if node.version < 11:
        return _resized(b, x, target, chosen, Method(mode, "asymmetric", None))
    method = Method(
        mode,
        coordinate_transformation_mode,
        nearest_mode,
        cubic_coeff_a,
        antialias and mode != "nearest",
        exclude_outside and (mode == "cubic" or (mode == "linear" and antialias)),
        extrapolation_value,
    )
    policy = keep_aspect_ratio_policy if target.type.is_integer else "stretch"
    crop = _given(roi) if method.coordinates == "tf_crop_and_resize" else None
    return _resized(b, x, target, chosen, method, policy, crop)
