"""Transposes that ONNX Runtime's default optimizations would move or fuse wrongly."""

import onnx
import pytest

from mo import ops
from mo.testing import check_unchanged, evaluate_graph
from tests.back.onnx.consumers import run_optimized
from tests.command import noise
from tests.support import assert_close, written


def cubic(b, x, mode="cubic"):
    return b.apply(ops.Interpolate(axes=(2, 3), mode=mode), x, [3, 7])


def image(b, channels=3):
    return b.transpose(b.parameter("x", (2, 4, 5, channels)), (0, 3, 1, 2))


@pytest.mark.parametrize(
    "build",
    [
        lambda b: b.matmul(b.parameter("x", (2, 3, 4)), b.parameter("v", (3,)), transpose_a=True),
        lambda b: b.matmul(b.transpose(b.parameter("x", (3, 3)), (1, 0)) * 2, b.parameter("v", (3,))),
        lambda b: b.matmul(b.parameter("v", (4,)), b.parameter("x", (2, 3, 4)), transpose_b=True),
        lambda b: b.transpose(cubic(b, image(b)), (0, 2, 3, 1)),
        lambda b: b.transpose(cubic(b, b.relu(image(b))), (0, 2, 3, 1)),
    ],
)
def test_the_optimized_runtime_gives_numpy_s_numbers(b, build):
    b.output(build(b), "y")
    feed = {port.node.name: noise(*port.shape) for port in b.graph.inputs}
    want = evaluate_graph(b.graph, list(feed.values()))
    model = onnx.load_from_string(written(b.graph, "onnx")["model.onnx"])
    assert_close(run_optimized(model, feed), want)


@pytest.mark.parametrize(
    "build",
    [
        lambda b: b.matmul(b.parameter("x", (2, 3)), b.parameter("v", (3,))),
        lambda b: b.matmul(b.parameter("v", (2,)), b.parameter("x", (2, 3))),
        lambda b: b.matmul(image(b), b.random(5, 2)),
        lambda b: cubic(b, image(b), "linear"),
        lambda b: cubic(b, b.reshape(image(b), [-1, 1, 4, 5])),
        lambda b: cubic(b, b.parameter("x", (2, 3, 4, 5))),
    ],
)
def test_other_forms_are_kept(b, build):
    b.output(build(b), "y")
    check_unchanged(b.graph, "WidenVectorBesideTranspose", "ResizeCubicByPlanes")


def test_a_grey_image_of_dynamic_size_is_resized(b):
    x = b.transpose(b.parameter("x", (None, None, None, 1)), (0, 3, 1, 2))
    b.output(b.transpose(b.apply(ops.Interpolate(axes=(2, 3), mode="cubic"), x, [2.0, 2.0]), (0, 2, 3, 1)), "y")
    want = evaluate_graph(b.graph, [grey := noise(2, 4, 5, 1)])
    model = onnx.load_from_string(written(b.graph, "onnx")["model.onnx"])
    assert_close(run_optimized(model, {"x": grey}), want)
