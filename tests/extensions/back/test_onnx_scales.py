import numpy as np
import onnx
import pytest

from mo import ops
from mo.testing import check_unchanged
from tests.back.onnx.consumers import run_optimized
from tests.command import noise
from tests.support import assert_close, run_graph, written


def test_the_optimized_runtime_loads_products_of_a_twice_scaled_tensor(b):
    scaled = b.parameter("x", (2, 4, 4)) * 1.5
    b.output(b.matmul(b.matmul(scaled, scaled * 0.5, transpose_b=True), scaled), "y")
    x, model = noise(2, 4, 4), onnx.load_from_string(written(b.graph, "onnx")["model.onnx"])
    assert_close(run_optimized(model, {"x": x}), [x @ x.swapaxes(1, 2) @ x * 1.5**3 * 0.5])


@pytest.mark.parametrize(("second", "reader"), [([1.0, 2.0], ops.MatMul()), (2.0, ops.Add())])
def test_other_scales_are_kept(b, second, reader):
    scaled = b.parameter("x", (2, 2)) * 1.5
    b.output(b.apply(reader, scaled, scaled * second), "y")
    check_unchanged(b.graph, "ScaleFromTheSource")


@pytest.mark.parametrize(("dtype", "scale", "value"), [(np.float16, 3e-4, 1e4), (np.float32, 1e-25, 1e30)])
def test_tiny_scales_are_not_multiplied_with_each_other(b, dtype, scale, value):
    scaled = b.parameter("x", (2, 2), dtype) * scale
    b.output(scaled * scale, "y")
    b.output(b.matmul(scaled, scaled), "product")
    y, _ = run_graph(b.graph, [np.full((2, 2), value, dtype)], target="onnx")
    np.testing.assert_allclose(y, value * scale * scale, rtol=2e-3)
