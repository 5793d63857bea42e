"""Names, flags, and files that are damaged or as users save them."""

import numpy as np
import pytest

import mo
from tests.support import assert_close, run

WEIGHTS = np.float32([[1], [2], [3]])
NET = """<?xml version="1.0"?>
<net name="n" version="11"><layers>
<layer id="0" name="x" type="Parameter" version="opset1"><data shape="1,3,?" element_type="f32"/>
  <output><port id="0" precision="FP32" names="x:0,x">{layout}</port></output></layer>
<layer id="1" name="w" type="Const" version="opset1"><data element_type="f32" shape="3, 1" offset="0" size="12"/>
  <output><port id="0" precision="FP32"/></output></layer>
<layer id="2" name="scale" type="Multiply" version="opset1"><data auto_broadcast="numpy"/>
  <input><port id="0"/><port id="1"/></input><output><port id="2" precision="FP32" names="a\\,é,b"/></output></layer>
<layer id="3" name="relu" type="ReLU" version="opset1">
  <input><port id="0"/></input><output><port id="1" precision="FP32" names="inner,y"/></output></layer>
<layer id="4" name="y/sink_port_0" type="Result" version="opset1"><input><port id="0"/></input></layer>
</layers><edges>
<edge from-layer="0" from-port="0" to-layer="2" to-port="0"/>
<edge from-layer="1" from-port="0" to-layer="2" to-port="1"/>
<edge from-layer="2" from-port="2" to-layer="3" to-port="0"/>
<edge from-layer="3" from-port="1" to-layer="4" to-port="0"/>
</edges></net>
"""
X = np.float32([[[1, -1], [2, -2], [-3, 3]]])
Y = np.maximum(X * WEIGHTS, 0)


@pytest.fixture
def saved(tmp_path):
    def save(*changes, weights=WEIGHTS, layout=""):
        text = NET.format(layout=layout and f'<rt_info><attribute name="layout" layout="{layout}"/></rt_info>')
        for old, new in changes:
            assert old in text
            text = text.replace(old, new)
        (tmp_path / "a net.xml").write_bytes(text.encode())
        (tmp_path / "a net.bin").write_bytes(bytes(weights))
        return tmp_path / "a net.xml"

    return save


def test_the_main_names_are_those_of_the_parameter_and_the_result(saved):
    model = mo.convert_model(saved(), target="onnx")
    assert (model.inputs[0].name, model.outputs[0].name) == ("x:0", "y")
    assert_close(run(model, [X]), [Y])
    assert mo.convert_model(saved()).to_openvino().output().names == {"inner", "y"}


def test_an_input_that_is_an_output_too_keeps_its_own_name(saved):
    edge = 'from-layer="3" from-port="1"', 'from-layer="0" from-port="0"'
    model = mo.convert_model(saved(edge, ("x:0,x", "y,x"), ('name="x"', 'name="y"')), target="onnx")
    assert (model.inputs[0].name, model.outputs[0].name) == ("x", "y")


def test_a_file_as_windows_saves_it(saved):
    path = saved(("\n", "\r\n"), ("<?xml", "\ufeff<?xml"))
    path.with_suffix(".bin").rename(path.with_suffix(".BIN"))
    assert_close(run(mo.convert_model(path.rename(path.with_suffix(".XML"))), [X]), [Y])


@pytest.mark.parametrize("name", ["b", "scale", "scale:0"])
def test_cutting_at_a_layer_or_any_name_of_its_tensor(saved, name):
    assert_close(run(mo.convert_model(saved(), output=name), [X]), [X * WEIGHTS])
    cut = mo.convert_model(saved(), input=f"{'relu' if name == 'scale' else name}[2]", target="onnx")
    assert_close(run(cut, [np.float32([-1, 1])]), [[0, 1]])


def test_the_stated_layout_is_kept_and_guides_the_flags(saved):
    path = saved(layout="[N,C,W]")
    assert str(mo.convert_model(path).to_openvino().get_parameters()[0].layout) == "[N,C,W]"
    model = mo.convert_model(path, target_layout="nwc", mean_values="[1,2,3]", input_shape="[1,3,2]")
    assert model.inputs[0].shape == (1, 2, 3)
    assert_close(run(model, [(X + WEIGHTS).transpose(0, 2, 1)]), [Y])


def test_version_10_in_fp16_runs_in_fp32_under_its_layer_names(saved):
    changes = ('"11"', '"10"'), ("f32", "f16"), ("FP32", "FP16"), ('"12"', '"6"'), (' names="inner,y"', "")
    model = mo.convert_model(saved(*changes, weights=WEIGHTS.astype(np.float16)), target="onnx")
    assert (model.inputs[0].dtype, model.outputs[0].name) == ("float32", "relu")
    assert_close(run(model, [X]), [Y])


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('version="11"', 'version="7"', "a net.xml' is IR version 7"),
        ("<net ", '<!DOCTYPE net [<!ENTITY a "b">]><net ', "entities"),
        ("</edges></net>", "", "not well-formed"),
        ("net", "svg", "not IR"),
        ("</edges>", '</edges><pre-process><channel id="0"/></pre-process>', "--mean_values"),
        ('offset="0"', 'offset="4"', "Node 'w'.*a net.bin' ends before"),
        ('offset="0"', 'offset="-4"', "ends before"),
        ('offset="0"', 'offset="zero"', "needs an integer"),
        ('shape="3, 1"', 'shape="3, 1000000000"', "needs 12000000000 bytes"),
        ('"f32" shape="3', '"string" shape="3', "Node 'w'.*'string'"),
        ('shape="1,3,?"', 'shape="1,3,many"', "not a dimension"),
        ('shape="1,3,?"', 'shape="1,4,2"', "Node 'scale'.*do not broadcast"),
        ('from-layer="1"', 'from-layer="9"', "no output"),
        ('from-layer="0" from-port="0"', 'from-layer="3" from-port="1"', "cycle"),
        ('to-layer="2" to-port="1"', 'to-layer="2" to-port="0"', "no free input"),
        ('<layer id="3"', '<layer id="2"', "two layers"),
        ('"numpy"', '"pdpd"', "Node 'scale'.*auto_broadcast"),
        ('"numpy"', '"numpy" novel="1"', "attribute 'novel'"),
        ('"ReLU" version="opset1"', '"ReLU" version="opset99"', r"opset99.ReLU \(1\): relu"),
        ('"ReLU"', '"BinaryConvolution"', r"BinaryConvolution \(1\): relu"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(saved, old, new, message):
    with pytest.raises(mo.MoError, match=message):
        mo.convert_model(saved((old, new)))


def test_missing_weights(saved):
    with pytest.raises(mo.ModelError, match="Git LFS"):
        mo.convert_model(saved(('offset="0"', 'offset="999"'), weights=b"version https://git-lfs.github.com/spec/v1"))
    (path := saved()).with_suffix(".bin").unlink()
    with pytest.raises(mo.ModelError, match=r"Cannot read .*a net\.bin"):
        mo.convert_model(path)
    with pytest.raises(mo.ModelError, match="as a path"):
        mo.convert_model(path.read_bytes())
