"""FlowNet's correlation, which Caffe's fork and MXNet both have."""

from __future__ import annotations

import numpy as np

from mo.plugin import Builder, ModelError, Port, UnsupportedError, ops

_MAX_RADIUS = 256


def correlated(
    b: Builder,
    first: Port,
    second: Port,
    *,
    kernel_size: int,
    reach: int,
    pad: int,
    stride: int,
    step: int,
    multiplies: bool,
) -> Port:
    """One channel for each displacement of the second image: the mean product, or distance, of the two patches."""
    if first.rank != 4 or not first.type.may_equal(second.type) or kernel_size % 2 == 0 or step < 1:
        raise ModelError(f"an odd kernel cannot compare {first.type} with {second.type} in steps of {step}")
    if not 0 <= (radius := reach // step) <= _MAX_RADIUS:
        raise UnsupportedError(f"a displacement of {radius} steps is outside the limit of {_MAX_RADIUS}")
    first, second = (b.pad(x, [0, 0, pad, pad], [0, 0, pad, pad]) for x in (first, second))
    fixed = b.slice(first, [2, 3], [reach] * 2, [-reach or ops.END] * 2)
    starts = reach + step * np.arange(-radius, radius + 1)
    # [batch, channels, row, horizontal displacement, column]
    moved = b.gather(second, b.range(0, b.size_of(fixed, 3)) + starts[:, None], 3)
    fixed, planes = b.unsqueeze(fixed, [3]), []
    for start in starts.tolist():
        rows = b.slice(moved, [2], [start], [start - 2 * reach or ops.END])
        terms = fixed * rows if multiplies else b.apply(ops.Abs(), fixed - rows)
        planes.append(b.reduce(ops.ReduceMean, terms, [1]))
    y = b.transpose(b.concat(planes, 2), (0, 2, 1, 3))
    return y if kernel_size == stride == 1 else b.avg_pool(y, [kernel_size] * 2, strides=[stride] * 2)
