"""Buffers that the model updates, against four calls of eager PyTorch."""

import numpy as np
import pytest

from mo import UnsupportedError, convert_model
from tests.front.pytorch.programs import FOLDER, MODEL, edited, node, tensor
from tests.support import assert_close, run_calls, run_onnxruntime

FORMS = ["updated_buffers", "updated_buffers_core"]


def recorded(fixture):
    """The input, and the outputs of each call."""
    with np.load(FOLDER / fixture / "io.npz") as arrays:
        return arrays["in_0"], list(zip(arrays["out_0"], arrays["out_1"], strict=True))


@pytest.mark.parametrize("fixture", FORMS)
def test_an_ir_keeps_them_from_call_to_call(fixture):
    x, calls = recorded(fixture)
    model = convert_model(FOLDER / fixture / "model.pt2")
    assert not model.warnings
    for got, want in zip(run_calls(model.to_openvino(), [{0: x}] * len(calls)), calls, strict=True):
        assert_close(got, want)


@pytest.mark.parametrize("fixture", FORMS)
def test_the_caller_of_an_onnx_model_carries_them(fixture):
    x, calls = recorded(fixture)
    model = convert_model(FOLDER / fixture / "model.pt2", target="onnx").to_onnx()
    feed = {"inputs_0": x, "memory.step/in": np.array(1)}
    for want in calls:
        results = run_onnxruntime(model.SerializeToString(), feed)
        assert_close(results[:2], want)
        for output, value in zip(model.graph.output[2:], results[2:], strict=True):
            feed[output.name.replace("/out", "/in")] = value


def test_an_update_of_memory_that_another_weight_shares_is_refused():
    def update(model):
        graph = model["graph_module"]["graph"]
        graph["nodes"].append(node("torch.ops.aten.relu_.default", tensor("updated"), self=tensor("p_first")))
        graph["tensor_values"]["updated"] = graph["tensor_values"]["p_first"]

    with pytest.raises(UnsupportedError, match="'first', which shares its memory with 'turned'"):
        convert_model(edited("storages", MODEL, update))
