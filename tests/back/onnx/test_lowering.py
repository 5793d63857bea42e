"""Lowerings that keep ONNX's checker and ONNX Runtime of one mind about sizes."""

import numpy as np
import onnx
import pytest

from mo.plugin import ops
from mo.testing import RandomBuilder, check_rewrite, check_unchanged, op_types
from tests.back.onnx.consumers import run_optimized
from tests.back.onnx.graphs import as_onnx, check_consumers
from tests.command import noise
from tests.support import assert_close


def einsum(equation, *shapes):
    b = RandomBuilder()
    operands = [b.parameter(f"x{at}", shape) for at, shape in enumerate(shapes)]
    b.output(b.apply(ops.Einsum(equation=equation), *operands), "y")
    return b.graph


@pytest.mark.parametrize(
    ("equation", "shapes"),
    [
        ("bij,bjk->bik", [(1, 2, 3), (4, 3, 5)]),
        ("bij,bjk->bik", [(4, 2, 1), (1, 3, 5)]),
        ("ij,ij,j->i", [(1, 3), (2, 3), (1,)]),
    ],
)
def test_broadcast_letters_are_dropped(equation, shapes):
    assert "Squeeze" in op_types(check_rewrite(einsum(equation, *shapes), "DropBroadcastLetters"))
    feed = {f"x{at}": noise(*shape, seed=at) for at, shape in enumerate(shapes)}
    assert_close(run_optimized(as_onnx(einsum(equation, *shapes)), feed), [np.einsum(equation, *feed.values())])


@pytest.mark.parametrize("shapes", [[(4, 2, 3), (4, 3, 5)], [(1, 2, 3), (1, 3, 5)], [(4, 1, 3), (4, 3, 5)]])
def test_letters_that_nothing_widens_stay(shapes):
    check_unchanged(einsum("bij,bjk->bik", *shapes), "DropBroadcastLetters")


def resize(mode, sizes, target):
    b = RandomBuilder()
    op = ops.Interpolate(axes=(2, 3), mode=mode)
    b.output(b.apply(op, b.parameter("x", (1, 2, *sizes)), target), "y")
    return b.graph


def targets_in(model):
    """The scales or sizes of each Resize, for the last two axes."""
    constants = {tensor.name: onnx.numpy_helper.to_array(tensor) for tensor in model.graph.initializer}
    return [constants[node.input[-1]][2:].tolist() for node in model.graph.node if node.op_type == "Resize"]


SEVEN_TENTHS = np.float32([0.7, 1.5])


@pytest.mark.parametrize("width", [10, None])
def test_nearest_cells_are_gathered_where_the_checker_reads_a_scale_short(width):
    graph = check_rewrite(resize("nearest", (10, width), SEVEN_TENTHS), "AgreeOnResizedSizes")
    assert op_types(graph) == ["Gather", "Gather" if width else "Interpolate"]
    check_consumers(resize("nearest", (10, width), SEVEN_TENTHS), consumers=[run_optimized])


@pytest.mark.parametrize("width", [10, None])
@pytest.mark.parametrize("mode", ["linear", "cubic"])
def test_only_the_scale_that_the_checker_reads_short_is_raised(mode, width):
    model = check_consumers(resize(mode, (10, width), SEVEN_TENTHS), consumers=[run_optimized])
    assert targets_in(model) == [[np.nextafter(SEVEN_TENTHS[0], np.float32(1)), 1.5]]
    with pytest.raises(onnx.shape_inference.InferenceError):
        as_onnx(resize(mode, (10, width), SEVEN_TENTHS), disable_passes=("AgreeOnResizedSizes",))


@pytest.mark.parametrize(
    ("sizes", "target"),
    [((10, 10), np.float32([0.5, 1.75])), ((None, 10), SEVEN_TENTHS), ((10, 10), np.int64([7, 7]))],
    ids=["exact scales", "open size", "sizes"],
)
@pytest.mark.parametrize("mode", ["nearest", "linear"])
def test_sizes_that_all_agree_on_stay(mode, sizes, target):
    check_unchanged(resize(mode, sizes, target), "AgreeOnResizedSizes")
    # A change in a scale's last bit does not show in the graph's text.
    assert targets_in(as_onnx(resize(mode, sizes, target))) == [target.tolist()]
