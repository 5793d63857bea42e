"""Layers of NVIDIA's, Intel's and the YOLO ports' forks, against their formulas."""

import numpy as np
import pytest

import mo
from tests.front.caffe import test_caffe
from tests.front.caffe.test_caffe import A, B, C, D, X, declared, layer
from tests.front.caffe.test_forks import LIKE, aligned
from tests.support import assert_close, run

convert = test_caffe.convert
both_targets = pytest.mark.parametrize("target", ["ir", "onnx"])
FIVE_BLOBS = [A.ravel(), B.ravel(), np.ones(1), C, D]
NORMALIZED = (X - A) / np.sqrt(B + 0.1) * C + D


def selu(alpha, scale):
    return scale * np.where(X > 0, X, alpha * np.expm1(X))


@both_targets
@pytest.mark.parametrize(
    ("text", "blobs", "want"),
    [
        (layer("Mish"), [], X * np.tanh(np.log1p(np.exp(X)))),
        (layer("SeLu"), [], selu(1.6732632, 1.050701)),
        (layer("SeLU"), [], selu(1.6732632, 1.050701)),
        (layer("SELU", "selu_param { alpha: 2 lambda: 3 }"), [], selu(2, 3)),
        (layer("GRN"), [], X / np.sqrt((X * X).sum(1, keepdims=True) + 1)),
        (layer("GRN", "grn_param { bias: 9 }"), [], X / np.sqrt((X * X).sum(1, keepdims=True) + 9)),
        (layer("BatchNorm", "batch_norm_param { scale_bias: t eps: 0.1 }"), FIVE_BLOBS, NORMALIZED),
        (layer("BatchNorm", "batch_norm_param { scale_filler { value: 1 } eps: 0.1 }"), FIVE_BLOBS, NORMALIZED),
        (layer("Interp", "interp_param { use_blob_size: true }", "x like"), [], aligned(X, 5, 7)),
        (layer("Interp", "interp_param { use_blob_size: f zoom_factor: 3 }", "x like"), [], aligned(X, 7, 10)),
    ],
)
def test_formulas(convert, target, text, blobs, want):
    stored = [blob.ravel() for blob in blobs]
    assert_close(run(convert(declared(x=X, like=LIKE) + text, *stored, target=target), [X, LIKE]), [want])


@both_targets
def test_clustered_priors(convert, target):
    sizes = "prior_box_param { width: 2 width: 3 height: 1 height: 4 variance: 0.2 }"
    model = convert(declared(x=X, like=LIKE) + layer("PriorBoxClustered", sizes, "x like"), target=target)
    centres = np.array([[(column + 0.5) / 4, (row + 0.5) / 3] for row in range(3) for column in range(4)])[:, None]
    halves = np.array([[2, 1], [3, 4]]) / [7, 5] / 2
    priors = np.concatenate([centres - halves, centres + halves], 2).ravel()
    assert_close(run(model, [X, LIKE]), [np.array([[priors, np.full_like(priors, 0.2)]])])


@both_targets
@pytest.mark.parametrize(
    ("fields", "want"),
    [
        ("", [[0, 0, 1, -1, -1], [1, 0, -1, -1, -1]]),
        ("ctc_merge_repeated: false blank_index: 1", [[0, 0, 2, 0, -1], [0, -1, -1, -1, -1]]),
    ],
)
def test_greedy_decoder(convert, target, fields, want):
    scores = np.eye(3, dtype=np.float32)[[[0, 1], [0, 1], [2, 0], [0, 1], [1, 0]]]
    cont = np.float32([[0, 1], [1, 1], [1, 1], [1, 0], [1, 1]])
    text = declared(x=scores, cont=cont) + layer("CTCGreedyDecoder", f"ctc_decoder_param {{ {fields} }}", "x cont")
    assert_close(run(convert(text, target=target), [scores, cont]), [np.reshape(want, (2, 5, 1, 1))])


@pytest.mark.parametrize(
    ("text", "blobs", "words"),
    [
        (layer("Interp", "interp_param { use_blob_size: true }"), [], "needs a second bottom"),
        (layer("BatchNorm", "batch_norm_param { scale_bias: false }"), FIVE_BLOBS, "scale_bias: false"),
        (layer("BatchNorm", "batch_norm_param { scale_bias: true }"), FIVE_BLOBS[:3], "no weights"),
    ],
)
def test_misfits(convert, text, blobs, words):
    with pytest.raises(mo.ModelError, match=words):
        convert(declared(x=X) + text, *blobs)


@pytest.mark.parametrize(("name", "proto"), [("net.caffemodel.h5", None), ("weights.h5", "net.prototxt")])
def test_hdf5_weights_are_named(tmp_path, name, proto):
    (tmp_path / name).write_bytes(b"\x89HDF\r\n\x1a\n" + bytes(64))
    with pytest.raises(mo.UnsupportedError, match="Caffe weights in HDF5"):
        mo.convert_model(tmp_path / name, input_proto=proto)
