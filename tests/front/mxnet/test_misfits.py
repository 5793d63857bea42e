"""Attributes that do not fit their op, and ops that MXNet cannot run on a CPU or gives no fixed shape."""

import json

import numpy as np
import pytest

import mo
from tests.support import assert_close, run

RNG = np.random.default_rng(0)
INPUTS = {
    "x": RNG.normal(size=(2, 3, 4, 5)), "rows": RNG.normal(size=(3, 6)), "v": np.float32([1, 0, 2]),
    "line": -RNG.uniform(size=(1, 1, 6)),
    "steps": np.arange(6).reshape(3, 2, 1) - 2, "halves": [0.5] * 16, "start": [[[0.3], [-0.4]]], "lengths": [1, 3],
    "maps": RNG.uniform(size=(1, 2, 3, 3)), "deltas": RNG.normal(size=(1, 4, 3, 3)) / 4, "info": [[48, 48, 1]],
    "scores": [[[0.2, 0.9], [0.8, 0.1]]], "offsets": np.zeros((1, 8)), "priors": [[[0, 0, 0.5, 0.5], [0.5, 0.5, 1, 1]]],
}  # fmt: skip
INPUTS = {name: np.float32(value) for name, value in INPUTS.items()}

RNN = {"mode": "lstm", "state_size": 1, "num_layers": 1}


@pytest.fixture
def results(tmp_path):
    def results(op, inputs, **attributes):
        names = list(dict.fromkeys(inputs.split()))
        nodes = [{"op": "null", "name": name, "inputs": []} for name in names]
        sources = [[names.index(name), 0, 0] for name in inputs.split()]
        nodes.append({"op": op, "name": "y", "inputs": sources, "attrs": {k: str(v) for k, v in attributes.items()}})
        (path := tmp_path / "m-symbol.json").write_text(json.dumps({"nodes": nodes, "heads": [[len(names), 0, 0]]}))
        shapes = ",".join(f"{name}{list(INPUTS[name].shape)}" for name in names)
        return run(mo.convert_model(input_symbol=path, input=shapes), [INPUTS[name] for name in names])

    return results


def test_a_boolean_mask_keeps_whole_rows(results):
    assert_close(results("_contrib_boolean_mask", "rows v"), [INPUTS["rows"][[0, 2]]], 0)


def test_dropout_of_nothing_is_not_random(results):
    assert_close(results("Dropout", "v", mode="always", p=0), [INPUTS["v"]], 0)


def test_an_lstm_stops_at_each_sample_s_length(results):
    """With every parameter 0.5, the four gates get the same sum."""
    hidden, cell, want = INPUTS["start"].ravel(), INPUTS["start"].ravel(), []
    for time, step in enumerate(INPUTS["steps"][..., 0]):
        total = 0.5 * (step + hidden) + 1
        gate = 1 / (1 + np.exp(-total))
        cell = gate * (cell + np.tanh(total))
        hidden = gate * np.tanh(cell)
        want.append(np.where(time < INPUTS["lengths"], hidden, 0))
    got = results("RNN", "steps halves start start lengths", use_sequence_length=True, **RNN)
    assert_close(got, [np.float32(want)[..., None]])


def test_cudnn_s_batch_norm_is_the_plain_one(results):
    v = INPUTS["v"][:, None, None]
    got = results("CuDNNBatchNorm", "x v v v v", fix_gamma=False, eps=0.5)
    assert_close(got, [(INPUTS["x"] - v) / np.sqrt(v + 0.5) * v + v])


@pytest.mark.parametrize(
    ("op", "inputs", "attributes"),
    [
        ("MultiBoxPrior", "x", {"sizes": (0.2, 0.4)}),
        ("MultiBoxDetection", "scores offsets priors", {}),
        ("Proposal", "maps deltas info", {"scales": (2,), "ratios": (1,), "rpn_post_nms_top_n": 4}),
    ],
)
def test_ops_from_before_the_contrib_prefix(results, op, inputs, attributes):
    """MXNet 1.9 no longer knows these names. The recorded fixtures hold the numbers of the present ones."""
    assert_close(results(op, inputs, **attributes), results(f"_contrib_{op}", inputs, **attributes), 0)


@pytest.mark.parametrize(
    ("op", "inputs", "attributes", "message"),
    [
        ("LeakyReLU", "x", {"act_type": "prelu"}, "lacks its slopes"),
        ("SequenceLast", "x", {"use_sequence_length": True}, "there are no lengths"),
        ("RNN", "scores v", RNN, "0 input.s. after the parameters"),
        ("RNN", "scores v v v", RNN | {"lstm_state_clip_min": -1, "lstm_state_clip_max": 2}, "must be symmetric"),
        ("Dropout", "x", {"mode": "always"}, "random at inference"),
        ("softmax", "x", {"use_length": True}, "there are no lengths"),
        ("Reshape", "x", {}, "it has no shape"),
        ("Reshape", "x", {"shape": (-5, -1)}, "does not fit"),
        ("Reshape", "x", {"shape": (-4, -1, -1, -2)}, "does not fit"),
        ("Reshape", "x", {"shape": (-4, 0, 2, -2)}, "does not fit"),
        ("Reshape", "x", {"shape": (-4, 2)}, "does not fit"),
        ("Reshape", "x", {"shape": (-2, -3)}, "does not fit"),
        ("slice", "x", {"begin": (0, 0), "end": (1,)}, "differ in length"),
        ("slice", "x", {"begin": (0, 0), "end": (1, 1), "step": (1,)}, "differ in length"),
        ("Crop", "x", {"h_w": (5, 5), "num_args": 1}, "a part of size 5"),
        ("broadcast_axis", "x", {"axis": (0, 1), "size": (2,)}, "1 sizes do not fit"),
        ("Pooling", "x", {"kernel": (2, 2), "pool_type": "lp"}, "needs a p_value"),
        ("Pooling", "x", {"kernel": (2,)}, "do not fit"),
        ("Pooling", "x", {"kernel": (2, 2), "stride": (1,)}, "do not fit"),
        ("Pooling", "x", {"kernel": (2, 2), "pooling_convention": "same"}, "for 1-D max pooling"),
        ("Pooling", "scores", {"kernel": (2,), "pooling_convention": "same", "pad": (1,)}, "for 1-D max pooling"),
        ("Pooling", "scores", {"kernel": (2,), "pooling_convention": "same", "pool_type": "avg"}, "for 1-D max"),
        ("_contrib_AdaptiveAvgPooling2D", "scores", {}, "output_size"),
        ("_contrib_AdaptiveAvgPooling2D", "x", {"output_size": (1, 2, 3)}, "output_size"),
        ("_contrib_AdaptiveAvgPooling2D", "x", {"output_size": (0, 2)}, "output_size"),
        ("UpSampling", "x", {"scale": 2, "sample_type": "bilinear"}, "one input and its kernel"),
        ("_contrib_BilinearResize2D", "x", {"scale_height": 2}, "both scale_height and scale_width"),
        ("_contrib_BilinearResize2D", "x", {"mode": "like"}, "needs a second input"),
        ("GridGenerator", "rows", {"transform_type": "affine", "target_shape": (3, 3, 3)}, "target_shape"),
        ("GridGenerator", "rows", {"transform_type": "affine", "target_shape": (3, 1)}, "target_shape"),
        ("_contrib_MultiBoxPrior", "x", {"ratios": (1, 0)}, "make no priors"),
        ("_contrib_MultiBoxPrior", "x", {"sizes": ()}, "make no priors"),
        ("_contrib_MultiBoxPrior", "x", {"steps": (1,)}, "make no priors"),
        ("_contrib_MultiBoxPrior", "x", {"offsets": (1,)}, "make no priors"),
        ("_contrib_Proposal", "maps deltas info", {"feature_stride": 0}, "must be positive"),
        ("_contrib_Proposal", "maps deltas info", {"scales": ()}, "must be positive"),
        (
            "_contrib_PSROIPooling",
            "x rows",
            {"spatial_scale": 1, "output_dim": 1, "pooled_size": 2, "group_size": 3},
            "group_size of 3",
        ),
    ],
)
def test_what_does_not_fit_is_refused(results, op, inputs, attributes, message):
    with pytest.raises(mo.MoError, match=f"Node 'y'.*{message}"):
        results(op, inputs, **attributes)


def test_the_same_convention_pads_at_the_end(results):
    """MXNet 1.9 fails on this when it is built with oneDNN."""
    line = INPUTS["line"][0, 0]
    got = results("Pooling", "line", kernel=(3,), stride=(2,), pooling_convention="same")
    assert_close(got, [[[[line[start : start + 3].max() for start in range(0, len(line), 2)]]]], 0)


def test_group_norm_of_mxnet_2_has_a_scale_for_each_channel(results):
    x, v = INPUTS["x"], INPUTS["v"][:, None, None]
    standard = (x - x.mean((1, 2, 3), keepdims=True)) / np.sqrt(x.var((1, 2, 3), keepdims=True) + 0.5)
    assert_close(results("GroupNorm", "x v v", eps=0.5), [standard * v + v])
