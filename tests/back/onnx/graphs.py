"""Writes core graphs as ONNX, and holds the result against NumPy on each consumer."""

import onnx

from mo.graph.samples import sample_inputs
from mo.testing import evaluate_graph
from tests.back.onnx.consumers import run_opencv, run_optimized
from tests.support import assert_close, written


def as_onnx(graph, **options):
    """The graph is changed in place."""
    model = onnx.load_from_string(written(graph, "onnx", **options)["model.onnx"])
    onnx.checker.check_model(model, full_check=True)
    return model


def check_consumers(graph, inputs=None, consumers=(run_optimized, run_opencv), **options):
    inputs = sample_inputs(graph, 2) if inputs is None else inputs
    want = evaluate_graph(graph, inputs)
    model = as_onnx(graph, **options)
    feed = {item.name: x for item, x in zip(model.graph.input, inputs, strict=True)}
    for run in consumers:
        assert_close(run(model, feed), want)
    return model
