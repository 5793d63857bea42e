"""Names, sizes and flags on stored programs, and nodes that the exporter seldom writes."""

from pathlib import Path

import numpy as np
import pytest

from mo import UnsupportedError, convert_model
from tests.command import noise
from tests.front.pytorch.programs import FOLDER, MODEL, edited, flag, node, program, size, tensor
from tests.support import assert_close, load_case, run

# A convolution, a ReLU in place, a mean and a linear layer, exported with a dynamic batch of 2.
SMALL = FOLDER / "small/model.pt2"
_, (IMAGE,), (SCORES,) = load_case(SMALL.parent)
ATEN = "torch.ops.aten"
COMPLEX64 = 10


def test_outputs_have_their_key_and_layers_their_module_s_path():
    model = convert_model(SMALL).to_openvino()
    assert model.output().get_names() == {"linear", "scores"}
    layers = {op.get_type_name(): op.get_friendly_name() for op in model.get_ops()}
    assert layers["Convolution"].startswith("stem.0/conv2d")
    assert layers["Relu"] == "stem.1/relu_"


@pytest.mark.parametrize(("low", "high", "axis"), [(2, None, "?"), (2, 8, "..8"), (4, 8, "4..8")])
def test_a_range_is_kept_but_for_the_exporter_s_minimum_of_two(low, high, axis):
    def bound(model):
        model["range_constraints"] = {name: {"min_val": low, "max_val": high} for name in model["range_constraints"]}

    assert str(convert_model(edited("small", MODEL, bound)).to_openvino().input().partial_shape[0]) == axis


@pytest.mark.parametrize("cut", ["relu_", "stem.1/relu_"])
def test_the_two_sides_of_a_cut_make_the_whole(cut):
    (features,) = run(convert_model(SMALL, output=cut), [IMAGE])
    back = convert_model(SMALL, input=[("mean", features.shape)])
    assert_close(run(back, [features]), [SCORES])


def test_preprocessing():
    model = convert_model(SMALL, mean_values=[1, 2, 3], scale=4, layout="nchw->nhwc")
    assert_close(run(model, [IMAGE.transpose(0, 2, 3, 1) * 4 + np.float32([1, 2, 3])]), [SCORES])


def test_recorded_data_verifies_without_pytorch(mo):
    np.savez("data.npz", inputs_0=IMAGE, linear=SCORES)
    assert mo("--verify --verify_data data.npz --report -m", SMALL).status == 0
    assert "aten.conv2d" in next(Path().glob("*.html")).read_text(encoding="utf-8")


def test_new_sizes_for_a_program_of_fixed_sizes_give_a_warning():
    (warning,) = convert_model(FOLDER / "storages/model.pt2", input_shape=[3, 4]).warnings[1:]
    assert "dynamic_shapes" in warning


def test_a_file_takes_no_example_input(mo):
    mo("--example_input x -m", SMALL).assert_refused("--input_shape")


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"target": f"{ATEN}.linalg_eig.default"}, "aten.linalg_eig"),
        ({"inputs": node("", None, self=tensor("conv2d"), slope=2)["inputs"]}, "'slope'"),
    ],
)
def test_an_unknown_op_or_argument_is_refused(mo, change, words):
    archive = edited("small", MODEL, lambda model: model["graph_module"]["graph"]["nodes"][1].update(change))
    Path("m.pt2").write_bytes(archive)
    mo("-m m.pt2").assert_refused("stem.1/relu_", words)


def test_questions_about_a_tensor_s_layout():
    turned = tensor("turned")
    nodes = [
        node(f"{ATEN}.t.default", turned, self=tensor("x")),
        node(f"{ATEN}.sym_numel.default", size("count"), self=turned),
        node(f"{ATEN}.sym_stride.int", size("stride"), self=turned, dim=1),
        node(f"{ATEN}.sym_storage_offset.default", size("offset"), self=turned),
        node(f"{ATEN}.sym_is_contiguous.default", flag("is_dense"), self=turned),
        node("torch.sym_not", flag("has_gaps"), a=flag("is_dense")),
        node("_operator.pos", size("same"), a=size("count")),
        node("torch.sym_int", size("whole"), a={"as_float": -2.5}),
    ]
    archive = program(nodes, [item["outputs"][0] for item in nodes[1:]], x=((2, 3), (3, 1)), turned=((3, 2), (1, 3)))
    assert run(convert_model(archive), [noise(2, 3)]) == [6, 3, 0, False, True, 6, -2]


def test_a_write_through_a_view_that_cannot_be_followed_is_refused():
    nodes = [
        node(f"{ATEN}.neg.default", tensor("base"), self=tensor("x")),
        node(f"{ATEN}.meshgrid.default", tensor("view"), tensors={"as_tensors": [{"name": "base"}]}),
        node(f"{ATEN}.relu_.default", tensor("written"), self=tensor("view")),
    ]
    archive = program(nodes, [tensor("base")], **dict.fromkeys(["x", "base", "view", "written"], ((3,), (1,))))
    with pytest.raises(UnsupportedError, match="may share memory"):
        convert_model(archive)


def test_an_unused_custom_op_is_refused_since_it_may_write():
    nodes = [node("torch.ops.own.scale.default", tensor("unused"), self=tensor("x"))]
    with pytest.raises(UnsupportedError, match=r"own\.scale may write"):
        convert_model(program(nodes, [tensor("x")], x=((3,), (1,)), unused=((3,), (1,))))


def test_a_diagonal_is_embedded_in_the_last_two_axes():
    nodes = [node(f"{ATEN}.diag_embed.default", tensor("y"), self=tensor("x"))]
    model = convert_model(program(nodes, [tensor("y")], x=((2, 3), (3, 1)), y=((2, 3, 3), (9, 3, 1))))
    assert_close(run(model, [x := noise(2, 3)]), [np.stack([np.diag(row) for row in x])])


def test_a_real_tensor_is_multiplied_by_a_complex_number():
    nodes = [
        node(f"{ATEN}.mul.Tensor", tensor("z"), self=tensor("x"), other={"as_complex": {"real": 2.0, "imag": -3.0}}),
        node(f"{ATEN}.view_as_real.default", tensor("y"), self=tensor("z")),
    ]
    model = convert_model(program(nodes, [tensor("y")], x=((3,), (1,)), z=((3,), (1,), COMPLEX64), y=((3, 2), (2, 1))))
    assert_close(run(model, [x := noise(3)]), [np.stack([2 * x, -3 * x], 1)])


def test_a_write_into_an_input_gives_a_warning():
    nodes = [node(f"{ATEN}.relu_.default", tensor("y"), self=tensor("x"))]
    model = convert_model(program(nodes, [tensor("y")], x=((3,), (1,)), y=((3,), (1,))))
    assert "writes into its input 'x'" in model.warnings[0]
    assert_close(run(model, [np.float32([-1, 0, 2])]), [[0, 0, 2]])
