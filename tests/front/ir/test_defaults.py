"""Older converters leave out attributes. Each must then have the default of OpenVINO's operation specification."""

from xml.etree import ElementTree

import numpy as np
import pytest

import mo
from tests.front.ir.nets import Net
from tests.front.ir.nets import layer as op
from tests.support import assert_close, run, run_openvino

POOL = {"kernel": [3, 2], "strides": [2, 2], "pads_begin": [0, 0], "pads_end": [0, 0]}
WINDOW = {"strides": [1, 1], "dilations": [1, 1], "pads_begin": [0, 0], "pads_end": [0, 0], "auto_pad": "explicit"}


def layers(n):
    """Each is a type, its inputs, the defaults, and other attributes."""
    x, square, whole = n.x(1, 4, 6, 7), n.x(3, 3), n.given(np.int32([-7, 5, 5, -9]))
    yield "Divide-1", [whole, np.int32(2)], {"m_pythondiv": True}, {}
    yield "IsInf-10", [n.given([np.inf, -np.inf])], {"detect_negative": True, "detect_positive": True}, {}
    yield "Round-5", [n.given([0.5, 2.5])], {"mode": "half_to_even"}, {}
    yield "Softmax-8", [x], {"axis": 1}, {}
    yield "LogSoftmax-5", [x], {"axis": 1}, {}
    yield "MatMul-1", [square, n.x(3, 3)], {"transpose_a": False, "transpose_b": False}, {}
    yield "ScaledDotProductAttention-13", [x, x, x], {"causal": False}, {}
    yield "Convolution-1", [x, n.random(2, 4, 2, 2)], WINDOW, {}
    yield "ConvolutionBackpropData-1", [x, n.random(4, 2, 2, 2)], WINDOW, {}
    yield "MaxPool-8", [x], {"rounding_type": "floor", "axis": 0, "dilations": [1, 1]}, POOL
    yield "AvgPool-1", [x], {"rounding_type": "floor"}, POOL | {"exclude-pad": True}
    yield "ReduceSum-1", [x, [1]], {"keep_dims": False}, {}
    yield "ReduceL1-4", [x, [1]], {"keep_dims": False}, {}
    yield "CumSum-3", [x, 1], {"exclusive": False, "reverse": False}, {}
    yield "MVN-2", [x], {"across_channels": False, "normalize_variance": True}, {"eps": 0.5}
    yield "ReverseSequence-1", [square, [3, 1, 2]], {"batch_axis": 0, "seq_axis": 1}, {}
    yield "DepthToSpace-1", [x], {"block_size": 1}, {"mode": "blocks_first"}
    yield "ShuffleChannels-3", [x], {"axis": 1}, {"group": 2}
    yield "ShuffleChannels-3", [x], {"group": 1}, {"axis": 2}
    yield "Gather-8", [square, [[0], [2], [1]], 1], {"batch_dims": 0}, {}
    yield "GatherND-8", [square, [[0], [2], [1]]], {"batch_dims": 0}, {}
    yield "ScatterElementsUpdate-12", [whole, [0], np.int32([3]), 0], {"use_init_val": True}, {"reduction": "sum"}
    yield "Bucketize-3", [whole, np.int32([0, 5])], {"with_right_bound": True}, {"output_type": "i64"}
    yield "SearchSorted-15", [np.int32([0, 5]), whole], {"right_mode": False}, {}
    yield "Unique-10", [whole], {"sorted": True}, {}
    yield "GridSample-9", [x, n.x(1, 2, 2, 2)], {"align_corners": False, "mode": "bilinear"}, {}
    cubic = {"mode": "cubic", "shape_calculation_mode": "sizes"}
    yield "Interpolate-11", [x, [9, 5], [2, 3]], {"cube_coeff": -0.75}, cubic
    yield "Interpolate-11", [x, [3, 3], [2, 3]], {"antialias": False}, cubic | {"mode": "linear"}
    yield "Interpolate-1", [x, [9, 5]], {"align_corners": True}, {"mode": "linear", "axes": [2, 3]}
    cell = [square, n.x(3, 4), n.random(12, 3), n.random(12, 4), n.random(12)]
    yield "GRUCell-3", cell, {"clip": 0.0, "linear_before_reset": False}, {"hidden_size": 4}
    steps = [n.x(1, 2, 3), n.x(1, 1, 4), [2], *(weights[None] for weights in cell[2:])]
    forward = {"hidden_size": 4, "direction": "forward", "activations": ["sigmoid", "tanh"]}
    yield "GRUSequence-5", steps, {"clip": 0.0, "linear_before_reset": False}, forward
    sizes = [n.given([2, 3]), n.given([40, 50])]
    ssd = {"flip": False, "clip": False, "step": 0.0, "scale_all_sizes": True, "min_max_aspect_ratios_order": True}
    shapes = {"min_size": [30.0], "max_size": [40.0], "aspect_ratio": [2.0], "offset": 0.5}
    yield "PriorBox-8", sizes, ssd | {"variance": [0.1]}, shapes
    clusters = {"clip": True, "step": 0.0, "step_w": 0.0, "step_h": 0.0, "variance": [0.1]}
    yield "PriorBoxClustered-1", sizes, clusters, {"width": [30.0], "height": [20.0], "offset": 0.5}
    corners, scores = n.given(n.rng.uniform(0, 1, (1, 9, 4))), n.given(n.rng.uniform(0, 1, (1, 2, 9)))
    yield "NonMaxSuppression-9", [corners, scores, 4, 0.1, 0.0], {"sort_result_descending": True}, {}
    yolo = {"coords": 4, "classes": 2, "num": 2, "axis": 1, "end_axis": 3}
    yield "RegionYolo-1", [n.x(1, 14, 2, 3)], {"do_softmax": True}, yolo
    low = n.rng.uniform(-0.1, 0.7, (9, 2))
    priors = np.float32([[np.hstack([low, low + 0.45]).ravel(), [0.1] * 36]])
    detection = {"confidence_threshold": 0.0, "background_label_id": 0, "top_k": -1, "share_location": True}
    detection |= {"variance_encoded_in_target": False, "clip_before_nms": False, "clip_after_nms": False}
    required = {"nms_threshold": 0.3, "keep_top_k": [6], "normalized": True}
    yield "DetectionOutput-8", [n.x(1, 36), n.given(n.rng.uniform(0, 1, (1, 27))), priors], detection, required


@pytest.mark.parametrize("is_linear", [False, True])
def test_a_cell_without_a_bias_has_zeros(is_linear, tmp_path):
    net = Net()
    operands = net.x(3, 3), net.x(3, 4), net.random(12, 3), net.random(12, 4), np.zeros(12 + 4 * is_linear)
    path = net.save(tmp_path, op("GRUCell-3", *operands, hidden_size=4, linear_before_reset=is_linear))
    want = run_openvino(path, net.feed)
    tree = ElementTree.parse(path)
    cell, edges = tree.find(".//layer[@type='GRUCell']"), tree.find("edges")
    cell.find("input").remove(cell.find("input/port[@id='4']"))
    edges.remove(edges.find(f"edge[@to-layer='{cell.get('id')}'][@to-port='4']"))
    tree.write(path)
    assert_close(run(mo.convert_model(path, compress_to_fp16=False), net.feed), want)


@pytest.mark.parametrize("target", ["ir", "onnx"])
def test_attributes_that_are_left_out(target, tmp_path):
    net, nodes, omitted = Net(), [], {}
    for at, (kind, inputs, defaults, others) in enumerate(layers(net)):
        nodes.append(op(kind, *inputs, **defaults, **others))
        nodes[-1].set_friendly_name(f"layer{at}")
        omitted[f"layer{at}"] = defaults
    path = net.save(tmp_path, *nodes)
    want = run_openvino(path, net.feed)
    tree = ElementTree.parse(path)
    for layer in tree.iter("layer"):
        for name in omitted.pop(layer.get("name"), ()):
            del layer.find("data").attrib[name]
    assert not omitted
    tree.write(path)
    assert_close(run(mo.convert_model(path, target=target, compress_to_fp16=False), net.feed), want, 1e-4)
