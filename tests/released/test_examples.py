"""The example plugins as they were released, against their formulas."""

import shutil

import numpy as np
import pytest

from mo.testing import check_rewrite, check_unchanged, load_passes, op_types
from tests.command import noise
from tests.released.commands import EXAMPLES
from tests.support import assert_close

TARGETS = ["ir", "onnx"]


@pytest.mark.parametrize("target", TARGETS)
def test_caffe_layer(mo, target):
    folder, x = EXAMPLES / "caffe_layer", noise(1, 6, 4, 4)
    outcome = mo(f"--target {target} --input_proto", folder / "deploy.prototxt", "--extensions", folder)
    assert_close(outcome.run(x), [x.reshape(1, 2, 3, 4, 4).max(2)])


def test_tf_subgraph(mo):
    folder, x = EXAMPLES / "tf_subgraph", noise(3, 4)
    outcome = mo("--check_passes -m", folder / "model.pbtxt", "--extensions", folder)
    assert "SoftSign" in [op.get_type_name() for op in outcome.model.get_ops()]
    assert_close(outcome.run(x), [x / (1 + abs(x))])


def test_tf_subgraph_with_the_emitter_that_the_manual_gives(mo, tmp_path):
    folder, x = shutil.copytree(EXAMPLES / "tf_subgraph", tmp_path / "plugin"), noise(3, 4)
    (folder / "back/onnx").mkdir(parents=True)
    (folder / "back/onnx/soft_sign.py").write_text(
        "from mo.plugin import emitter\nfrom ...ops.soft_sign import SoftSign\n"
        '@emitter("onnx", SoftSign)\ndef soft_sign(w, op, x): return w.op("Softsign", x)\n',
        encoding="utf-8",
    )
    outcome = mo("--target onnx -m", folder / "model.pbtxt", "--extensions", folder)
    assert_close(outcome.run(x), [x / (1 + abs(x))])


@pytest.mark.parametrize("target", TARGETS)
def test_merge_matmuls(mo, target):
    x, first, second = noise(2, 8), noise(8, 8, seed=1), noise(8, 8, seed=2)
    text = "(float[2, 8] x) => (float[2, 8] y) { h = MatMul(x, first) y = MatMul(h, second) }"
    flags = f"--target {target} --compress_to_fp16=False --explain_pass MergeMatMuls --extensions"
    outcome = mo.on(text, flags, EXAMPLES / "merge_matmuls.py", first=first, second=second)
    assert "MergeMatMuls rewrote" in outcome.out
    assert_close(outcome.run(x), [np.linalg.multi_dot([x, first, second])])


@pytest.mark.parametrize("width", [8, 1])
def test_merge_matmuls_as_the_manual_tests_it(b, width):
    merge = load_passes(EXAMPLES / "merge_matmuls.py")["MergeMatMuls"]
    b.output(b.matmul(b.matmul(b.parameter("x", (None, 8)), b.random(8, width)), b.random(width, 8)), "y")
    if width == 1:
        check_unchanged(b.graph, merge)
    else:
        assert op_types(check_rewrite(b.graph, merge)) == ["MatMul"]
