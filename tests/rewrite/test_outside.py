"""A format and a target that come from plugins."""

import struct
from pathlib import Path

import numpy as np
import pytest

from tests.command import ROOT, noise
from tests.rewrite.plugins import NEGATION, plugin
from tests.support import assert_close

DARKNET = f"--extensions '{ROOT / 'examples/darknet/mo_darknet'}' -o out --compress_to_fp16=False -m net.weights"
CFG = """
[net]
channels=2
height=4
width=4

[convolutional]
batch_normalize=1
filters=3
size=1
activation=leaky

[maxpool]
size=2
stride=2

[avgpool]

[softmax]
"""
BIAS, SCALE, MEAN, VARIANCE, KERNEL = noise(3), noise(3, seed=1), noise(3, seed=2), np.float32([1, 2, 3]), noise(3, 2)
WEIGHTS = struct.pack("<3iq", 0, 2, 5, 0) + b"".join(x.tobytes() for x in (BIAS, SCALE, MEAN, VARIANCE, KERNEL))


def save(weights=WEIGHTS, cfg=CFG):
    Path("net.weights").write_bytes(weights)
    Path("net.cfg").write_bytes(cfg.encode())


@pytest.mark.parametrize("target", ["ir", "onnx"])
@pytest.mark.parametrize("cfg", [CFG, "\ufeff" + CFG.replace("\n", "\r\n")], ids=["plain", "windows"])
def test_a_darknet_classifier(mo, target, cfg):
    save(cfg=cfg)
    x = noise(1, 2, 4, 4)
    y = (np.einsum("oc,nchw->nhwo", KERNEL, x) - MEAN) / np.sqrt(VARIANCE) * SCALE + BIAS
    scores = np.exp(np.maximum(y, 0.1 * y).reshape(2, 2, 2, 2, 3).max((1, 3)).mean((0, 1)))
    (got,) = mo(f"{DARKNET} --target {target}").run(x)
    assert_close([got.ravel()], [(scores / scores.sum()).astype(np.float32)])


@pytest.mark.parametrize(
    ("weights", "cfg", "words"),
    [
        (WEIGHTS[:-4], CFG, ["cut short", "convolutional_0"]),
        (WEIGHTS + bytes(8), CFG, ["does not belong", "8 bytes"]),
        (b"\x7f" * 100, CFG, ["holds no Darknet weights"]),
        (WEIGHTS, CFG.replace("[avgpool]", "[crnn]"), ["[crnn]"]),
        (WEIGHTS, CFG.replace("size=1", "size=1\nxnor=1"), ["xnor"]),
    ],
    ids=["short", "long", "foreign", "layer", "key"],
)
def test_darknet_files_that_do_not_fit(mo, weights, cfg, words):
    save(weights, cfg)
    mo(DARKNET).assert_refused(*words)


def test_a_target_from_outside(mo):
    flags = f"--extensions '{ROOT / 'examples/listing_target.py'}' --target listing"
    assert mo.on(NEGATION, flags).files[0].read_text() == "negate: Negative -> float32[2,4]\n"
    assert mo.on(NEGATION, f"{flags} --listing_prefix '#'").files[0].read_text().startswith("#negate")
    mo.on(NEGATION, "--target listing").assert_refused("listing")


def test_a_target_may_disable_passes(mo):
    flags = plugin("""
        def write(graph, destination, emitters, context):
            destination.open(destination.stem + ".count").write(b"%d" % len(graph.nodes_of(ops.Multiply)))
        Target("all", write, suffix=".count")
        Target("few", write, suffix=".count", disables=["MergeScales"])
    """)
    text, k = "(float[2] x) => (float[2] y) { t = Mul(x, k) y = Mul(t, k) }", np.float32([2, 3])
    counts = [mo.on(text, f"{flags} --target {target}", k=k).files[0].read_text() for target in ("all", "few")]
    assert counts == ["1", "2"]
