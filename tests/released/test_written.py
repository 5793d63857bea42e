"""Files that the release wrote open whole, and give TensorFlow's numbers."""

import numpy as np
import pytest

from mo import convert_model, seedot
from tests.command import noise, onnx_model
from tests.released.commands import WRITTEN
from tests.released.recorded import IMAGE, SCORES
from tests.support import assert_close, run

TARGETS = ["ir", "onnx"]


def softmax(x, axis):
    return np.exp(x) / np.exp(x).sum(axis, keepdims=True)


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize(
    ("file", "tolerance"), [("ir/frozen.xml", 1e-3), ("ir_fp32/frozen.xml", 1e-5), ("onnx/frozen.onnx", 1e-5)]
)
def test_model_converts_again(file, tolerance, target):
    model = convert_model(WRITTEN / file, target=target)
    interface = [(item.name.removesuffix(":0"), item.dtype, item.shape) for item in (*model.inputs, *model.outputs)]
    assert interface == [("image", "float32", (1, 32, 32, 3)), ("scores", "float32", (1, 10))]
    assert model.warnings == ()
    assert_close(run(model, [IMAGE]), [SCORES], tolerance)


@pytest.fixture(scope="module")
def client():
    """What the release's client made of the image."""
    with np.load(WRITTEN / "seedot_client.npz") as arrays:
        return dict(arrays)


def test_seedot_program_gives_the_same_integers(client):
    (logits,) = seedot.run(WRITTEN / "seedot", [IMAGE]).outputs
    np.testing.assert_array_equal(logits, client["logits"], strict=True)
    assert_close([softmax(logits, 1)], [SCORES], 1e-3)


def test_seedot_client_encodes_and_decodes_as_before(client):
    encoded = seedot.encode(WRITTEN / "seedot", {"image:0": IMAGE})
    assert list(map(int, encoded.split())) == client["encoded"].tolist()
    printed = "".join(f"{round(float(value) * 2**20)}\n" for value in client["logits"].ravel())
    np.testing.assert_array_equal(seedot.decode(WRITTEN / "seedot", f"Value of y:\n{printed}"), [client["logits"]])


@pytest.mark.parametrize("target", TARGETS)
def test_transformations_config(target):
    source = onnx_model("(float[1, 125, 2, 3] x) => (float[1, 125, 2, 3] y) { y = Neg(x) }")
    model = convert_model(source, target=target, transformations_config=WRITTEN / "yolo_v2_tiny_voc.json")
    x = noise(1, 125, 2, 3)
    # Each of five anchors has a centre, a size, a confidence and twenty classes.
    centre, size, confidence, classes = np.split(-x.reshape(5, 25, 6), [2, 4, 5], 1)
    want = np.concatenate([1 / (1 + np.exp(-centre)), size, 1 / (1 + np.exp(-confidence)), softmax(classes, 1)], 1)
    assert_close(run(model, [x]), [want.reshape(1, -1)])
