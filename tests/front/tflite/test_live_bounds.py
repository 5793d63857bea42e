"""STRIDED_SLICE and RANGE against LiteRT, with bounds that are constant and bounds that come at run time."""

import numpy as np
import pytest

pytestmark = pytest.mark.frameworks

SHAPE = (5, 6, 4)


def add_slice(lite, x, bounds, at_run_time, **options):
    begin, end, strides = map(np.int32, bounds)
    lite.op("STRIDED_SLICE", [x, lite.input(begin) if at_run_time else begin, end, strides], "StridedSlice", **options)


@pytest.mark.parametrize("at_run_time", [False, True])
def test_masks(lite, at_run_time, rounds):
    x = lite.input(lite.normal(*SHAPE))
    for _ in range(25 * rounds):
        begin_mask, end_mask, shrink = lite.rng.integers(0, 8, 3).tolist()
        # LiteRT copies nothing for a single index with a negative stride, and cannot hand out every empty result.
        strides = np.where(shrink >> np.arange(3) & 1, 1, lite.rng.choice([1, 2, -1, -2], 3))
        low, high = lite.rng.choice([0, 1, -4], 3), lite.rng.choice([3, -1], 3)
        begin, end = np.where(strides > 0, (low, high), (high, low))
        masks = {"beginMask": begin_mask, "endMask": end_mask, "shrinkAxisMask": shrink}
        add_slice(lite, x, (begin, end, strides), at_run_time, **masks)
    lite.agree(0)


def test_an_ellipsis_and_new_axes(lite):
    x, bounds = lite.input(lite.normal(*SHAPE)), ([1, 2, 3], [3, 5, 4], [1, 1, 1])
    add_slice(lite, x, bounds, False, ellipsisMask=1, newAxisMask=2, shrinkAxisMask=4, beginMask=4)
    add_slice(lite, x, bounds, False, ellipsisMask=2, newAxisMask=6, shrinkAxisMask=1)
    add_slice(lite, x, bounds, False, newAxisMask=1, shrinkAxisMask=3, beginMask=2, endMask=4)
    lite.agree(0)


@pytest.mark.parametrize("at_run_time", [False, True])
def test_ends_that_count_from_the_beginnings(lite, at_run_time):
    x = lite.input(lite.normal(*SHAPE))
    for bounds, masks in [
        (([1, 2, 0], [3, 4, 4], [1, 2, 1]), {}),
        (([-2, -6, -1], [2, 3, 1], [1, 1, 1]), {}),
        (([-9, 1, 1], [2, 3, 1], [1, 1, 1]), {}),
        (([3, 4, 1], [2, 3, 2], [1, 1, 1]), {"beginMask": 3}),
        (([3, 2, 1], [2, 4, 3], [1, 1, 1]), {"endMask": 6}),
        (([-1, 9, 2], [-3, -4, -2], [-1, -2, -1]), {}),
        (([0, 1, -2], [-2, 3, 1], [-1, 1, 1]), {"beginMask": 1, "shrinkAxisMask": 4}),
    ]:
        add_slice(lite, x, bounds, at_run_time, offset=True, **masks)
    lite.agree(0)


@pytest.mark.parametrize("at_run_time", [False, True])
def test_a_float_range_is_counted_in_float32(lite, at_run_time):
    for bounds in [(0, 1.2, 0.1), (0, 0.3, 0.1), (0.3, 0.9, 0.2), (1, -1.1, -0.3), (0, 2.1, 0.7)]:
        start, stop, step = (np.array(bound, np.float32) for bound in bounds)
        lite.op("RANGE", [start, lite.input(stop) if at_run_time else stop, step])
    lite.agree()
