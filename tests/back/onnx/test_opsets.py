"""The op set that is written: the lowest from 17 up by default, and 11 and 12 on request."""

import numpy as np
import onnx
import pytest

import mo
from mo.back.onnx.standard_ops import STANDARD_OPS
from mo.graph.graph import Port
from mo.graph.interpreter import evaluate_graph
from tests.front.onnx.models import normal, one_node, parsed
from tests.ops import computing_ops, moving_ops, sampling_ops  # noqa: F401
from tests.ops.drawing import GENERATORS, Draw
from tests.support import assert_close, run, run_graph

BITS = np.int32([5, 6, -7]), np.int32([3, 3, 12])
# What these ops may be refused for, with the advice to give a newer op set.
NEWER = ("Scatter", "Bitwise", "GridSample", "DFT", "RoiAlign", "Einsum", "Power", "MaxPool", "Reshape")


@pytest.mark.parametrize(("op", "opset", "want"), [("Add", 17, np.add), ("BitwiseAnd", 18, np.bitwise_and)])
def test_the_default_is_the_lowest_that_fits(tmp_path, op, opset, want):
    source, feed = one_node(op, *BITS, fixed=[1], opset=21)
    model = mo.convert_model(source, target="onnx")
    assert model.to_onnx().opset_import[0].version == opset
    assert_close(run(model, feed), [want(*BITS)])


def test_a_given_op_set_is_kept():
    source = parsed("(int32[3] x) => (int32[3] y) { p = Pow(x, x) y = BitwiseAnd(p, x) }", opset=18)
    for opset in (11, 17):
        with pytest.raises(mo.UnsupportedError, match="give --opset 18"):
            mo.convert_model(source, target="onnx", opset=opset).to_onnx()


@pytest.mark.parametrize("kind", GENERATORS, ids=lambda kind: kind.__name__)
def test_each_op_in_the_old_op_sets(kind, rounds):
    for seed in range(2 * rounds):
        d = Draw([seed, *kind.__name__.encode()], dynamic=seed // 2 % 2 == seed % 2)
        results = GENERATORS[kind](d)
        for position, port in enumerate([results] if isinstance(results, Port) else results):
            d.output(port, f"y{position}")
        want, refusal = evaluate_graph(d.graph, d.feed), ""
        try:
            assert_close(run_graph(d.graph, d.feed, target="onnx", opset=11 + seed % 2), want, 1e-4)
        except mo.UnsupportedError as error:
            refusal = str(error)
        assert not refusal or (kind.__name__.startswith(NEWER) and "give --opset" in refusal)


@pytest.mark.parametrize("opset", [11, 12])
def test_scales_for_each_channel_in_the_old_op_sets(opset):
    x, scales = normal(2, 3), np.float32([0.1, 0.02, 0.3])
    source, feed = one_node("QuantizeLinear", x, scales, np.int8([0, 1, 2]), fixed=[1, 2], types=[np.int8])
    model = mo.convert_model(source, target="onnx", opset=opset)
    assert model.to_onnx().opset_import[0].version == opset
    assert_close(run(model, feed), [np.rint(x / scales) + [0, 1, 2]])


def test_the_list_of_standard_ops_has_those_of_op_set_24():
    schemas = onnx.defs.get_all_schemas_with_history()
    assert {item.name for item in schemas if not item.domain and item.since_version <= 24} <= STANDARD_OPS
