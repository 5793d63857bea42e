"""Downloaded models, against eager PyTorch at two input sizes."""

import pytest

from tests.front.pytorch.live import Function, assert_like_eager, exported, torch

timm = pytest.importorskip("timm")
transformers = pytest.importorskip("transformers")
pytestmark = pytest.mark.slow


def resnet():
    model = timm.create_model("hf_hub:timm/resnet50.a1_in1k", pretrained=True)
    return model, [[torch.randn(2, 3, 224, 224)], [torch.randn(1, 3, 160, 288)]]


def vit():
    model = transformers.AutoModelForImageClassification.from_pretrained("google/vit-base-patch16-224")
    return Function(lambda x: model(x).logits, model=model), [[torch.randn(batch, 3, 224, 224)] for batch in (2, 1)]


def whisper():
    model = transformers.WhisperForConditionalGeneration.from_pretrained("openai/whisper-tiny")
    logits = Function(lambda x, ids: model(x, decoder_input_ids=ids, use_cache=False).logits, model=model)
    return logits, [[torch.randn(n, 80, 3000), torch.randint(50_000, (n, length))] for n, length in ((2, 5), (1, 9))]


def smollm():
    model = transformers.AutoModelForCausalLM.from_pretrained("HuggingFaceTB/SmolLM2-135M-Instruct", dtype="float32")
    logits = Function(lambda ids: model(ids, use_cache=False).logits, model=model)
    return logits, [[torch.randint(49_000, shape)] for shape in ((2, 7), (1, 20))]


@pytest.mark.parametrize("make", [resnet, vit, whisper, smollm])
def test_one_conversion_serves_two_sizes(make, tmp_path):
    torch.manual_seed(0)
    model, feeds = make()
    torch.export.save(exported(model.eval(), *feeds), path := tmp_path / "model.pt2")
    assert_like_eager(path, model, feeds)
    path.unlink()
