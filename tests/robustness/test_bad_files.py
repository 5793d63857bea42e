"""Each gives status 1 and one message with the file and the cause, and leaves earlier outputs as they were."""

import gzip
import io
import pickle
import shutil
import zipfile
from pathlib import Path

import onnx
import pytest

from tests.command import noise, onnx_model
from tests.robustness.models import FILES, contents, copied
from tests.support import FIXTURES


def zipped(name):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr(name, pickle.dumps({}))
    return file.getvalue()


IMPOSTORS = {
    "empty": b"",
    "Git LFS pointer": b"version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 12345\n",
    "web page": b"\n<!DOCTYPE html>\n<html><body>404</body></html>",
    "archive": zipped("model.onnx"),
    "an archive": gzip.compress(b"model"),
    "PyTorch checkpoint": zipped("archive/data.pkl"),
}
EVERY_FILE = [(fixture, name) for fixture, names in FILES.items() for name in names]


@pytest.mark.parametrize(("fixture", "name"), EVERY_FILE)
def test_something_else_in_a_file_s_place(mo, fixture, name):
    flags = copied(fixture)
    assert mo("-o out", *flags).status == 0
    earlier, whole = contents("out"), Path(name).read_bytes()
    for what, data in [*IMPOSTORS.items(), ("", whole[: len(whole) // 2 + 1]), ("", whole[:11])]:
        Path(name).write_bytes(data)
        mo("-o out", *flags).assert_refused(Path(name).name, what)
    Path(name).unlink()
    mo("-o out", *flags).assert_refused(Path(name).name.split(".")[0].removesuffix("-0000"))
    assert contents("out") == earlier


@pytest.mark.parametrize(
    ("fixture", "name", "other"),
    [
        ("caffe/resnet_narrow", "model.caffemodel", "caffe/v1_layers/model.caffemodel"),
        ("mxnet/gluon_resnet_narrow", "m-0000.params", "mxnet/ssd/m-0000.params"),
        ("paddle/network", "m.pdiparams", "paddle/branches/m.pdiparams"),
        ("ir/v10_ssd", "model.bin", "ir/ovc_gru_loop/model.bin"),
        ("tf/checkpoint_v2", "model.ckpt.index", "tf/saved_model_keras3/saved_model/variables/variables.index"),
    ],
)
def test_weights_of_another_model(mo, fixture, name, other):
    flags = copied(fixture)
    shutil.copy(FIXTURES / other, name)
    mo("-o out", *flags).assert_refused(name.removesuffix(".index"))


@pytest.mark.parametrize(
    ("nodes", "words"),
    [
        ("a = Add(x, y) y = Neg(a)", "cycle"),
        ("y = Add(x, gone)", "'gone'"),
        ("y = Neg(x) y = Abs(x)", "defined twice"),
        ("y = MatMul(x, x)", "y_node"),
        ("s = Constant<value_ints=[0,4000000000,4000000000]>() y = ConstantOfShape(s)", "impossible"),
        ("s = Constant<value_ints=[7]>() y = Reshape(x, s)", "y_node"),
    ],
)
def test_impossible_onnx_graphs(mo, nodes, words):
    mo.on(f"(float[2,3] x) => (float[2,3] y) {{ {nodes} }}").assert_refused("m.onnx", words)


@pytest.mark.parametrize(
    ("dims", "words"), [([9], "needs 36 bytes"), ([-3], "impossible"), ([2**40] * 2, "impossible")]
)
def test_data_that_does_not_fit_its_shape(mo, dims, words):
    model = onnx_model("(float[1] x) => (float[3] y) { y = Add(x, w) }", w=noise(3))
    model.graph.initializer[0].dims[:] = dims
    onnx.save(model, "m.onnx")
    mo("-m m.onnx").assert_refused("m.onnx", words)


PLACEHOLDER = 'node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } } }'


@pytest.mark.parametrize(
    ("nodes", "words"),
    [
        ('node { name: "a" op: "AddV2" input: "x" input: "y" } node { name: "y" op: "Neg" input: "a" }', "cycle"),
        ('node { name: "y" op: "Neg" input: "gone" }', "gone"),
        ('node { name: "y" op: "Neg" input: "x" } node { name: "y" op: "Abs" input: "x" }', "two nodes"),
        (
            'node { name: "y" op: "f" input: "x" } library { function {'
            ' signature { name: "f" input_arg { name: "a" type: DT_FLOAT } output_arg { name: "b" type: DT_FLOAT } }'
            ' node_def { name: "again" op: "f" input: "a" } ret { key: "b" value: "again:b:0" } } }',
            "calls itself",
        ),
    ],
)
def test_impossible_tensorflow_graphs(mo, nodes, words):
    Path("m.pbtxt").write_text(f"{PLACEHOLDER} {nodes}")
    mo("-m m.pbtxt --output y").assert_refused("m.pbtxt", words)


@pytest.mark.parametrize("location", ["../model.data", "link", "/etc/hostname", "..\\model.data"])
def test_external_data_outside_the_folder(mo, location):
    copied("onnx/resnet_external_data")
    model = onnx.load("model.onnx", load_external_data=False)
    for entry in (entry for tensor in model.graph.initializer for entry in tensor.external_data):
        entry.value = location if entry.key == "location" else entry.value
    Path("inner").mkdir()
    Path("inner/link").symlink_to("../model.data")
    Path("inner/m.onnx").write_bytes(model.SerializeToString())
    mo("-m inner/m.onnx").assert_refused("m.onnx", "outside its folder")


def test_a_shard_outside_the_folder(mo):
    flags, shard = copied("tf/saved_model_tf1"), Path("saved_model/variables/variables.data-00000-of-00001")
    shard.symlink_to(shard.rename("elsewhere").resolve())
    mo("", *flags).assert_refused(shard.name, "outside its folder")


@pytest.mark.parametrize("entity", ['<!ENTITY a "aaaa"><!ENTITY b "&a;&a;">', '<!ENTITY b SYSTEM "case.json">'])
def test_xml_entities(mo, entity):
    Path("m.xml").write_text(f'<!DOCTYPE net [{entity}]><net name="n" version="11">&b;</net>')
    mo("-m m.xml").assert_refused("m.xml", "entit")
