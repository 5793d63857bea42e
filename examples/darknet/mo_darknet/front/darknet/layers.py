"""The extractors. Each signature lists the keys that it honours, and mo refuses any other."""

from typing import Literal

import numpy as np

from mo.plugin import (
    Builder,
    Floats,
    Ints,
    ModelError,
    Port,
    SourceNode,
    UnsupportedError,
    boxes,
    extractor,
    lowerings,
    ops,
)

Activation = Literal["linear", "leaky", "relu", "relu6", "mish", "swish", "logistic", "tanh"]
_FUNCTIONS = {"relu": ops.Relu, "mish": ops.Mish, "swish": ops.Swish, "logistic": ops.Sigmoid, "tanh": ops.Tanh}
# The reader has taken these for the shapes of the weights.
_SIZES = ["filters", "size", "output"]
# These steer training, and the suppression that an application does.
_OF_TRAINING = """
num jitter ignore_thresh truth_thresh random max thresh iou_thresh cls_normalizer obj_normalizer iou_normalizer
delta_normalizer iou_loss nms_kind beta_nms max_delta resize label_smooth_eps focal_loss objectness_smooth
counters_per_class iou_thresh_kind show_details uc_normalizer
""".split()


def _activated(b: Builder, x: Port, activation: Activation) -> Port:
    if activation in _FUNCTIONS:
        return b.apply(_FUNCTIONS[activation](), x)
    if activation == "leaky":
        return lowerings.leaky_relu(b, x, 0.1)
    return b.clamp(x, 0, 6) if activation == "relu6" else x


def _finished(b: Builder, x: Port, bias: Port, statistics: tuple[Port, ...], activation: Activation) -> Port:
    if not statistics:
        return _activated(b, b.add_bias(x, bias), activation)
    scale, mean, variance = statistics
    return _activated(b, b.apply(ops.BatchNorm(epsilon=1e-6), x, scale, bias, mean, variance), activation)


@extractor("darknet", "convolutional", ignore=_SIZES)
def convolutional(
    b: Builder,
    node: SourceNode,
    x: Port,
    kernel: Port,
    bias: Port,
    *statistics: Port,
    padding: int,
    dilation: int,
    stride: int = 1,
    groups: int = 1,
    activation: Activation = "logistic",
) -> Port:
    pads = [padding] * 2
    y = b.convolution(
        x, kernel, groups=groups, strides=[stride] * 2, dilations=[dilation] * 2, pads_begin=pads, pads_end=pads
    )
    return _finished(b, y, bias, statistics, activation)


@extractor("darknet", "connected", ignore=_SIZES)
def connected(
    b: Builder,
    node: SourceNode,
    x: Port,
    kernel: Port,
    bias: Port,
    *statistics: Port,
    activation: Activation = "logistic",
) -> Port:
    y = b.matmul(b.reshape(x, [0, -1], special_zero=True), kernel, transpose_b=True)
    return b.unsqueeze(_finished(b, y, bias, statistics, activation), [2, 3])


@extractor("darknet", "maxpool")
def maxpool(b: Builder, node: SourceNode, x: Port, *, size: int, padding: int, stride: int = 1) -> Port:
    before, after = [padding // 2] * 2, [padding - padding // 2] * 2
    return b.max_pool(x, [size] * 2, strides=[stride] * 2, pads_begin=before, pads_end=after)


@extractor("darknet", "avgpool")
def avgpool(b: Builder, node: SourceNode, x: Port) -> Port:
    return b.reduce(ops.ReduceMean, x, [2, 3], keep_dims=True)


@extractor("darknet", "route")
def route(b: Builder, node: SourceNode, *parts: Port, groups: int = 1, group_id: int = 0) -> Port:
    if not 0 <= group_id < groups:
        raise ModelError(f"there is no group {group_id} among {groups}")
    return b.concat([b.split(part, 1, groups)[group_id] for part in parts], 1)


@extractor("darknet", "shortcut")
def shortcut(b: Builder, node: SourceNode, x: Port, *others: Port, activation: Activation = "linear") -> Port:
    """The other layer may have other channels, and be larger by a whole factor."""
    for other in others:
        if (step := other.type.fixed(3) // x.type.fixed(3) if isinstance(x.shape[3], int) else 1) > 1:
            other = b.slice(
                other, [2, 3], [0, 0], [size * step for size in (x.type.fixed(2), x.type.fixed(3))], [step] * 2
            )
        if (missing := x.type.fixed(1) - other.type.fixed(1)) > 0:
            other = b.pad(other, [0] * 4, [0, missing, 0, 0])
        elif missing:
            other = b.slice(other, [1], [0], [missing])
        if not other.type.may_equal(x.type):
            raise UnsupportedError(f"a shortcut from {other.type} to {x.type} is not supported")
        x = x + other
    return _activated(b, x, activation)


@extractor("darknet", "sam", "scale_channels")
def product(b: Builder, node: SourceNode, x: Port, other: Port, *, activation: Activation = "linear") -> Port:
    return _activated(b, x * other, activation)


@extractor("darknet", "upsample")
def upsample(b: Builder, node: SourceNode, x: Port, *, stride: int = 2, scale: float = 1) -> Port:
    nearest = ops.Interpolate(axes=(2, 3), mode="nearest", coordinates="asymmetric", rounding="floor")
    return b.apply(nearest, x, b.shape_of(x, [2, 3]) * stride) * scale


@extractor("darknet", "dropout", ignore=["probability", "dropblock", "dropblock_size_abs", "dropblock_size_rel"])
def dropout(b: Builder, node: SourceNode, x: Port) -> Port:
    return x


@extractor("darknet", "softmax")
def softmax(
    b: Builder, node: SourceNode, x: Port, *, groups: Literal[1] = 1, temperature: float = 1, spatial: bool = False
) -> Port:
    if x.shape[2:] != (1, 1) and not spatial:
        raise UnsupportedError(f"a softmax over all of the image {x.type} is not supported")
    return b.softmax(x / temperature, 1)


@extractor("darknet", "yolo", ignore=_OF_TRAINING)
def yolo(
    b: Builder,
    node: SourceNode,
    x: Port,
    image: Port,
    *,
    anchors: Floats,
    classes: int = 20,
    mask: Ints | None = None,
    scale_x_y: float = 1,
    new_coords: bool = False,
) -> Port:
    """With `new_coords`, the layer in front has applied the sigmoid."""
    mask = tuple(range(len(anchors) // 2)) if mask is None else mask
    if (
        len(anchors) % 2
        or not all(0 <= at < len(anchors) // 2 for at in mask)
        or x.shape[1] != len(mask) * (5 + classes)
    ):
        raise ModelError(
            f"the mask {mask} of {len(anchors) / 2:g} anchors with {classes} classes does not fit {x.type}"
        )
    cells = b.reshape(b.transpose(x, (0, 2, 3, 1)), [0, -1, len(mask), 5 + classes], special_zero=True)
    moves, growths, objectness, scores = b.split(cells, 3, [2, 2, 1, classes])
    if new_coords:
        growths = growths * growths * 4
    else:
        moves, objectness, scores = (b.apply(ops.Sigmoid(), part) for part in (moves, objectness, scores))
        growths = b.apply(ops.Exp(), growths)
    places = b.slice(boxes.cells(b, x), [2], [0], [2])
    grid, pixels = (b.convert(b.shape_of(port, [3, 2]), np.float32) for port in (x, image))
    centres = (places + (moves - 0.5) * scale_x_y + 0.5) / grid
    sizes = growths * boxes.exact(b, np.reshape(anchors, (-1, 2))[list(mask)]) / pixels
    rows = b.concat([centres, sizes, objectness, scores * objectness], 3)
    return b.reshape(rows, [-1, 5 + classes] if x.shape[0] == 1 else [0, -1, 5 + classes], special_zero=True)
