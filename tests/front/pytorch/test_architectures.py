"""Narrow models of timm and transformers with random weights, against eager PyTorch at two input sizes."""

import pytest

from tests.front.pytorch.live import Function, assert_like_eager, exported, saved, torch

timm = pytest.importorskip("timm")
transformers = pytest.importorskip("transformers")
pytestmark = pytest.mark.slow

# The exporter takes minutes over the dynamic image sizes of a deep model, so those vary in their batch alone.
ANY_SIZE, ONE_SIZE = [(2, 3, 64, 96), (1, 3, 96, 64)], [(2, 3, 64, 64), (1, 3, 64, 64)]
TIMM = {
    "resnet10t": (ANY_SIZE, {}),
    "test_efficientnet_gn": (ANY_SIZE, {}),
    "test_nfnet": (ANY_SIZE, {}),
    "test_byobnet": (ANY_SIZE, {}),
    "tf_mobilenetv3_small_minimal_100": (ONE_SIZE, {}),
    "regnety_002": (ONE_SIZE, {}),
    "resnest14d": (ONE_SIZE, {}),
    "convnextv2_atto": (ANY_SIZE, {"depths": (1, 1, 1, 1)}),
    "mobilevitv2_050": (ONE_SIZE, {}),
    "edgenext_xx_small": (ONE_SIZE, {"depths": (1, 1, 1, 1)}),
    "pvt_v2_b0": (ONE_SIZE, {"depths": (1, 1, 1, 1)}),
    "test_vit": (ONE_SIZE, {"img_size": 64, "depth": 2}),
    "eva02_tiny_patch14_224": (ONE_SIZE, {"img_size": 64, "patch_size": 16, "depth": 1}),
    "swinv2_tiny_window8_256": (ONE_SIZE, {"img_size": 64, "depths": (2, 1), "num_heads": (3, 6), "embed_dim": 24}),
    "xcit_nano_12_p16_224": (ONE_SIZE, {"img_size": 64, "depth": 1}),
    "resmlp_12_224": (ONE_SIZE, {"img_size": 64}),
}

NARROW = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 4, "intermediate_size": 48}
TEXT = NARROW | {"vocab_size": 99, "pad_token_id": 0}
DECODER = TEXT | {"num_key_value_heads": 2, "head_dim": 8, "use_cache": False}
PAIR = {"d_model": 32, "vocab_size": 99, "pad_token_id": 0, "use_cache": False}
for side in ("encoder", "decoder"):
    PAIR |= {f"{side}_layers": 1, f"{side}_attention_heads": 4, f"{side}_ffn_dim": 48}
T5 = {"d_model": 32, "d_kv": 8, "d_ff": 48, "num_layers": 1, "num_heads": 4, "vocab_size": 99, "use_cache": False}
SPEECH = {"conv_dim": (8, 8), "conv_stride": (5, 2), "conv_kernel": (10, 3), "num_conv_pos_embeddings": 16}


def text(batch, length):
    """The first row ends in padding."""
    mask = torch.ones(batch, length, dtype=torch.int64)
    mask[0, -2:] = 0
    return {"input_ids": torch.randint(3, 99, (batch, length)), "attention_mask": mask}


def texts(batch, length):
    return text(batch, length) | {"decoder_input_ids": torch.randint(3, 99, (batch, length - 3))}


def spectrum(batch, length):
    return {"input_features": torch.randn(batch, 80, 20), "decoder_input_ids": torch.randint(3, 99, (batch, length))}


def sound(batch, length):
    return {"input_values": torch.randn(batch, 40 * length)}


def image(batch, length):
    return {"pixel_values": torch.randn(batch, 3, 32, 32)}


TRANSFORMERS = {
    "bert": (text, TEXT),
    "roberta": (text, TEXT),
    "deberta-v2": (text, TEXT | {"relative_attention": True, "pos_att_type": ["p2c", "c2p"], "position_buckets": 8}),
    "modernbert": (text, TEXT | {"local_attention": 4}),
    "mpnet": (text, TEXT),
    # PyTorch fails to decompose its own attention in this model.
    "gpt2": (text, TEXT | {"use_cache": False, "attn_implementation": "eager"}),
    "bloom": (text, {"hidden_size": 32, "n_layer": 2, "n_head": 4, "vocab_size": 99, "use_cache": False}),
    "gpt_neox": (text, TEXT | {"use_cache": False}),
    "llama": (text, DECODER),
    "gemma2": (text, DECODER | {"sliding_window": 4}),
    "qwen3": (text, DECODER),
    "mixtral": (text, DECODER | {"num_local_experts": 4}),
    "t5": (texts, T5),
    "bart": (texts, PAIR),
    "whisper": (spectrum, PAIR | {"max_source_positions": 10}),
    "wav2vec2": (sound, NARROW | SPEECH),
    "dinov2": (image, NARROW | {"image_size": 48, "patch_size": 8}),
    "clip_vision_model": (image, NARROW | {"image_size": 32, "patch_size": 8}),
}


def stirred(model):
    """Fresh models have zeros and ones where a wrong op would not show."""
    with torch.no_grad():
        for name, values in model.state_dict().items():
            if name.endswith("running_var"):
                values.uniform_(0.5, 1.5)
            elif values.is_floating_point() and values.numel() > 1 and values.std() < 1e-3:
                values.add_(torch.randn_like(values) * 0.2)
    return model.eval()


def assert_both_forms_are_like_eager(model, feeds):
    program = exported(model, *feeds)
    for form in (program, program.run_decompositions()):
        assert_like_eager(saved(form), model, feeds)


@pytest.mark.parametrize("name", TIMM)
def test_timm(name):
    torch.manual_seed(0)
    shapes, options = TIMM[name]
    model = stirred(timm.create_model(name, num_classes=10, **options))
    assert_both_forms_are_like_eager(model, [[torch.randn(shape)] for shape in shapes])


@pytest.mark.parametrize("name", TRANSFORMERS)
def test_transformers(name):
    torch.manual_seed(0)
    inputs, options = TRANSFORMERS[name]
    model = stirred(transformers.AutoModel.from_config(transformers.AutoConfig.for_model(name, **options)))
    feeds = [inputs(2, 9), inputs(1, 14)]
    hidden = Function(lambda *tensors: model(**dict(zip(feeds[0], tensors, strict=True)))[0], model=model)
    assert_both_forms_are_like_eager(hidden, [list(feed.values()) for feed in feeds])
