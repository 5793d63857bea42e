"""Old ops against formulas, and what must be refused. The recorded fixtures hold the other ops against Paddle."""

import json
from pathlib import Path

import numpy as np
import pytest

from tests.command import noise
from tests.front.paddle.programs import op, write
from tests.robustness.models import copied
from tests.support import FIXTURES, assert_close, load_case

X, Y = {"X": "x"}, {"Out": "y"}
each_target = pytest.mark.parametrize("target", ["ir", "onnx"])


@each_target
@pytest.mark.parametrize(("mode", "layout"), [("constant", "NCHW"), ("reflect", "NHWC"), ("edge", "NCHW")])
def test_pad2d(mo, target, mode, layout):
    write([op("pad2d", X, Y, paddings=[1, 0, 2, 1], mode=mode, data_format=layout)], x=[-1, 3, 3, 3])
    x, pads = noise(2, 3, 3, 3), [(0, 0), (1, 0), (2, 1)]
    pads.insert(1 if layout == "NCHW" else 3, (0, 0))
    assert_close(mo(f"-m m.pdmodel --target {target}").run(x), [np.pad(x, pads, mode)])


@each_target
@pytest.mark.parametrize("decimals", [2, -1])
def test_rounding_to_decimals(mo, target, decimals):
    write([op("round", X, Y, decimals=decimals)], x=[3])
    x = np.float32([12.3449, -0.5781, 46.0191])
    assert_close(mo(f"-m m.pdmodel --target {target}").run(x), [x.round(decimals)], 1e-6)


@pytest.mark.parametrize(("version", "shape"), [(2_002_000, (1,)), (2_006_002, ())])
def test_old_releases_have_no_scalars(mo, version, shape):
    write([op("reduce_sum", X, Y, dim=[0], reduce_all=True)], version=version, x=[2, 3], y=shape)
    assert_close(mo("-m m.pdmodel").run(noise(2, 3)), [noise(2, 3).sum().reshape(shape)])


@each_target
def test_a_choice_between_two_tensors(mo, target):
    steps = [
        op("reduce_max", X, {"Out": "peak"}, dim=[0]),
        op("cast", {"X": "peak"}, {"Out": "mask"}, out_dtype=2),
        op("exp", X, {"Out": "grown"}),
        op("select_input", {"X": "x grown", "Mask": "mask"}, Y),
    ]
    write(steps, x=[2])
    converted, low, high = mo(f"-m m.pdmodel --target {target}"), np.float32([0, -1]), np.float32([1, -1])
    assert_close(converted.run(low) + converted.run(high), [low, np.exp(high)])


def test_a_variable_that_is_assigned_again_names_its_last_value(mo):
    write([op("exp", X, Y), op("scale", {"X": "y"}, Y, scale=3.0)], x=[4])
    assert_close(mo("-m m.pdmodel").run(noise(4)), [3 * np.exp(noise(4))])


def test_one_item_of_a_list(mo):
    _, inputs, outputs = load_case(FIXTURES / "paddle/movement_pir")
    flags, document = copied("paddle/movement_pir"), json.loads(Path("m.json").read_text())
    ops = document["program"]["regions"][0]["blocks"][0]["ops"]
    at, split = next((at, item) for at, item in enumerate(ops) if item["#"] == "0.split")
    ops[at : at + 1] = [
        split | {"#": "0.slice", "O": [result], "A": [{"N": "index", "AT": {"#": "0.a_i32", "D": index}}]}
        for index, result in enumerate(split["O"])
    ]
    Path("m.json").write_text(json.dumps(document))
    assert_close(mo("--target onnx", *flags).run(*inputs), outputs)


IMAGE = {"Input": "x", "Filter": "x"}


@pytest.mark.parametrize(
    ("step", "words"),
    [
        (op("relu", X, Y, leak=0.5), "'leak'"),
        (op("conv2d", IMAGE, {"Output": "y"}, fuse_activation="relu"), "'fuse_activation'"),
        (op("conv2d", IMAGE | {"Bias": "x"}, {"Output": "y"}), "conv2d with Bias"),
        (op("conv2d", IMAGE, {"Output": "y"}, paddings=[1, 1, 1]), "do not fit 2 spatial axes"),
        (op("dropout", X, Y, dropout_prob=0.5, is_test=False), "training mode"),
        (op("pool2d", X, Y, pooling_type="max", ksize=[2, 2], adaptive=True), "adaptive maximum"),
        (op("bicubic_interp_v2", X, Y, interp_method="bicubic", out_h=1, out_w=3, align_corners=False), "size of 1"),
        (op("elementwise_add", {"X": "x", "Y": "x"}, Y, axis=7), "axis 7"),
        (op("matmul", {"X": "x", "Y": "x"}, Y, head_number=2), "head_number"),
        (op("layer_norm", X, {"Y": "unused", "Mean": "y"}), "output 1 of layer_norm"),
        # In PIR this name is an op with another meaning.
        (op("max", X, Y), "fluid.max"),
    ],
)
def test_refusals_name_the_node(mo, step, words):
    write([step], x=[2, 2, 4, 4])
    mo("-m m.pdmodel").assert_refused(words, f"/{step.type}")
