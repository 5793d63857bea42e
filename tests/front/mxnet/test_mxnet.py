"""The ways to name an MXNet model's parts."""

import json
import shutil
import struct

import numpy as np
import pytest

import mo
from tests.support import FIXTURES, assert_close, load_case, run

FOLDER = FIXTURES / "mxnet/gluon_resnet_narrow"
_, INPUTS, OUTPUTS = load_case(FOLDER)
RNG = np.random.default_rng(0)
X, W, MEAN = (RNG.normal(size=shape).astype(np.float32) for shape in ((2, 3), (4, 3), (4,)))
ARGS = {"fc_weight": W, "bn_gamma": MEAN, "bn_beta": MEAN * 0}
AUXS = {"bn_moving_mean": MEAN, "bn_moving_var": np.ones(4, np.float32)}
# BatchNorm's defaults fix gamma at 1 and have an epsilon of 0.001.
WANTED = [(X @ W.T - MEAN) / np.sqrt(1.001)]


class Symbol:
    """Has what mo uses of MXNet's class: FullyConnected, BatchNorm and a regression head with its label."""

    __module__ = "mxnet.symbol.symbol"

    def tojson(self):
        nodes = [{"op": "null", "name": name, "inputs": []} for name in ("data", *ARGS, *AUXS, "out_label")]
        for op, name, inputs, attributes in (
            ("FullyConnected", "fc", [0, 1], {"num_hidden": "4", "no_bias": "True"}),
            ("BatchNorm", "bn", [7, 2, 3, 4, 5], {}),
            ("LinearRegressionOutput", "out", [8, 6], {}),
        ):
            nodes.append({"op": op, "name": name, "inputs": [[at, 0, 0] for at in inputs], "attrs": attributes})
        return json.dumps({"nodes": nodes, "heads": [[9, 0, 0]]})


def write_arrays(path, arrays):
    """In the layout of MXNet 0.8: no magic on an array, and 32-bit sizes."""
    data = struct.pack("<3Q", 0x112, 0, len(arrays))
    data += b"".join(struct.pack(f"<{x.ndim + 4}I", x.ndim, *x.shape, 1, 0, 0) + x.tobytes() for x in arrays.values())
    data += struct.pack("<Q", len(arrays)) + b"".join(struct.pack("<Q", len(key)) + key.encode() for key in arrays)
    path.write_bytes(data)
    return path


def outputs(inputs, *model, **options):
    return run(mo.convert_model(*model, input_shape=list(inputs[0].shape), compress_to_fp16=False, **options), inputs)


def test_symbol_with_parameters_in_memory():
    assert_close(outputs([X], (Symbol(), ARGS, AUXS)), WANTED)


def test_missing_weight_is_named():
    with pytest.raises(mo.MoError, match="bn_moving_mean"):
        outputs([X], (Symbol(), ARGS))


def test_nd_files_override_the_pretrained_model(tmp_path):
    (symbol := tmp_path / "net.json").write_text(Symbol().tojson())
    base = write_arrays(tmp_path / "base-0001.params", {f"arg:{name}": x * 9 for name, x in ARGS.items()})
    write_arrays(tmp_path / "tuned_args.nd", {"fc_weight": W})
    write_arrays(tmp_path / "tuned_auxs.nd", AUXS)
    flags = {"input_symbol": symbol, "pretrained_model_name": base, "nd_prefix_name": str(tmp_path / "tuned")}
    assert_close(outputs([X], **flags), WANTED)


def test_symbol_as_saved_on_windows_finds_its_weights(tmp_path):
    shutil.copy(FOLDER / "m-0000.params", tmp_path / "ré seau-0012.params")
    text = (FOLDER / "m-symbol.json").read_text()
    (symbol := tmp_path / "ré seau-symbol.json").write_text(text, encoding="utf-8-sig", newline="\r\n")
    assert_close(outputs(INPUTS, symbol), OUTPUTS, 1e-4)


def test_weights_without_a_symbol(tmp_path):
    with pytest.raises(mo.MoError, match="--input_symbol"):
        outputs(INPUTS, shutil.copy(FOLDER / "m-0000.params", tmp_path))


def test_cut_short_weights_are_named(tmp_path):
    (path := tmp_path / "half.params").write_bytes((FOLDER / "m-0000.params").read_bytes()[:999])
    with pytest.raises(mo.MoError, match=r"half\.params.*cut short"):
        outputs(INPUTS, path, input_symbol=FOLDER / "m-symbol.json")


def convert_steps(tmp_path, *steps, **options):
    """A step is (op, the positions of its inputs, attributes). The input is at 0, and the last step the output."""
    nodes = [{"op": "null", "name": "data", "inputs": []}]
    for op, inputs, attributes in steps:
        edges = [[at, 0, 0] for at in inputs]
        nodes.append({"op": op, "name": f"step{len(nodes)}", "inputs": edges, "attrs": attributes})
    (tmp_path / "m-symbol.json").write_text(json.dumps({"nodes": nodes, "heads": [[len(steps), 0, 0]]}))
    return mo.convert_model(write_arrays(tmp_path / "m-0000.params", ARGS), compress_to_fp16=False, **options)


JOINED = ("_ones", [], {"shape": "(0, 2)"}), ("Concat", [0, 1], {})


@pytest.mark.parametrize("target", ["ir", "onnx"])
def test_an_inferred_size_follows_a_dynamic_batch(tmp_path, target):
    model = convert_steps(tmp_path, *JOINED, input_shape=[-1, 3], target=target)
    for x in (X, W):
        assert_close(run(model, [x]), [np.hstack([x, np.ones((len(x), 2))])])


def test_a_fill_with_an_open_size_can_be_fed(tmp_path):
    model = convert_steps(tmp_path, *JOINED, input="data[2,3],step1[2,2]")
    assert_close(run(model, [X, W[:2, :2]]), [np.hstack([X, W[:2, :2]])])


@pytest.mark.parametrize(
    ("shape", "reader"),
    [
        ("(0, 3)", ("Concat", [0, 1], {"dim": "0"})),
        ("(0, 3)", ("broadcast_add", [0, 1], {})),
        ("()", ("Concat", [0, 1], {})),
        ("(-2, 3)", ("elemwise_add", [0, 1], {})),
        ("(0, 4)", ("Reshape", [1], {"shape": "(2, 3)"})),
        (f"(0, {2**62}, 4)", ("elemwise_add", [0, 1], {})),
    ],
)
def test_a_size_that_mxnet_cannot_infer_either_is_refused(tmp_path, shape, reader):
    with pytest.raises(mo.MoError, match="step1"):
        convert_steps(
            tmp_path, ("_zeros", [], {"shape": shape}), reader, ("broadcast_add", [0, 2], {}), input_shape=[2, 3]
        )


@pytest.mark.parametrize("shape", ["(0, 3)", "(2, 3)"])
@pytest.mark.parametrize("value", ["nan", "inf", "3e9"])
def test_a_fill_that_its_integers_cannot_hold_is_refused(tmp_path, shape, value):
    fill = ("_full", [], {"shape": shape, "value": value, "dtype": "int32"})
    with pytest.raises(mo.MoError, match=r"step1.*does not fit int32"):
        convert_steps(tmp_path, fill, ("Cast", [1], {"dtype": "float32"}), ("Concat", [0, 2], {}), input_shape=[2, 3])
