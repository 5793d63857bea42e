"""Each core op's NumPy evaluation and shape inference, against OpenVINO and ONNX Runtime."""

import pytest

from mo.graph.graph import Port
from mo.graph.interpreter import evaluate_graph
from mo.graph.text import format_graph
from mo.graph.types import TensorType
from tests.ops import computing_ops, moving_ops, sampling_ops  # noqa: F401
from tests.ops.drawing import GENERATORS, Draw
from tests.support import assert_close, run_graph


def check(kind, seed, target):
    d = Draw([seed, *kind.__name__.encode()], dynamic=seed % 2)
    results = GENERATORS[kind](d)
    for position, port in enumerate([results] if isinstance(results, Port) else results):
        d.output(port, f"y{position}")
    types, text = [port.type for port in d.graph.outputs], format_graph(d.graph)
    want = evaluate_graph(d.graph, d.feed)
    opset = d.pick(18, 21) if "Scatter" in text or "Bitwise" in text else d.pick(13, 17, 17, 21)
    try:
        got = run_graph(d.graph, d.feed, target=target, opset=opset)
        assert_close(got, want, 1e-4)
        assert all(type.may_equal(TensorType(x.dtype, x.shape)) for type, x in zip(types, got, strict=True))
    except Exception as error:
        error.add_note(f"seed {seed}, op set {opset}:\n{text}")
        raise


@pytest.mark.parametrize("target", ["ir", "onnx"])
@pytest.mark.parametrize("kind", GENERATORS, ids=lambda kind: kind.__name__)
def test_op_matches_the_runtime(kind, target, rounds):
    for seed in range(4 * rounds):
        check(kind, seed, target)
