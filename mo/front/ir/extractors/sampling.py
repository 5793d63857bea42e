"""Layers that read an image between its pixels, and Fourier transforms."""

from __future__ import annotations

from typing import Literal, TypeAlias

import numpy as np

from mo import ops
from mo.builder import Builder
from mo.errors import ModelError, UnsupportedError
from mo.front.common.resizing import Method, Mode, nearest_values, never_shrinks, resized
from mo.front.extractors import extractor
from mo.front.importer import Importer
from mo.front.source import SourceNode
from mo.graph.dims import never_negative
from mo.graph.graph import Port
from mo.graph.types import F32, I64, Ints, normalize_axis

_Rounding: TypeAlias = ops.Rounding | Literal["simple"]
_MODES: dict[str, Mode] = {
    "nearest": "nearest", "linear": "linear", "linear_onnx": "linear", "cubic": "cubic", "bilinear_pillow": "linear",
    "bicubic_pillow": "cubic",
}  # fmt: skip
_PILLOW_CUBE = -0.5
# OpenVINO adds this to a scale before it rounds a size down.
_SCALE_MARGIN = 1e-6


@extractor("ir", "Interpolate")
def interpolate(
    b: Importer,
    node: SourceNode,
    x: Port,
    target: Port,
    *others: Port,
    mode: str,
    shape_calculation_mode: Literal["sizes", "scales"] = "sizes",
    coordinate_transformation_mode: ops.Coordinates = "half_pixel",
    nearest_mode: _Rounding = "round_prefer_floor",
    antialias: bool = False,
    pads_begin: Ints = (),
    pads_end: Ints = (),
    cube_coeff: float = -0.75,
    axes: Ints = (),
    align_corners: bool = True,
) -> Port:
    """The inputs are the sizes in op set 1; the sizes, scales and axes in 4; one of the two and the axes from 11 on."""
    if mode not in _MODES:
        raise UnsupportedError(f"Interpolate with mode = {mode!r:.40} is not supported")
    if 4 <= node.version < 11:
        if not others:
            raise ModelError("Interpolate lacks its scales")
        target, others = target if shape_calculation_mode == "sizes" else others[0], others[1:]
    axes = b.known_ints(others[0], "the axes") if others else axes or tuple(range(x.rank))
    rounding = None if nearest_mode == "simple" else nearest_mode
    method = Method(_MODES[mode], coordinate_transformation_mode, rounding, cube_coeff)
    if node.version < 4:
        coordinates: ops.Coordinates = "align_corners" if align_corners else "asymmetric"
        method = method._replace(coordinates=coordinates, rounding=None)
    if mode.endswith("pillow"):
        method = method._replace(coordinates="half_pixel", antialias=True, exclude_outside=True)
    # Above rank 4 the plugin leaves the layer to OpenVINO's reference code, which does read the coefficient.
    if mode == "bicubic_pillow" and cube_coeff != _PILLOW_CUBE and x.rank <= 4:
        b.warn(f"its cube_coeff is {cube_coeff:g}, but Pillow and OpenVINO's CPU plugin use {_PILLOW_CUBE}")
        method = method._replace(cube_coefficient=_PILLOW_CUBE)
    if method.mode != "nearest":
        method = method._replace(rounding=method.rounding or "floor")
    if any(pads_begin + pads_end):
        x = b.pad(x, *((*pads, *[0] * x.rank)[: x.rank] for pads in (pads_begin, pads_end)))  # type: ignore[arg-type]
    target = target if shape_calculation_mode == "scales" or target.type.is_integer else b.convert(target, I64)
    axes = tuple(normalize_axis(axis, x.rank) for axis in axes)
    target = b.vector(target)
    if target.type.is_float and target.type.may_equal(target.type.with_shape([len(axes)])):
        # Pillow knows only sizes, so its scales do not decide where it samples.
        target = _scaled_sizes(b, x, target, axes) if mode.endswith("pillow") else _rounded_up(b, x, target, axes)
    if x.dtype in (np.uint8, np.int8) and method.mode != "nearest":
        result = nearest_values(b, resized(b, b.convert(x, F32), target, axes, method), x.dtype)
    else:
        result = resized(b, x, target, axes, method)
    if antialias and mode == "linear" and not never_shrinks(x, target, axes):
        raise UnsupportedError("shrinking with antialias is not supported: OpenVINO and its specification differ on it")
    return result


def _scaled_sizes(b: Builder, x: Port, scales: Port, axes: Ints) -> Port:
    factors = b.convert(scales, F32) + b.constant(_SCALE_MARGIN, F32, precise=True)
    return b.convert(b.convert(b.shape_of(x, axes), F32) * factors, I64)


def _rounded_up(b: Builder, x: Port, scales: Port, axes: Ints) -> Port:
    """The scales, with the margin added to those that would come out one cell short without it."""
    sizes, known = x.type.with_shape(x.shape[axis] for axis in axes).static_shape, scales.type.known
    if sizes is None or known is None:
        return scales
    lengths, plain = np.array(sizes, F32), known.astype(F32)
    raised = plain + np.float32(_SCALE_MARGIN)
    is_short = np.floor(lengths * plain) < np.floor(lengths * raised)
    return b.constant(np.where(is_short, raised, plain), F32, precise=True) if is_short.any() else scales


@extractor("ir", "GridSample")
def grid_sample(
    b: Builder,
    node: SourceNode,
    x: Port,
    grid: Port,
    *,
    align_corners: bool = False,
    mode: Literal["bilinear", "nearest", "bicubic"] = "bilinear",
    padding_mode: Literal["zeros", "border", "reflection"] = "zeros",
) -> Port:
    return b.apply(ops.GridSample(mode=mode, padding=padding_mode, align_corners=align_corners), x, grid)


@extractor("ir", "ROIAlign")
def roi_align(
    b: Builder,
    node: SourceNode,
    x: Port,
    regions: Port,
    samples: Port,
    *,
    pooled_h: int,
    pooled_w: int,
    sampling_ratio: int,
    spatial_scale: float,
    mode: Literal["avg", "max"],
    aligned_mode: Literal["asymmetric", "half_pixel_for_nn", "half_pixel"] = "asymmetric",
) -> Port:
    op = ops.RoiAlign(size=(pooled_h, pooled_w), scale=spatial_scale, sampling_ratio=sampling_ratio, mode=mode)
    regions = regions + 0.5 if aligned_mode == "half_pixel" else regions
    return b.apply(op.replace(aligned=aligned_mode != "asymmetric"), x, regions, samples)


def _length(b: Builder, lengths: Port | None, at: int, default: Port) -> Port:
    """-1 stands for the default."""
    if lengths is None or (size := lengths.type.entries()[at]) == -1:
        return default
    if isinstance(lengths.op, ops.Unsqueeze):
        return lengths.node.inputs[0]
    length = b.gather(lengths, at)
    if never_negative(size):
        return length
    return b.select(b.elementwise(ops.Less(), length, 0), default, b.convert(length, I64))


@extractor("ir", "DFT", "IDFT", "RDFT", "IRDFT")
def dft(b: Builder, node: SourceNode, x: Port, axes: Port, lengths: Port | None = None) -> Port:
    """The last of the axes is the one-sided one."""
    inverse, real = node.op.startswith("I"), "R" in node.op
    rank = x.rank - (inverse or not real)
    steps = list(enumerate(normalize_axis(axis, rank) for axis in b.known_ints(axes, "the axes")))
    if lengths is not None and len(lengths.type.entries()) != len(steps):
        raise ModelError(f"the signal sizes {lengths.type} do not fit {len(steps)} axes")
    for at, axis in steps if inverse else steps[::-1]:
        op = ops.DFT(axis=axis, inverse=inverse, real=real and at == len(steps) - 1)
        size = b.size_of(x, axis)
        x = b.apply(op, x, _length(b, lengths, at, 2 * (size - 1) if op.real and inverse else size))
    return x


@extractor("ir", "STFT")
def stft(
    b: Builder, node: SourceNode, signal: Port, window: Port, length: Port, step: Port, *, transpose_frames: bool
) -> Port:
    """A window that is shorter than the frame lies in its middle."""
    size, step = (b.convert(b.scalar(port), I64) for port in (length, step))
    margin = size - b.size_of(window, 0)
    starts = b.range(0, b.size_of(signal, -1) - size + 1, step)
    frames = b.gather(signal, b.unsqueeze(starts, [1]) + b.range(0, size), -1)
    frames = frames * b.pad(window, [margin // 2], [margin - margin // 2])
    spectra = b.apply(ops.DFT(axis=frames.rank - 1, real=True), frames, size)
    return b.move_axis(spectra, -2, -3) if transpose_frames else spectra
