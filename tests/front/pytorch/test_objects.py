"""PyTorch's objects in convert_model, and verification against PyTorch."""

import numpy as np
import pytest

import mo
from tests.front.pytorch.live import Function, assert_like_eager, exported, torch
from tests.front.pytorch.programs import FOLDER
from tests.support import assert_close, run_calls

pytestmark = pytest.mark.slow
nn = torch.nn


class Masked(nn.Module):
    def __init__(self):
        super().__init__()
        self.layers = nn.Sequential(nn.Linear(4, 3), nn.BatchNorm1d(3), nn.Dropout())

    def forward(self, features, mask):
        return {"scores": self.layers(features) * mask}


def feed(batch):
    return [torch.randn(batch, 4), torch.randn(batch, 3)]


def test_an_exported_program():
    model = Masked().eval()
    assert_like_eager(exported(model, feed(2), feed(5)), model, [feed(1), feed(5)])


@pytest.mark.parametrize(
    "given", [tuple, lambda xs: [x.numpy() for x in xs], lambda xs: {"mask": xs[1], "features": xs[0]}]
)
def test_a_module_with_its_example(given):
    model = Masked().eval()
    assert_like_eager(model, model, [feed(2)], example_input=given(feed(2)))


def test_shapes_make_a_module_s_axes_dynamic():
    model = Masked().eval()
    assert_like_eager(model, model, [feed(1), feed(5)], example_input=feed(2), input_shape=[[-1, 4], [-1, 3]])


def test_a_module_is_exported_for_evaluation_and_left_as_it_was():
    model = Masked()
    converted = mo.convert_model(model, example_input=feed(2))
    assert [x.name for x in converted.inputs] == ["features", "mask"]
    assert all(part.training for part in model.modules())
    assert converted.verify().passed


@pytest.mark.parametrize(
    ("model", "example", "words"),
    [
        (nn.ReLU(), None, "needs example_input"),
        (torch.ones(2), None, "pass the torch.nn.Module"),
        (Function(lambda x: x if x.sum() > 0 else -x), torch.ones(2), "cannot export"),
    ],
)
def test_what_cannot_be_exported_gives_a_clear_error(model, example, words):
    with pytest.raises(mo.MoError, match=words):
        mo.convert_model(model, example_input=example)


def test_pytorch_s_own_transformer():
    model = nn.Transformer(16, 2, 1, 1, 24, batch_first=True).eval()
    feeds = [[torch.randn(n, length, 16), torch.randn(n, length + 2, 16)] for n, length in ((2, 3), (1, 6))]
    with torch.no_grad():
        assert_like_eager(exported(model, *feeds), model, feeds)


@pytest.mark.parametrize(
    ("fixture", "flags"),
    [
        ("small", "--mean_values [1,2,3]"),
        ("small", "--input mean[2,2,4,4] --target onnx"),
        ("writes", ""),
        ("control_flow", ""),
        ("storages", ""),
        ("small", "--compress_weights int8"),
        ("updated_buffers", ""),
        ("updated_buffers_core", "--target onnx"),
    ],
)
def test_verification_runs_the_file_on_pytorch(mo, fixture, flags):
    outcome = mo(f"--verify {flags} -m", FOLDER / fixture / "model.pt2")
    assert outcome.status == 0, outcome.err
    assert "PyTorch" in outcome.out


class Decoder(nn.Module):
    def __init__(self):
        super().__init__()
        self.table = nn.Embedding(9, 4)

    def forward(self, input_ids, past_key_values):
        x = self.table(input_ids)[:, None]
        seen = torch.cat([past_key_values[0]["key"], x], 2)
        return {"y": nn.functional.scaled_dot_product_attention(x, seen, seen), "past_key_values": [{"key": seen}]}


def test_a_decoder_s_cache_becomes_state():
    model, tokens = Decoder(), [torch.tensor([[1, 5, 2]]), torch.tensor([[7]]), torch.tensor([[3]])]
    example = tokens[0], [{"key": torch.zeros(1, 1, 5, 4)}]
    sizes = {1: torch.export.Dim.DYNAMIC}, [{"key": {2: torch.export.Dim.DYNAMIC}}]
    converted = mo.convert_model(torch.export.export(model, example, dynamic_shapes=sizes), stateful=True)
    feeds = [{"input_ids": ids.numpy(), "beam_idx": np.int32([0])} for ids in tokens]
    cache = [{"key": torch.zeros(1, 1, 0, 4)}]
    for ids, got in zip(tokens, run_calls(converted.to_openvino(), feeds), strict=True):
        want, cache = model(ids, cache).values()
        assert_close(got, [want.detach().numpy()])
