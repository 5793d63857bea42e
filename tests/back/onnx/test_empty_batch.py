"""Reshapes with a -1 take an empty batch, and still take every other."""

import json

import numpy as np
import pytest

import mo
from mo.front.common.reshaping import merge_axes, replace_axes
from tests.back.onnx.consumers import kinds, run_optimized
from tests.back.onnx.graphs import as_onnx
from tests.command import noise, onnx_model
from tests.support import run_onnxruntime

SIZES = (4, 3, 5)
OPEN = {"fixed": (None, 4, 3, 5), "open width": (None, 4, 3, None), "all open": (None,) * 4}
# Each with the sizes behind the batch that it gives.
FORMS = {
    "flatten": (lambda b, x: merge_axes(b, x, 1), (60,)),
    "last axes": (lambda b, x: merge_axes(b, x, 2), (4, 15)),
    "middle axes": (lambda b, x: merge_axes(b, x, 1, 3), (12, 5)),
    "groups": (lambda b, x: replace_axes(b, x, 1, 2, [2, -1]), (2, 2, 3, 5)),
    "rows": (lambda b, x: b.reshape(x, [0, -1, 6], special_zero=True), (10, 6)),
    "batch from the shape": (lambda b, x: b.reshape(x, [b.size_of(x, 0), -1]), (60,)),
}


def check_batches(model, sizes, batches=(0, 2)):
    for batch in batches:
        x = noise(batch, *SIZES)
        feed = {model.graph.input[0].name: x}
        for (got,) in (run_onnxruntime(model.SerializeToString(), feed), run_optimized(model, feed)):
            np.testing.assert_array_equal(got, x.reshape(batch, *sizes), strict=True)


@pytest.mark.parametrize("opset", [13, 18])
@pytest.mark.parametrize("shape", OPEN)
@pytest.mark.parametrize("form", FORMS)
def test_form(b, form, shape, opset):
    reshaped, sizes = FORMS[form]
    b.output(reshaped(b, b.parameter("x", OPEN[shape])), "y")
    check_batches(as_onnx(b.graph, opset=opset), sizes)


def test_empty_merged_axis(b):
    b.output(b.reshape(b.parameter("x", (None,) * 4), [0, 0, -1], special_zero=True), "y")
    (got,) = run_optimized(as_onnx(b.graph), {"x": noise(2, 4, 3, 0)})
    assert got.shape == (2, 4, 0)


@pytest.mark.parametrize("shape", [(None, 4, 3, 5), (2, 4, None, None)])
def test_no_op_is_added_where_sizes_are_fixed(b, shape):
    b.output(merge_axes(b, b.parameter("x", shape), 2), "y")
    model = as_onnx(b.graph)
    assert kinds(model) == ["Reshape"]
    check_batches(model, (4, 15), [2])


CAFFE = 'input: "x" layer {{ name: "y" type: "Flatten" bottom: "x" top: "y" flatten_param {{ {} }} }}'
MXNET = {
    "nodes": [{"op": "null", "name": "x", "inputs": []}, {"op": "Flatten", "name": "y", "inputs": [[0, 0, 0]]}],
    "arg_nodes": [0],
    "heads": [[1, 0, 0]],
}
TENSORFLOW = """
node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } } }
node { name: "zero" op: "Const" attr { key: "value" value { tensor { dtype: DT_INT32 tensor_shape {} int_val: 0 } } } }
node { name: "rest" op: "Const" attr { key: "value" value { tensor { dtype: DT_INT32 tensor_shape {} int_val: -1 } } } }
node { name: "shape" op: "Shape" input: "x" }
node { name: "batch" op: "Gather" input: "shape" input: "zero" }
node { name: "sizes" op: "Pack" input: "batch" input: "rest" attr { key: "N" value { i: 2 } } }
node { name: "y" op: "Reshape" input: "x" input: "sizes" }
"""
ONNX = onnx_model("(float[?, ?, ?, ?] x) => (float[?, ?] y) { y = Flatten(x) }")
SOURCES = {
    "caffe": ("input_proto", "m.prototxt", CAFFE.format("").encode(), (60,)),
    "caffe from 2": ("input_proto", "m.prototxt", CAFFE.format("axis: 2").encode(), (4, 15)),
    "caffe up to 2": ("input_proto", "m.prototxt", CAFFE.format("end_axis: 2").encode(), (12, 5)),
    "mxnet": ("input_symbol", "m-symbol.json", json.dumps(MXNET).encode(), (60,)),
    "tf": ("input_model", "m.pbtxt", TENSORFLOW.encode(), (60,)),
    "onnx": ("input_model", "m.onnx", ONNX.SerializeToString(), (60,)),
}


@pytest.mark.parametrize("shape", ["[?,4,3,5]", "[?,?,?,?]"])
@pytest.mark.parametrize("source", SOURCES)
def test_flatten_of_a_reader(source, shape, tmp_path):
    flag, name, content, sizes = SOURCES[source]
    (tmp_path / name).write_bytes(content)
    check_batches(mo.convert_model(**{flag: tmp_path / name}, input_shape=shape, target="onnx").to_onnx(), sizes)
