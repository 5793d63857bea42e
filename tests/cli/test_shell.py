"""The command among pipes, links, signals and other runs."""

import concurrent.futures
import json
import os
import signal
import stat
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import onnx
import pytest

import mo as package
from mo.back.destinations import write_files
from tests.command import ROOT, noise, onnx_model
from tests.support import assert_close, run

TWO = "(float[1,4] x) => (float[1,4] y) { r = Relu(x) y = Neg(r) }"
LAYER = "(float[1,99] x) => (float[1,99] y) { y = MatMul(x, w) }"


@pytest.mark.parametrize(("redirection", "status"), [(">&-", 0), (">/dev/full", 1)])
def test_a_closed_or_full_standard_output(tmp_path, redirection, status):
    onnx.save(onnx_model(TWO), tmp_path / "m.onnx")
    line = f'"$0" "$1" -m m.onnx {redirection}'
    done = subprocess.run(
        ["sh", "-c", line, sys.executable, ROOT / "mo.py"], cwd=tmp_path, capture_output=True, text=True
    )
    assert (done.returncode, done.stderr.count("\n")) == (status, status)
    assert (tmp_path / "m.xml").exists()


def test_a_folder_that_cannot_be_read(mo, monkeypatch):
    def refuse(path, **_):
        raise PermissionError(13, "Permission denied", str(path))

    monkeypatch.setattr(Path, "is_dir", refuse)
    mo("-m locked/m.onnx").assert_refused("locked", "Permission denied")
    with pytest.raises(package.MoError, match="Permission denied"):
        package.convert_model("locked/m.onnx")


def test_a_hangup_leaves_no_file(mo):
    hang_up = "import os, signal\nfrom mo.plugin import *\n@emitter('ir', ops.Relu)\n"
    Path("p.py").write_text(hang_up + "def relu(w, op, x):\n    signal.raise_signal(signal.SIGHUP)")
    before = signal.signal(signal.SIGHUP, signal.SIG_DFL)
    mo.on(TWO, "--extensions p.py").assert_refused("Interrupted")
    signal.signal(signal.SIGHUP, before)
    assert not list(Path("out").iterdir())


def test_simultaneous_saves_leave_one_whole_model(tmp_path):
    def save(number):
        def write(destination):
            for suffix in (".bin", ".xml"):
                destination.open(f"m{suffix}").write(bytes([number]))

        write_files(tmp_path, "m", write)

    with concurrent.futures.ThreadPoolExecutor(8) as pool:
        list(pool.map(save, range(200)))
    assert len({path.read_bytes() for path in tmp_path.iterdir()}) == 1


@pytest.mark.parametrize("place", ["-", "/dev/stdout"])
def test_the_summary_on_standard_output_stands_alone(mo, place):
    outcome = mo.on(TWO, f"--json_summary {place}")
    assert json.loads(outcome.out)["outputs"][0]["name"] == "y"
    assert "SUCCESS" in outcome.err


def test_the_summary_goes_through_pipes_and_links_and_keeps_a_mode(mo):
    os.mkfifo("pipe")
    read = []
    (reader := threading.Thread(target=lambda: read.append(Path("pipe").read_text()))).start()
    mo.on(TWO, "--json_summary pipe")
    reader.join()
    assert json.loads(read[0])["target"] == "ir"
    Path("real.json").touch(0o600)
    Path("link").symlink_to("real.json")
    Path("out/m.xml").chmod(0o640)
    mo.on(TWO, "--json_summary link")
    assert (Path("link").is_symlink(), Path("pipe").is_fifo(), Path("real.json").read_text()) == (True, True, read[0])
    assert [stat.S_IMODE(Path(name).stat().st_mode) for name in ("real.json", "out/m.xml")] == [0o600, 0o640]


def test_a_list_that_is_given_twice_is_one_list(mo):
    assert [port.any_name for port in mo.on(TWO, "--output r --output y").model.outputs] == ["r", "y"]
    assert "--scale is given 2 times" in mo.on(TWO, "--scale 2 -s 3").err


def test_a_batch_that_a_reshape_undoes(mo):
    text = "(float[1,2,2] x) => (float[1,4] y) <int64[2] s = {1, -1}> { y = Reshape(x, s) }"
    assert "mixes the samples" in mo.on(text, "--batch 4").err
    assert not mo.on(text.replace("{1, -1}", "{0, -1}"), "--batch 4").err


def test_values_and_shapes_as_people_write_them(mo):
    text = "(float[1,4] x, float k, int32 n) => (float[1,4] y) { f = Cast<to = 1>(n) s = Mul(x, k) y = Add(s, f) }"
    mo.on(text, "--input k->1e60").assert_refused("does not fit 'k'")
    mo.on(text, "--input n{u8}->300").assert_refused("does not fit 'n'", "uint8")
    assert mo.on(text, "--input x[None,4],k->inf,n{u8}->200").model.input().partial_shape[0].is_dynamic


def test_a_name_cannot_fake_a_line(mo):
    model = onnx_model("(float[1] x) => (float[1] y) { y = Unknown(x) }")
    model.graph.node[0].name = "a\n[ SUCCESS ] Generated"
    onnx.save(model, "m.onnx")
    assert not any(line.lstrip().startswith("[ SUCCESS") for line in mo("-m m.onnx").err.splitlines())


def test_a_prototxt_may_have_comments_in_another_encoding(mo):
    text = 'input: "x" input_shape { dim: 1 dim: 2 } # 输入\nlayer { name: "r" type: "ReLU" bottom: "x" top: "y" }'
    Path("n.prototxt").write_bytes(text.encode("gbk"))
    assert_close(mo("-m n.prototxt").run(np.float32([[-1, 2]])), [[[0, 2]]])
    Path("n.prototxt").write_bytes(text.replace('"r"', '"层"').encode("gbk"))
    mo("-m n.prototxt").assert_refused("not UTF-8", "line 2")


@pytest.mark.parametrize("rows", [99, 3])
def test_a_source_that_is_rewritten_before_the_save(tmp_path, rows):
    onnx.save(onnx_model(LAYER, w=noise(99, 99)), path := tmp_path / "m.onnx")
    os.utime(path, (0, 0))
    model = package.convert_model(path)
    path.write_bytes(onnx_model(LAYER, w=noise(rows, 99, seed=1)).SerializeToString())
    with pytest.raises(package.MoError, match="has changed"):
        model.save(tmp_path / "out")


def test_a_source_that_is_replaced_or_no_longer_needed_does_no_harm(tmp_path):
    onnx.save(onnx_model(LAYER, w=noise(99, 99)), path := tmp_path / "m.onnx")
    mapped = package.convert_model(path)
    path.unlink()
    onnx.save(onnx_model(TWO), path)
    copied = package.convert_model(path)
    path.write_bytes(b"")
    assert_close(run(mapped, [noise(1, 99)]), [noise(1, 99) @ noise(99, 99)])
    assert_close(run(copied, [noise(1, 4)]), [-np.maximum(noise(1, 4), 0)])
