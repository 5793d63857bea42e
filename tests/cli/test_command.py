"""Flag syntax, file names, exit statuses and messages."""

import json
import os
import pty
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from mo.cli.parser import parse_arguments
from mo.options.legacy import OLD_FLAGS
from tests.command import DEMO, ROOT, noise
from tests.support import assert_close


def test_success_ends_with_the_old_lines(mo):
    assert mo("-m", DEMO) == (
        0,
        "[ SUCCESS ] Generated IR version 11 model.\n"
        f"[ SUCCESS ] XML file: {Path.cwd() / 'frozen.xml'}\n[ SUCCESS ] BIN file: {Path.cwd() / 'frozen.bin'}\n",
        "",
    )


@pytest.mark.parametrize(
    "flags",
    [
        "--output_dir 'a b/é' --model_name v1.2 --input_model",
        "--output_dir='a b/é' --model_name=v1.2 --framework TF -m",
        "-o 'a b/é' -n v1.2 -w",
        "--output_d 'a b/é' --model v1.2 --Input-Model",
    ],
)
def test_long_short_and_abbreviated_flags(mo, flags):
    assert mo(flags, DEMO).files == [Path.cwd() / f"a b/é/v1.2.{suffix}" for suffix in ("xml", "bin")]


@pytest.mark.parametrize(
    ("prefix", "name"),
    [
        ("input_meta", "input_meta_graph"),
        ("extension", "extensions"),
        ("mean", "mean_values"),
        ("tar", "target_layout"),
    ],
)
def test_prefixes_keep_their_old_meaning(prefix, name):
    path = str(ROOT / "examples/merge_matmuls.py")
    assert parse_arguments([f"--{prefix}", path])[0] == {name: path}


@pytest.mark.parametrize(
    ("flags", "is_half"),
    [
        ("", True),
        ("--compress_to_fp16", True),
        ("--compress_to_fp16=False", False),
        ("--compress_to_fp16 false", False),
        ("--data_type FP32", False),
        ("--data_type=float", False),
        ("--data_type FP16", True),
        ("--data_type half", True),
    ],
)
def test_precision(mo, flags, is_half):
    outcome = mo(f"{flags} -m", DEMO)
    assert ('element_type="f16"' in outcome.files[0].read_text()) == is_half
    assert outcome.model.input().element_type == outcome.model.output().element_type
    assert outcome.model.input().element_type.to_dtype() == "float32"


@pytest.mark.parametrize("target", ["ir", "onnx"])
def test_the_same_command_writes_the_same_bytes(tmp_path, target):
    def files(seed):
        command = [sys.executable, ROOT / "mo.py", "-m", DEMO, "-o", tmp_path / seed, "-s", "2", "--target", target]
        subprocess.run(command, check=True, env=os.environ | {"PYTHONHASHSEED": seed})
        return [path.read_bytes() for path in sorted((tmp_path / seed).iterdir())]

    assert files("1") == files("2") != []


@pytest.mark.parametrize("flags", ["--nonsense", "--inp x", "--compress_to_fp16=0", "--batch 0", "-b x", "stray"])
def test_usage_errors_give_status_2(mo, flags):
    mo(f"{flags} -m", DEMO).assert_refused(status=2)


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--framework onnx", "is a tf model"),
        ("--framework jax", "jax2onnx"),
        ("--input_symbol x", "is for mxnet"),
        ("--data_type FP32 --compress_to_fp16", "contradicts"),
        ("--use_legacy_frontend --use_new_frontend", "together"),
        ("--model_name a/b", "--output_dir"),
        ("--transformations_config /gone/ssd_v2_support.json", "needs --tensorflow_object_detection_api"),
        ("--transformations_config /gone/automl_efficientdet.json", "keeps TensorFlow's own outputs"),
    ],
)
def test_other_errors_give_status_1(mo, flags, words):
    mo(f"{flags} -m", DEMO).assert_refused(words)
    assert not os.listdir()


def test_a_missing_model(mo):
    mo("-m gone.pb").assert_refused("gone.pb", "No such file")
    mo().assert_refused("--input_model")


@pytest.mark.parametrize("name", OLD_FLAGS)
def test_an_old_flag_is_harmless_or_refused(mo, name):
    outcome = mo(f"--{name} {'' if OLD_FLAGS[name].is_switch else 'x'} -n old -m", DEMO)
    if OLD_FLAGS[name].refused:
        outcome.assert_refused(f"--{name} is not supported: ")
    else:
        assert outcome.err.count("\n") == outcome.err.count(f"--{name} is no longer needed") == 1
        assert outcome.files[1].read_bytes() == mo("-m", DEMO).files[1].read_bytes()


@pytest.mark.parametrize(("flags", "left"), [("", 0), ("--disable_fusing", 4), ("--finegrain_fusing block/.*", 2)])
def test_fusing_can_be_turned_off(mo, flags, left):
    x = noise(1, 32, 32, 3)
    outcome = mo(f"{flags} --data_type FP32 -m", DEMO)
    assert outcome.files[0].read_text().count('type="Multiply"') == left
    assert_close(outcome.run(x), mo("--data_type FP32 -n plain -m", DEMO).run(x))


def test_summary_converts_nothing(mo):
    outcome = mo.on("(float[n,4] x) => (float[n,4] y) { a = Neg(x) [odd] y = Odd(a) }", "--summary")
    assert outcome.status == 0
    for words in ("x  float32[?,4]", "y  (Odd)", "1  Neg", "Unsupported ops:\n  Odd (1): odd"):
        assert words in outcome.out
    assert os.listdir() == ["m.onnx"]


def test_json_summary(mo):
    files = mo("--json_summary s.json --scale 0.5 -m", DEMO).files
    summary = json.loads(Path("s.json").read_text())
    assert summary["files"] == list(map(str, files))
    assert summary["inputs"] == [{"name": "image:0", "dtype": "float32", "shape": [None, 32, 32, 3]}]
    assert [item["name"] for item in summary["outputs"]] == ["scores:0"]
    assert len(summary["warnings"]) == 1


def test_messages_follow_the_log_level(mo):
    assert mo("--scale 0.5 --log_level ERROR -m", DEMO).err == ""
    assert "middle/simplify" in mo("--log_level info -m", DEMO).err
    assert "FoldScaleIntoProducer rewrote" in mo("--log_level DEBUG -m", DEMO).err
    assert "scale: 2" in mo("--silent False --scale 2 -m", DEMO).out


def test_version(mo):
    assert mo("--version").out.startswith("Version of Model Optimizer is: ")


def test_help_loads_neither_numpy_nor_networkx():
    done = subprocess.run(
        [sys.executable, "-X", "importtime", ROOT / "mo.py", "--help"], capture_output=True, text=True
    )
    assert "Preprocessing:" in done.stdout
    assert "examples:" in done.stdout
    assert "numpy" not in done.stderr
    assert "networkx" not in done.stderr


def test_a_conversion_loads_no_framework(tmp_path):
    command = [sys.executable, "-X", "importtime", ROOT / "mo.py", "-m", DEMO, "-o", tmp_path]
    loaded = {
        line.split("|")[-1].strip()
        for line in subprocess.run(command, capture_output=True, text=True).stderr.splitlines()
    }
    assert "numpy" in loaded
    assert not loaded & {"tensorflow", "onnx", "openvino", "onnxruntime", "ml_dtypes"}


def test_progress_shows_on_a_terminal_alone(tmp_path):
    (tmp_path / "slow.py").write_text(
        "import time\nfrom mo.plugin import *\n"
        "class Slow(MiddleReplacementPattern):\n def run(self, b): time.sleep(2.5)"
    )
    shutil.copy(DEMO, tmp_path)
    command = [sys.executable, ROOT / "mo.py", "-m", "frozen.pb", "--extensions", "slow.py"]
    screen, terminal = pty.openpty()
    with subprocess.Popen(command, cwd=tmp_path, stderr=terminal, stdout=subprocess.DEVNULL):
        os.close(terminal)
        assert subprocess.run(command, cwd=tmp_path, capture_output=True, check=True).stderr == b""
        assert b"\r" in os.read(screen, 1000)
    os.close(screen)
