"""StableHLO ops, block-wise weights and random classes against LiteRT."""

import numpy as np
import pytest

import mo
from mo.errors import UnsupportedError
from tests.support import assert_close, run

pytestmark = pytest.mark.frameworks

F32, I32 = np.float32, np.int32


def agree(lite, **options):
    """The reference kernels lack some of these ops."""
    lite.agree(kernels="BUILTIN_WITHOUT_DEFAULT_DELEGATES", **options)


def body(lite, op, dtype=F32):
    with lite.subgraph() as number:
        lite.graph.inputs += [lite.tensor([], dtype), lite.tensor([], dtype)]
        if op:
            lite.op(op, lite.graph.inputs, results=[dtype])
        else:
            lite.graph.outputs.append(lite.graph.inputs[1])
    return number


def test_bits(lite):
    x, flags = lite.input(I32([5, -3, 77, 1, 9])), lite.input(np.array([True, False, True]))
    lite.op("STABLEHLO_AND", [x, [6, 255, -2, 0, 9]], results=[I32])
    lite.op("STABLEHLO_AND", [flags, np.array([True, True, False])], results=[bool])
    lite.op("STABLEHLO_SHIFT_LEFT", [x, [0, 3, 10, 30, 1]], results=[I32])
    agree(lite, opset=18)


def test_pad(lite):
    x = lite.input(lite.normal(3, 4))
    for low, high, interior in [([1, 0], [0, 2], [0, 0]), ([2, -1], [-2, 1], [1, 2]), ([0, 0], [0, -3], [3, 0])]:
        options = {"edgePaddingLow": low, "edgePaddingHigh": high, "interiorPadding": interior}
        lite.op("STABLEHLO_PAD", [x, F32(0.5)], "StablehloPad", **options)
    agree(lite)


@pytest.mark.parametrize("op", ["ADD", "MUL", "MAXIMUM", "MINIMUM", "STABLEHLO_ADD", "LOGICAL_AND", "LOGICAL_OR"])
def test_reduce_padded_windows(lite, op):
    data = lite.normal(2, 7, 6)
    data, start = (data > 0, np.bool_("AND" in op)) if "LOGICAL" in op else (data, F32(0.5))
    x, number = lite.input(data), body(lite, op, data.dtype)
    for window, strides, base, gaps, padding in [
        ([1, 2, 3], [1, 2, 1], [1, 1, 1], [1, 1, 1], [0] * 6),
        ([2, 3, 2], [1, 1, 2], [1, 2, 1], [1, 2, 3], [0, 1, 2, 0, -1, 2]),
    ]:
        options = {"windowDimensions": window, "windowStrides": strides, "baseDilations": base, "padding": padding}
        options |= {"windowDilations": gaps, "bodySubgraphIndex": number}
        lite.op("STABLEHLO_REDUCE_WINDOW", [x, start], "StablehloReduceWindow", results=[data.dtype], **options)
    agree(lite)


@pytest.mark.parametrize("function", range(1, 7))
def test_reduce_windows(lite, function):
    data = lite.normal(7, 6)
    data, start = (data > 0, np.bool_(function == 5)) if function > 4 else (data, F32(0.5))
    inputs = [lite.input(data), start, *np.int64([[2, 2], [2, 1], [1, 2]])]
    lite.op("REDUCE_WINDOW", inputs, "ReduceWindow", results=[data.dtype], reduceFunction=function)
    agree(lite)


@pytest.mark.parametrize(
    ("shape", "vector_axis", "indexed", "sizes", "collapsed", "offsets"),
    [
        ((6, 1), 1, [0], [1, 4, 3], [0], [1, 2]),
        ((2, 3, 2), 2, [1, 0], [1, 2, 2], [0], [2, 3]),
        ((2, 5), 0, [2, 0], [2, 3, 1], [2], [0, 2]),
        ((2, 3, 1), 2, [1], [5, 1, 3], [1], [0, 3]),
        ((4, 3), 1, [0, 1, 2], [1, 1, 1], [0, 1, 2], []),
    ],
)
def test_gather(lite, shape, vector_axis, indexed, sizes, collapsed, offsets):
    inputs = [lite.input(lite.normal(5, 4, 3)), lite.input(lite.rng.integers(0, 7, shape, I32))]
    options = {"offsetDims": offsets, "collapsedSliceDims": collapsed, "startIndexMap": indexed, "sliceSizes": sizes}
    result = lite.tensor([1] * (len(shape) - 1 + len(offsets)), F32)
    lite.op("STABLEHLO_GATHER", inputs, "StablehloGather", results=[result], indexVectorDim=vector_axis, **options)
    agree(lite)


@pytest.mark.parametrize("op", [None, "STABLEHLO_ADD", "STABLEHLO_MULTIPLY", "STABLEHLO_MAXIMUM", "STABLEHLO_MINIMUM"])
def test_scatter(lite, op):
    x, number = lite.input(lite.normal(5, 4, 3)), body(lite, op)
    # Some windows lie partly or wholly outside. Only those that are combined overlap.
    for indices, vector_axis, indexed, inserted, shape, windows in [
        ([[3], [0], [7], [3 if op else 1]], 1, [0], [0], (4, 4, 3), [1, 2]),
        ([[3, 0, 1], [4, 2, 2 if op else 0]], 0, [1, 0], [0], (2, 3, 2), [0, 2]),
    ]:
        options = {"updateWindowDims": windows, "insertedWindowDims": inserted, "scatterDimsToOperandDims": indexed}
        options |= {"indexVectorDim": vector_axis, "updateComputationSubgraphIndex": number}
        lite.op(
            "STABLEHLO_SCATTER",
            [x, lite.input(I32(indices)), lite.input(lite.normal(*shape))],
            "StablehloScatter",
            **options,
        )
    agree(lite, opset=18)


def test_a_body_of_another_op_is_refused(lite):
    options = {"windowDimensions": [2], "bodySubgraphIndex": body(lite, "SUB")}
    lite.op("STABLEHLO_REDUCE_WINDOW", [lite.input(lite.normal(4)), F32(0)], "StablehloReduceWindow", **options)
    with pytest.raises(UnsupportedError, match=r"STABLEHLO_REDUCE_WINDOW.*SUB"):
        mo.convert_model(lite.flat())


@pytest.mark.parametrize("index", [-1, 0, 1, 2, 5])
def test_case(lite, index):
    branches = []
    for op in ("SIN", "ABS", "NEG"):
        with lite.subgraph() as number:
            lite.graph.inputs.append(lite.tensor([2, 3], F32))
            lite.op(op, lite.graph.inputs, results=[lite.tensor([2, 3], F32)])
        branches.append(number)
    inputs, result = [lite.input(np.array(index, I32)), lite.input(lite.normal(2, 3))], lite.tensor([2, 3], F32)
    lite.op("STABLEHLO_CASE", inputs, "StablehloCase", results=[result], branchSubgraphIndices=branches)
    agree(lite)


def blockwise(lite, rows, columns, size, zero_points=-1):
    """An int4 tensor, and its real values."""
    steps = lite.rng.integers(-8, 8, (rows, columns), np.int8)
    scales = lite.rng.uniform(0.01, 0.2, (rows, columns // size)).astype(np.float16)
    nibbles = steps.ravel().view(np.uint8) & 15
    weights = lite.tensor(steps.shape, "int4", nibbles[::2] | nibbles[1::2] << 4)
    details = lite.schema.BlockwiseQuantizationT(lite.constant(scales), zero_points, size)
    lite.graph.tensors[weights].quantization = lite.schema.QuantizationParametersT(detailsType=2, details=details)
    return weights, steps * np.repeat(scales.astype(F32), size, 1)


@pytest.mark.parametrize("size", [32, 64])
def test_blockwise_embeddings(lite, size):
    lite.op("EMBEDDING_LOOKUP", [lite.input(I32([3, 0, 5])), blockwise(lite, 6, 128, size)[0]])
    agree(lite)


@pytest.mark.parametrize("target", ["ir", "onnx"])
def test_blockwise_products_keep_their_integers(lite, target):
    """LiteRT quantizes the activations too, so the formula is the closer reference."""
    x, bias = lite.input(lite.normal(2, 256)), lite.normal(64)
    weights, real = blockwise(lite, 64, 256, 32)
    lite.op("FULLY_CONNECTED", [x, weights, bias], "FullyConnected")
    model = mo.convert_model(lite.flat(), target=target)
    assert_close(run(model, lite.feed), [lite.feed[0] @ real.T + bias])
    if target == "onnx":
        assert model.to_onnx().ByteSize() < 2 * real.size


def test_blockwise_zero_points_are_refused(lite):
    x, zeros = lite.input(lite.normal(2, 64)), lite.constant(np.ones((4, 2), I32))
    lite.op("FULLY_CONNECTED", [x, blockwise(lite, 4, 64, 32, zeros)[0]], "FullyConnected")
    with pytest.raises(UnsupportedError, match="zero points"):
        mo.convert_model(lite.flat())


@pytest.mark.parametrize("target", ["ir", "onnx"])
def test_classes_are_drawn_by_their_probabilities(lite, target):
    chances, count = F32([[0.1, 0.6, 0.3]]), 20_000
    lite.op("MULTINOMIAL", [lite.input(np.log(chances)), I32(count)], "Random", results=[np.int64], seed=1, seed2=2)
    (y,) = run(mo.convert_model(lite.flat(), target=target), lite.feed)
    # Five standard errors.
    np.testing.assert_allclose(np.bincount(y[0]) / count, chances[0], atol=2.5 / count**0.5)
