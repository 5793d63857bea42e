"""What the extractors share: stored blobs and window sizes."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from mo.errors import ModelError
from mo.front.importer import Importer
from mo.front.prototxt import Message
from mo.graph.dims import Dim, may_equal
from mo.graph.graph import Port
from mo.graph.tensors import ArrayTensor, checked_shape
from mo.graph.types import F32, Ints, format_shape


def learned(b: Importer, blob: Port | None, shape: Sequence[Dim], filler: Message | None = None) -> Port:
    """A stored blob in the shape that the layer needs. Old files give every blob four axes."""
    if blob is None:
        return _filled(b, shape, filler or {})
    extra = blob.rank - len(shape)
    stored = blob.shape[extra:] if extra >= 0 else (1,) * -extra + blob.shape
    if math.prod(stored) != blob.type.size or not all(map(may_equal, stored, shape)):
        raise ModelError(
            f"the caffemodel has a blob of shape {format_shape(blob.shape)} where the layer needs "
            f"{format_shape(shape)}; the weights, the prototxt and the input shape do not belong together"
        )
    return b.reshape(blob, [size for size in stored if isinstance(size, int)]) if extra else blob


def optional_bias(
    b: Importer, blob: Port | None, wanted: bool, shape: Sequence[Dim], filler: Message | None
) -> Port | None:
    if blob is not None and not wanted:
        raise ModelError("the caffemodel has a bias, but the layer has no bias_term")
    return learned(b, blob, shape, filler) if wanted else None


def _filled(b: Importer, shape: Sequence[Dim], filler: Message) -> Port:
    """What Caffe uses for a layer that the weights file lacks, if the prototxt has a filler that is not random."""
    sizes = checked_shape([size for size in shape if isinstance(size, int)], stored=False)
    kind, value = filler.get("type", "constant"), filler.get("value", 0)
    if filler and len(sizes) == len(shape) and kind == "constant" and isinstance(value, int | float):
        values = np.array(value, F32)
    elif len(sizes) == len(shape) == 4 and kind == "bilinear" and sizes[2] == sizes[3]:
        ramp = 1 - np.abs(np.arange(sizes[3]) - (sizes[3] - 1) / 2) / math.ceil(sizes[3] / 2)
        values = np.outer(ramp, ramp).astype(F32)
    else:
        raise ModelError("the caffemodel has no weights for this layer; layers are matched by name")
    b.warn(f"the caffemodel has no weights for it, so its {kind} filler is used")
    return b.constant(ArrayTensor(np.broadcast_to(values, sizes)))


def per_axis(name: str, count: int, values: Ints, height: int | None, width: int | None, default: int | None) -> Ints:
    """A window's parameter, given once, for each axis, or as `_h` and `_w`."""
    if height is not None or width is not None:
        values = () if values or count != 2 else (height or 0, width or 0)
    elif not values and default is not None:
        values = (default,)
    if len(values) not in (1, count):
        raise ModelError(f"the {name} must be given once, or for each of the {count} spatial axes")
    return values * count if len(values) == 1 else values
