"""Fourier transforms. A signal's last axis has size 1 if it is real, and size 2 if it is complex."""

from __future__ import annotations

from mo import ops
from mo.builder import Builder
from mo.errors import UnsupportedError
from mo.front.extractors import extractor
from mo.front.onnx.axes import around, from_start
from mo.front.onnx.elements import element_type
from mo.front.source import SourceNode
from mo.graph.graph import Port
from mo.graph.types import F32, I64


def _transform(b: Builder, x: Port, axis: int, length: Port | None, *, inverse: bool, onesided: bool) -> Port:
    size = b.size_of(x, axis)
    if length:
        length = b.convert(b.scalar(length), I64)
    else:
        length = 2 * (size - 1) if inverse and onesided else size
    op = ops.DFT(axis=axis, inverse=inverse, real=onesided)
    if onesided and not inverse:
        if x.shape[-1] == 2:
            raise UnsupportedError("a one-sided transform of a complex signal is not supported")
        return b.apply(op, b.squeeze(x, [-1]), length)
    if x.shape[-1] != 2:
        x = b.pad(x, [0] * x.rank, [*[0] * (x.rank - 1), 2 - b.size_of(x, -1)])
    result = b.apply(op, x, length)
    return b.unsqueeze(result, [-1]) if onesided else result


@extractor("onnx", "DFT")
def dft(
    b: Builder,
    node: SourceNode,
    x: Port,
    length: Port | None = None,
    given: Port | None = None,
    *,
    axis: int | None = None,
    inverse: bool = False,
    onesided: bool = False,
) -> Port:
    if axis is None:
        axis = -2 if node.version >= 20 else 1
    chosen = from_start(b, b.scalar(given or axis), x.rank)
    if chosen.type.known is not None:
        return _transform(b, x, b.known_int(chosen, "the axis"), length, inverse=inverse, onesided=onesided)
    shape = b.shape_of(x, range(x.rank - 1))
    sizes, is_chosen = around(b, shape, chosen)
    result = _transform(b, b.reshape(x, [*sizes, b.size_of(x, -1)]), 1, length, inverse=inverse, onesided=onesided)
    return b.reshape(result, [b.select(is_chosen, b.size_of(result, 1), shape), b.size_of(result, -1)])


@extractor("onnx", "STFT")
def stft(
    b: Builder,
    node: SourceNode,
    signal: Port,
    step: Port,
    window: Port | None = None,
    length: Port | None = None,
    *,
    onesided: bool = True,
) -> Port:
    # PyTorch's exporters leave out the last axis of a real signal.
    signal = b.unsqueeze(signal, [2]) if signal.rank == 2 else signal
    total = b.size_of(signal, 1)
    if length:
        size = b.convert(b.scalar(length), I64)
    else:
        size = b.size_of(window, 0) if window else total
    starts = b.range(0, total - size + 1, b.convert(step, I64))
    frames = b.gather(signal, b.unsqueeze(starts, [1]) + b.range(0, size), 1)
    if window is not None:
        frames = frames * b.unsqueeze(window, [1])
    return _transform(b, frames, 2, size, inverse=False, onesided=onesided)


@extractor("onnx", "MelWeightMatrix")
def mel_weight_matrix(
    b: Builder,
    node: SourceNode,
    bands: Port,
    length: Port,
    rate: Port,
    lowest: Port,
    highest: Port,
    *,
    output_datatype: int = 1,
) -> Port:
    """Triangles whose corners lie on whole bins."""
    bands, length = (b.convert(b.scalar(port), I64) for port in (bands, length))
    low, high = (b.apply(ops.Log(), 1 + b.convert(b.scalar(edge), F32) / 700) for edge in (lowest, highest))
    mels = low + b.convert(b.range(0, bands + 2), F32) * ((high - low) / b.convert(bands + 2, F32))
    hertz = 700 * (b.apply(ops.Exp(), mels) - 1)
    corners = (b.convert(length + 1, F32) * hertz) // b.convert(b.scalar(rate), F32)
    left, centre, right = (b.gather(corners, b.range(at, bands + at)) for at in range(3))
    offsets = b.convert(b.unsqueeze(b.range(0, length // 2 + 1), [1]), F32) - centre
    slopes = offsets / b.maximum(centre - left, 1), -offsets / b.maximum(right - centre, 1)
    return b.convert(b.relu(1 + b.minimum(*slopes)), element_type(output_datatype))
