"""Layers that OpenVINO wrote rightly, with one attribute changed in the file so that it does not fit."""

from xml.etree import ElementTree

import numpy as np
import pytest

import mo
from tests.front.ir.nets import Net
from tests.front.ir.nets import layer as op

WINDOW = {"strides": [1, 1], "dilations": [1, 1], "pads_begin": [0, 0], "pads_end": [0, 0]}
POOL = {"kernel": [2, 2], "strides": [2, 2], "pads_begin": [0, 0], "pads_end": [0, 0]}
SIZES = np.int64([2, 3]), np.int64([40, 50])
LAYERS = {
    "convolution": lambda x: op("Convolution-1", x, np.ones((1, 4, 2, 2)), **WINDOW),
    "deformable": lambda x: op(
        "DeformableConvolution-8",
        x,
        np.ones((1, 2, 6, 6)),
        np.ones((1, 4, 1, 1)),
        bilinear_interpolation_pad=True,
        group=1,
        deformable_group=1,
        **WINDOW,
    ),
    "pool": lambda x: op("MaxPool-1", x, rounding_type="ceil", **POOL),
    "patches": lambda x: op("ExtractImagePatches-3", x, sizes=[2, 2], strides=[1, 1], rates=[1, 1], auto_pad="valid"),
    "groups": lambda x: op("GroupNormalization-12", x, np.ones(4), np.ones(4), num_groups=2, epsilon=0.1),
    "resize": lambda x: op("Interpolate-11", x, [3, 3], [2, 3], mode="linear", shape_calculation_mode="sizes"),
    "broadcast": lambda x: op("Broadcast-3", x, [2, 4, 6, 6], mode="numpy"),
    "priors": lambda x: op("PriorBox-8", *SIZES, min_size=[8.0], max_size=[9.0], offset=0.5, step=9.0),
    "dense priors": lambda x: op("PriorBox-8", *SIZES, fixed_size=[8.0], density=[2.0], offset=0.5, step=9.0),
    "clusters": lambda x: op("PriorBoxClustered-1", *SIZES, width=[8.0], height=[9.0], offset=0.5),
}


@pytest.mark.parametrize(
    ("name", "attribute", "value", "message"),
    [
        *(("convolution", attribute, "1,1,1", "do not fit") for attribute in WINDOW),
        ("pool", "strides", "3,6", "lies wholly beyond"),
        ("patches", "sizes", "2", "patches of the sizes"),
        ("groups", "num_groups", "3", "does not split into 3 groups"),
        ("groups", "num_groups", "0", "does not split into 0 groups"),
        ("resize", "mode", "area", "mode = 'area'"),
        ("resize", "antialias", "true", "shrinking with antialias"),
        ("broadcast", "mode", "explicit", "lacks its axes"),
        ("priors", "variance", "0.1,0.2", "1 or 4 variances"),
        ("priors", "min_size", "0", "positive sizes"),
        ("priors", "fixed_size", "4", "either min_size or fixed_size"),
        ("priors", "scale_all_sizes", "false", "takes min_size alone"),
        ("dense priors", "scale_all_sizes", "false", "takes min_size alone"),
        ("dense priors", "density", "2,2", "the densities"),
        ("dense priors", "density", "0.5", "the densities"),
        ("dense priors", "density", "65", "the densities"),
        ("clusters", "height", "9,9", "1 widths and 2 heights"),
    ],
)
def test_an_attribute_that_does_not_fit_is_refused(tmp_path, name, attribute, value, message):
    net = Net()
    node = LAYERS[name](net.x(1, 4, 6, 6))
    node.set_friendly_name("changed")
    tree = ElementTree.parse(path := net.save(tmp_path, node))
    tree.find(".//layer[@name='changed']/data").set(attribute, value)
    tree.write(path)
    with pytest.raises(mo.MoError, match=f"'changed'.*{message}"):
        mo.convert_model(path)


@pytest.mark.parametrize("sizes", [[0, 2], [2, -1]])
def test_adaptive_pooling_to_no_cells_is_refused(tmp_path, sizes):
    net = Net()
    path = net.save(tmp_path, op("AdaptiveAvgPool-8", net.x(1, 4, 6, 6), [2, 2]))
    path.with_suffix(".bin").write_bytes(np.int64(sizes).tobytes())
    with pytest.raises(mo.MoError, match="do not fit"):
        mo.convert_model(path)
