"""Range and StridedSlice against TensorFlow, with bounds that are constant and bounds that come at run time."""

import numpy as np
import pytest

from tests.front.tf.live import agree, normal

pytestmark = pytest.mark.frameworks


def whole_spans(count):
    """Bounds whose span is a multiple of the step in decimals, so that rounding decides the length."""
    rng = np.random.default_rng(0)
    starts, steps = rng.integers(-20, 20, count) / 10, rng.choice([-0.7, -0.1, 0.1, 0.2, 0.3, 0.6], count)
    return np.float32([starts, starts + steps * rng.integers(1, 30, count), steps])


@pytest.mark.parametrize("fed", [(), (1,), (0, 1, 2)])
def test_a_float_range_is_counted_in_its_own_type(tf, fed, rounds):
    bounds = whole_spans(60 * rounds)

    def ranges(given):
        for at in range(bounds.shape[1]):
            yield tf.range(*(given[row, at] if row in fed else bounds[row, at] for row in range(3)))

    agree(tf, ranges, bounds)


def test_a_float64_range(tf):
    bounds = whole_spans(20).astype(np.float64).round(1).T

    def ranges(x):
        return [tf.cast(tf.raw_ops.Range(start=a, limit=b, delta=step), tf.float32) + x for a, b, step in bounds]

    agree(tf, ranges, normal(1))


@pytest.mark.parametrize("at_run_time", [False, True])
def test_all_masks(tf, at_run_time, rounds):
    rng = np.random.default_rng(0)
    begins = rng.integers(-4, 4, (40 * rounds, 3), np.int32)

    def slices(x, given):
        for at, begin in enumerate(begins):
            masks = dict(zip(("begin_mask", "end_mask", "shrink_axis_mask"), rng.integers(0, 8, 3), strict=True))
            masks |= {"new_axis_mask": rng.choice([0, 0, 1, 2, 5]), "ellipsis_mask": rng.choice([0, 0, 1, 2, 4])}
            strides = np.where(masks["shrink_axis_mask"] >> np.arange(3) & 1, 1, rng.choice([1, 2, -1, -2], 3))
            end = rng.integers(-8, 8, 3, np.int32)
            yield tf.strided_slice(x, given[at] if at_run_time else begin, end, np.int32(strides), **masks)

    agree(tf, slices, normal(5, 6, 4), begins)
