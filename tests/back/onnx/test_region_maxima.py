"""ROIPooling as Gathers, against NumPy and against ONNX Runtime's own MaxRoiPool."""

import numpy as np
import pytest

from mo.plugin import ops
from mo.testing import RandomBuilder, check_rewrite
from tests.back.onnx.consumers import kinds, run_optimized
from tests.back.onnx.graphs import as_onnx, check_consumers
from tests.command import noise


def pooling(shape, count, size=(3, 2)):
    b = RandomBuilder()
    op = ops.ROIPooling(spatial_scale=0.25, size=size)
    b.output(b.apply(op, b.parameter("x", shape), b.parameter("regions", (count, 5))), "y")
    return b.graph


def regions_around(shape, count):
    """Also regions that are reversed, lie outside, or are many times the image; the last two are padding."""
    rng = np.random.default_rng(1)
    extent = 4 * np.array(shape)[[3, 2, 3, 2]]
    corners = np.sort(rng.uniform(-0.2, 1.2, (count, 2, 2)), 1).reshape(count, 4)
    corners[::3] = rng.uniform(-4, 5, corners[::3].shape)
    regions = np.insert(np.round(corners * extent), 0, rng.integers(0, shape[0], count), 1)
    regions[-2, 0] = -1
    return regions.astype(np.float32)


@pytest.mark.parametrize("size", [(3, 2), (1, 1), (7, 7)])
@pytest.mark.parametrize("shape", [(1, 3, 9, 13), (2, 2, 15, 14), (3, 1, 1, 2), (1, 2, 6, 31)])
def test_gathers_pool_as_max_roi_pool_does(shape, size):
    inputs = [noise(*shape) - 1, regions_around(shape, 90)]
    graph = pooling(shape, 90, size)
    check_rewrite(graph, "ROIPoolingToMaxRoiPool", "MaxRoiPoolToGathers", inputs=inputs, tolerance=0)
    gathers = check_consumers(pooling(shape, 90, size), inputs)
    native = as_onnx(pooling(shape, 90, size), disable_passes=("MaxRoiPoolToGathers",))
    assert "MaxRoiPool" in kinds(native)
    feed = dict(zip(("x", "regions"), inputs, strict=True))
    np.testing.assert_array_equal(run_optimized(gathers, feed), run_optimized(native, feed))


def test_large_table_serves_many_regions():
    assert "MaxRoiPool" not in kinds(as_onnx(pooling((1, 512, 38, 50), 300, (7, 7))))


@pytest.mark.parametrize(("shape", "count"), [((1, 4, None, 30), 9), ((1, 4, 9, 9), None), ((1, 16, 30, 30), 9)])
def test_open_sizes_and_few_regions_keep_max_roi_pool(shape, count):
    fixed = [size or 7 for size in shape]
    model = check_consumers(pooling(shape, count), [noise(*fixed), regions_around(fixed, 9)], [run_optimized])
    assert "MaxRoiPool" in kinds(model)
