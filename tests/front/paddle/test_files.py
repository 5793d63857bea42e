"""Finding a model's files, checking its weights, and the flags that every format has."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from tests.robustness.models import copied
from tests.support import FIXTURES, assert_close, load_case

# The tensors before and after the network's hard swish.
INNER = {
    "network": ("batch_norm_0.tmp_2", "hardswish_0.tmp_0"),
    "network_pir": ("/BatchNorm2D/batch_norm_14:0", "/Hardswish/hardswish_20"),
}
each_form = pytest.mark.parametrize("fixture", INNER)


def assert_recorded(outcome, fixture):
    _, inputs, outputs = load_case(FIXTURES / "paddle" / fixture)
    assert_close(outcome.run(*inputs), outputs)


@each_form
@pytest.mark.parametrize("given", [".", "m.pdiparams"])
def test_a_folder_or_the_weights_lead_to_the_graph(mo, fixture, given):
    copied(f"paddle/{fixture}")
    assert_recorded(mo(f"-m {given} -n net --framework paddle --compress_to_fp16=False"), fixture)


def test_the_layout_of_paddle_1(mo):
    copied("paddle/network")
    Path("m.pdmodel").rename("__model__")
    Path("m.pdiparams").rename("__params__")
    assert_recorded(mo("-m __model__ --compress_to_fp16=False"), "network")


def test_a_file_for_each_weight(mo):
    copied("paddle/loops")
    Path("m.pdmodel").rename("__model__")
    records = Path("m.pdiparams").read_bytes()
    # The bias comes first: a header, a description of four bytes, and four floats.
    Path("linear_0.b_0").write_bytes(records[:40])
    Path("linear_0.w_0").write_bytes(records[40:])
    Path("m.pdiparams").unlink()
    assert_recorded(mo("-m __model__ --compress_to_fp16=False"), "loops")
    Path("linear_0.w_0").unlink()
    mo("-m __model__").assert_refused("linear_0.w_0")


def test_a_weight_s_name_cannot_lead_out_of_the_folder(mo):
    Path("inner").mkdir()
    graph = (FIXTURES / "paddle/loops/m.pdmodel").read_bytes()
    Path("inner/__model__").write_bytes(graph.replace(b"linear_0.b_0", b"../outside_0"))
    Path("inner/linear_0.w_0").touch()
    mo("-m inner").assert_refused("outside its folder")


@each_form
@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda data: data[:-1], "cut short"),
        (lambda data: data[:40], "ends before"),
        (lambda data: data + data[:40], "40 bytes are left over"),
        (lambda data: b"\1" + data[1:], "no valid record"),
        (lambda data: (FIXTURES / "paddle/branches/m.pdiparams").read_bytes(), "another model's weights"),
    ],
)
def test_weights_that_do_not_fit(mo, fixture, spoil, words):
    flags = copied(f"paddle/{fixture}")
    Path("m.pdiparams").write_bytes(spoil(Path("m.pdiparams").read_bytes()))
    mo("", *flags).assert_refused("m.pdiparams", words)


def test_other_files_are_told_apart(mo):
    copied("paddle/network_pir")
    mo("-m case.json").assert_refused("none of the formats")
    mo("--framework paddle -m", FIXTURES / "mxnet/ssd/m-symbol.json").assert_refused("is a mxnet model")
    shutil.copy("m.pdiparams", "m.pdparams")
    mo("-m m.pdparams").assert_refused("paddle.jit.save")
    shutil.copy("m.json", "second.json")
    mo("-m .").assert_refused("2 models")
    document = json.loads(Path("m.json").read_text())
    document["base_code"]["version"] = 99
    Path("m.json").write_text(json.dumps(document))
    mo("-m m.json").assert_refused("version 99")


@each_form
def test_cutting_with_preprocessing(mo, fixture):
    flags, (before, after) = copied(f"paddle/{fixture}"), INNER[fixture]
    x = np.linspace(-9, 9, 16, dtype=np.float32).reshape(1, 4, 2, 2)
    converted = mo(f"--input {before}[1,4,2,2] --output {after} --scale 2", *flags)
    assert_close(converted.run(x), [x / 2 * np.clip(x / 2 + 3, 0, 6) / 6])


@each_form
def test_dynamic_sizes_stay_dynamic(mo, fixture):
    model = mo("", *copied(f"paddle/{fixture}")).model
    assert [str(port.partial_shape) for port in (model.input(), model.output())] == ["[?,3,?,?]", "[?,5]"]
