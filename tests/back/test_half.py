"""FP16 storage is used where it is harmless, and nowhere else."""

import re

import numpy as np
import onnx
import pytest

from mo import ops
from mo.back.half import to_half
from mo.testing import evaluate_graph
from tests.support import assert_close, run_files, written


def halves(b, target, tolerance):
    """How many constants are stored in FP16, once the runtime has confirmed the numbers."""
    feed = [b.rng.uniform(1, 2, port.shape).astype(np.float32) for port in b.graph.inputs]
    want = evaluate_graph(b.graph, feed)
    files = written(b.graph, target, compress_to_fp16=True)
    assert_close(run_files(files, feed), want, tolerance)
    if target == "ir":
        return len(re.findall(b'element_type="f16"', files["model.xml"]))
    return sum(item.data_type == item.FLOAT16 for item in onnx.load_from_string(files["model.onnx"]).graph.initializer)


@pytest.fixture(params=["ir", "onnx"])
def target(request):
    return request.param


def test_ordinary_weights_are_compressed(b, target):
    b.output(b.matmul(b.parameter("x", (2, 64)), b.random(64, 64)), "y")
    assert halves(b, target, 1e-3) == 1


def test_tiny_weights_among_others_and_rows_of_zeros_are_compressed(b, target):
    weights = b.rng.normal(size=(6400, 64))
    weights[::2, 0], weights[:5000, 9], weights[5] = 1e-9, 1e-9, 0
    b.output(b.matmul(b.parameter("x", (2, 6400)), weights), "y")
    assert halves(b, target, 1e-3) == 1


ONE_TINY = np.where(np.arange(64) == 9, 1e-7, 1)
KEPT = {
    "weights that overflow": lambda b, x: b.matmul(x, b.random(64, 64) * 1e5),
    "weights that are all tiny": lambda b, x: b.matmul(x, b.random(64, 64) * 1e-6),
    "a tiny row": lambda b, x: b.matmul(x, b.random(64, 64) * ONE_TINY[:, None]),
    "a tiny column": lambda b, x: b.matmul(x, b.random(64, 64) * ONE_TINY),
    "a tiny column across blocks": lambda b, x: b.matmul(b.tile(x, [1, 100]), b.random(6400, 64) * ONE_TINY),
    "an epsilon": lambda b, x: 1.0 / (x * 0.0 + 1e-10),
    "a single scale": lambda b, x: x * 0.1,
    "angles": lambda b, x: b.apply(ops.Sin(), b.matmul(x, b.random(64, 64))),
    "a constant marked precise": lambda b, x: x + b.constant(b.rng.normal(size=64), np.float32, precise=True),
}


@pytest.mark.parametrize("name", KEPT)
def test_constants_that_would_be_damaged_stay_whole(b, target, name):
    b.output(KEPT[name](b, b.parameter("x", (2, 64))), "y")
    assert halves(b, target, 2e-5) == 0


def test_the_cast_rounds_as_numpy_does():
    exact = np.arange(1 << 16, dtype=np.uint16).view(np.float16).astype(np.float32)
    exact = np.sort(exact[np.isfinite(exact)])
    ties = exact[:-1] / 2 + exact[1:] / 2
    anything = np.random.default_rng(0).integers(0, 1 << 32, 1 << 18, dtype=np.uint32).view(np.float32)
    near = np.concatenate([exact, ties, np.nextafter(ties, np.inf), np.nextafter(ties, -np.inf)])
    # Among ordinary values, since a block with many unusual ones is left to NumPy.
    diluted = [
        np.concatenate([part, np.ones(8 * len(part), np.float32)]) for part in (near, anything[~np.isnan(anything)])
    ]
    for values in (
        *diluted,
        near,
        anything[~np.isnan(anything)],
        np.array([65519.99, 65520, np.inf, -np.inf], np.float32),
    ):
        with np.errstate(over="ignore"):
            assert to_half(values)[0].tobytes() == values.astype(np.float16).tobytes()
