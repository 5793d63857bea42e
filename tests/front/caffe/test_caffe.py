"""Caffe's files and flags, and the fork layers that no installable framework runs, against their formulas."""

import numpy as np
import pytest

import mo
from mo.wire import encode_field, encode_varint
from tests.support import FIXTURES, assert_close, load_case, run

RNG = np.random.default_rng(0)
X = RNG.normal(size=(1, 4, 3, 4)).astype(np.float32) * 4
A, B, C, D = RNG.uniform(0.5, 2, (4, 1, 4, 1, 1))


def blob(array):
    shape = encode_field(1, b"".join(map(encode_varint, array.shape)))
    return encode_field(7, shape) + encode_field(5, array.astype("<f4").tobytes())


def declared(**inputs):
    shapes = {name: " ".join(f"dim: {size}" for size in x.shape) for name, x in inputs.items()}
    return "".join(f'input: "{name}" input_shape {{ {shape} }}\n' for name, shape in shapes.items())


def layer(kind, more="", bottoms="x", name="y"):
    ends = " ".join(f'bottom: "{bottom}"' for bottom in bottoms.split())
    return f'layer {{ name: "{name}" type: "{kind}" {ends} top: "{name}" {more} }}\n'


@pytest.fixture
def convert(tmp_path):
    """The blobs are those of the layer y."""

    def convert(text, *blobs, **options):
        stored = encode_field(1, b"y") + b"".join(encode_field(7, blob(item)) for item in blobs)
        (tmp_path / "m.caffemodel").write_bytes(encode_field(100, stored))
        (tmp_path / "m.prototxt").write_text(text)
        return mo.convert_model(tmp_path / "m.caffemodel", compress_to_fp16=False, **options)

    return convert


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


FORMULAS = {
    "swish": (layer("Swish", "swish_param { beta: 0.5 }"), [], X * sigmoid(X / 2)),
    "clip": (layer("Clip", "clip_param { min: -1 max: 2 }"), [], X.clip(-1, 2)),
    "stochastic": (
        layer("AbsVal", name="a") + layer("Pooling", "pooling_param { pool: STOCHASTIC kernel_h: 3 kernel_w: 4 }", "a"),
        [],
        (X * X).sum((2, 3), keepdims=True) / abs(X).sum((2, 3), keepdims=True),
    ),
    "shrunk": (layer("Interp", "interp_param { shrink_factor: 2 pad_end: 0 }"), [], X[..., ::2, ::3]),
    "resample": (
        layer("Resample", "resample_param { height: 3 width: 2 antialias: false }"),
        [],
        (X[..., ::2] + X[..., 1::2]) / 2,
    ),
    "relu6": (layer("ReLU6"), [], X.clip(0, 6)),
    "bn": (layer("BN"), [A, B, C, D], (X - C) / np.sqrt(D + 1e-5) * A + B),
    "segnet_bn": (layer("BN", "bn_param { bn_mode: INFERENCE }"), [A, B], X * A + B),
    "depthwise": (
        layer("ConvolutionDepthwise", "convolution_param { num_output: 4 kernel_size: 1 }"),
        [A.reshape(4, 1, 1, 1), B.ravel()],
        X * A + B,
    ),
    "upsample": (layer("Upsample", "upsample_param { scale: 3 }"), [], X.repeat(3, 2).repeat(3, 3)),
    "unpooling": (
        'layer { name: "p" type: "Pooling" bottom: "x" top: "p" top: "mask" pooling_param { kernel_h: 3 kernel_w: 4 } }'
        + layer("Upsample", "upsample_param { upsample_h: 3 upsample_w: 4 }", "p mask"),
        [],
        X * (X.max((2, 3), keepdims=True) == X),
    ),
    "axpy": (
        layer("Pooling", "pooling_param { global_pooling: true }", name="s") + layer("Axpy", bottoms="s x x"),
        [],
        X.max((2, 3), keepdims=True) * X + X,
    ),
    "augmentation": (
        layer("DataAugmentation", "augmentation_param { recompute_mean: 1000 mean_per_pixel: false }"),
        [np.ones(1), X, A],
        X - A,
    ),
    "region": (
        layer("RegionYolo", "region_yolo_param { coords: 2 classes: 1 num: 3 do_softmax: false mask: 1 }"),
        [],
        sigmoid(X),
    ),
}


@pytest.mark.parametrize("name", FORMULAS)
def test_fork_layer(convert, name):
    text, blobs, wanted = FORMULAS[name]
    assert_close(run(convert(declared(x=X) + text, *blobs), [X]), [wanted])


@pytest.mark.parametrize(
    ("text", "blobs", "wanted"),
    [
        (layer("BN", "bn_param { bn_mode: INFERENCE }"), [A, B], X[..., :1, :1] * A + B),
        (layer("ShuffleChannel", "shuffle_channel_param { group: 2 }"), [], X[:, [0, 2, 1, 3], :1, :1]),
    ],
)
def test_old_fork_layers_give_four_axes(convert, text, blobs, wanted):
    rows = X[..., 0, 0]
    assert_close(run(convert(declared(x=rows) + text, *blobs), [rows]), [wanted])


@pytest.mark.parametrize(("block", "start", "warns"), [("", 0, True), ("crop_param { offset: 1 }", 1, False)])
def test_a_crop_without_parameters_gets_a_warning(convert, block, start, warns):
    like = X[..., :2, :2]
    model = convert(declared(x=X, like=like) + layer("Crop", block, "x like"))
    assert any("'y'" in text and "crop_param" in text for text in model.warnings) == warns
    assert_close(run(model, [X, like]), [X[..., start : start + 2, start : start + 2]])


def wired(name, kind, bottoms, tops, more=""):
    ends = [f'{side}: "{blob}"' for side, blobs in (("bottom", bottoms), ("top", tops)) for blob in blobs.split()]
    return f'layer {{ name: "{name}" type: "{kind}" {" ".join(ends)} {more} }}\n'


RECTIFIED = np.maximum(np.tanh(X), 0)
FORKED = declared(x=X) + wired("tanh", "TanH", "x", "t") + wired("fork", "Split", "t", "a b c")
FORKED += wired("relu", "ReLU", "a", "a")


@pytest.mark.parametrize(("order", "wanted"), [("order: 0 order: 1", np.maximum(X, 0)), ("order: 1", X)])
def test_a_permute_shares_memory_only_if_it_keeps_the_order(convert, order, wanted):
    text = layer("Permute", f"permute_param {{ {order} }}", name="p") + wired("relu", "ReLU", "p", "p") + layer("Power")
    assert_close(run(convert(declared(x=X) + text, output="y"), [X]), [wanted])


def test_overwritten_outputs_keep_their_names_and_order(convert):
    model = convert(FORKED + layer("Exp", bottoms="x"))
    assert [item.name for item in model.outputs] == ["b", "c", "a", "y"]
    assert_close(run(model, [X]), [RECTIFIED] * 3 + [np.exp(X)])


@pytest.mark.parametrize(("output", "wanted"), [("b", RECTIFIED), ("t", RECTIFIED), ("tanh", np.tanh(X))])
def test_a_blob_in_the_output_flag_is_its_last_value(convert, output, wanted):
    model = convert(FORKED + layer("Eltwise", bottoms="a b c"), output=output)
    assert_close(run(model, [X]), [wanted])


def test_a_layer_in_the_output_flag_is_its_own_result(convert):
    text = layer("TanH", name="t") + layer("Flatten", bottoms="t") + wired("relu", "ReLU", "y", "y")
    model = convert(declared(x=X) + text, output="t")
    assert "--output t/overwritten" in model.warnings[0]
    assert_close(run(model, [X]), [np.tanh(X)])
    assert_close(run(convert(declared(x=X) + text, output="t/overwritten"), [X]), [RECTIFIED])


def test_the_input_flag_cuts_at_a_blob_that_is_overwritten_later(convert):
    assert_close(run(convert(FORKED, input="t", output="b"), [X]), [np.maximum(X, 0)])


def test_what_a_loss_reads_stays_the_output_if_it_shares_memory(convert):
    text = layer("TanH", name="t") + layer("Flatten", bottoms="t") + wired("relu", "ReLU", "y", "y")
    model = convert(declared(x=X) + text + layer("EuclideanLoss", bottoms="y x", name="loss"))
    assert_close(run(model, [X]), [RECTIFIED.reshape(1, -1)])


def test_a_blob_that_was_read_before_is_not_written_in_place(convert):
    text = layer("TanH", name="t") + layer("Flatten", bottoms="t") + wired("relu", "ReLU", "t", "t")
    assert_close(run(convert(declared(x=X) + text), [X]), [np.tanh(X).reshape(1, -1), RECTIFIED])


def test_filter(convert):
    x, chosen = X.reshape(4, 12), np.float32([1, 0, 0, 2])
    assert_close(
        run(convert(declared(x=x, chosen=chosen) + layer("Filter", bottoms="x chosen")), [x, chosen]), [x[::3]]
    )


def test_position_sensitive_pooling(convert):
    regions = np.float32([[0, 0, 0, 3, 1]])
    text = layer("PSROIPooling", "psroi_pooling_param { spatial_scale: 1 output_dim: 1 group_size: 2 }", "x r")
    wanted = [[X[0, 2 * row + column, row, 2 * column :][:2].mean() for column in (0, 1)] for row in (0, 1)]
    assert_close(run(convert(declared(x=X, r=regions) + text), [X, regions]), [[[wanted]]])


def proposal(convert, text):
    inputs = {"x": sigmoid(X), "deltas": np.tile(X, (1, 2, 1, 1)) / 20, "info": np.float32([[48, 64, 1]])}
    python = f"""python_param {{ module: "rpn.proposal_layer" layer: "ProposalLayer" param_str: "{text}" }}"""
    model = convert(declared(**inputs) + layer("Python", python, "x deltas info"))
    return model, run(model, list(inputs.values()))[0][:3]


def proposals(scores, deltas, *, drops_small):
    """One anchor of 16 pixels for each cell, in an image of 48 x 64, where no box overlaps another by much."""
    centres = np.indices(scores.shape)[::-1] * 16 + 8
    halves = 8 * np.exp(deltas[2:])
    boxes = np.concatenate([centres - halves, centres + halves]).reshape(4, -1).T.clip(0, [63, 47, 63, 47])
    is_large = (boxes[:, 2:] - boxes[:, :2] + 1 >= 12).all(1)
    scores = scores.ravel() * is_large
    order = [at for at in np.argsort(-scores) if is_large[at] or not drops_small]
    return np.insert(boxes[order], 0, 0, 1), scores[order, None]


def run_proposal(convert, kind, block, scores, target):
    deltas = np.zeros((len(scores), 4, 3, 4), np.float32)
    deltas[:, 2, 0, :3], deltas[:, 3, 2, 1] = -1, -2
    inputs = {"x": np.stack([scores * 0, scores], 1), "deltas": deltas, "info": np.float32([[48, 64, 2]])}
    text = declared(**inputs) + layer(kind, f'top: "scores" {block}', "x deltas info")
    return run(convert(text, target=target), list(inputs.values())), deltas[0]


@pytest.mark.parametrize("target", ["ir", "onnx"])
@pytest.mark.parametrize("rows", [5, 8, 10, 20])
@pytest.mark.parametrize("lowest", [0.1, 0, -3])
def test_the_python_proposal_layer_drops_small_boxes(convert, target, rows, lowest):
    scores = np.float32([np.roll(np.arange(12) / 3, shift).reshape(3, 4) + lowest for shift in (5, 7)])
    settings = f"ratios: [1], scales: [1], min_size: 6, post_nms_topn: {rows}"
    block = f'python_param {{ layer: "ProposalLayer" param_str: "{settings}" }}'
    got, deltas = run_proposal(convert, "Python", block, scores, target)
    for image in (0, 1):
        regions, best = (x[:rows] for x in proposals(scores[image], deltas, drops_small=True))
        regions[:, 0] = image
        padding = np.zeros((rows - len(regions), 5))
        padding[:1, 0] = -1
        wanted = [np.vstack([regions, padding]), np.vstack([best, padding[:, 1:2]])]
        assert_close([x[image * rows :][:rows] for x in got], wanted)


@pytest.mark.parametrize("target", ["ir", "onnx"])
def test_the_compiled_proposal_layer_keeps_small_boxes_with_no_score(convert, target):
    scores = np.float32(np.arange(1, 13).reshape(1, 3, 4) / 13)
    block = "proposal_param { ratio: 1 scale: 1 min_size: 6 post_nms_topn: 12 }"
    (regions, best), deltas = run_proposal(convert, "Proposal", block, scores, target)
    wanted_regions, wanted_best = proposals(scores[0], deltas, drops_small=False)
    assert_close([np.sort(regions, 0), best], [np.sort(wanted_regions, 0), wanted_best])


def test_another_python_layer_is_refused(convert):
    with pytest.raises(mo.MoError, match=r"Python \(1\): y"):
        convert(declared(x=X) + layer("Python", 'python_param { layer: "AnchorTargetLayer" }'))


def test_plural_proposal_parameters_win(convert):
    model, both = proposal(convert, "'ratio': [1, 3], 'ratios': [0.5, 2], 'scales': !!python/tuple [2]")
    assert "'ratios' is used" in model.warnings[0]
    assert_close([both], [proposal(convert, "{ratio: (0.5, 2), scale: 2}")[1]])


def test_param_str_is_not_evaluated(convert):
    with pytest.raises(mo.MoError, match="only names with numbers"):
        proposal(convert, "'feat_stride': len('four')")


@pytest.mark.parametrize(("offsets", "row", "column"), [(None, 1, 2), ("(2,0)", 2, 0)])
def test_mean_file(convert, tmp_path, offsets, row, column):
    mean = RNG.normal(size=(1, 4, 5, 8))
    (path := tmp_path / "mean.binaryproto").write_bytes(blob(mean))
    model = convert(declared(x=X) + layer("AbsVal"), mean_file=path, mean_file_offsets=offsets)
    assert_close(run(model, [X]), [abs(X - mean[..., row : row + 3, column : column + 4])])


def test_training_prototxt(convert):
    text = 'layer { name: "feed" type: "Data" top: "x" top: "label" include { phase: TRAIN } }'
    text += layer("InnerProduct", "inner_product_param { num_output: 2 bias_term: false }")
    w = RNG.normal(size=(2, X.size))
    model = convert(text + layer("SoftmaxWithLoss", bottoms="y label", name="loss"), w, input_shape=list(X.shape))
    assert [item.name for item in (*model.inputs, *model.outputs)] == ["x", "y"]
    assert_close(run(model, [X]), [X.reshape(1, -1) @ w.T])


def test_prototxt_as_saved_on_windows(tmp_path):
    folder = FIXTURES / "caffe/v1_layers"
    _, inputs, outputs = load_case(folder)
    text = "# réseau\n" + (folder / "deploy.prototxt").read_text()
    (path := tmp_path / "Deploy Net.PROTOTXT").write_text(text, encoding="utf-8-sig", newline="\r\n")
    model = mo.convert_model(folder / "model.caffemodel", input_proto=path, compress_to_fp16=False)
    assert_close(run(model, inputs), outputs, 1e-4)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (layer("Mystery"), r"Mystery \(1\): y"),
        (layer("ReLU", "relu_param { ceiling: 6 }"), "'y'.*'ceiling'"),
        (layer("Convolution", "convolution_param { num_output: 2 kernel_size: 1 }"), "no weights"),
        (layer("ReLU", bottoms="gone"), "'gone'"),
        (FORKED.removeprefix(declared(x=X)) + wired("again", "Exp", "x", "a"), "'t' was changed"),
        ("layer {", r"m\.prototxt"),
    ],
)
def test_refusals(convert, text, message):
    with pytest.raises(mo.MoError, match=message):
        convert(declared(x=X) + text)
