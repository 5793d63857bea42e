"""Nodes that TensorFlow builds, in forms or with a changed attribute that mo must refuse."""

import numpy as np
import pytest

import mo
from tests.front.tf.live import normal

pytestmark = pytest.mark.frameworks

WINDOW = {"strides": [1, 1, 1, 1], "padding": "SAME", "name": "y"}


def unknown(tf, *shape):
    return tf.compat.v1.placeholder(tf.float32, shape)


def convolution(tf, x):
    return tf.raw_ops.Conv2D(input=x, filter=normal(1, 1, 2, 2), **WINDOW)


def depthwise(tf, x):
    return tf.raw_ops.DepthwiseConv2dNative(input=x, filter=unknown(tf, None, 1, 2, 1), **WINDOW)


def transposed_depthwise(tf, x):
    operands = {"input_sizes": [1, 3, 4, 2], "filter": unknown(tf, None, 1, 2, 1), "out_backprop": x}
    return tf.raw_ops.DepthwiseConv2dNativeBackpropInput(**operands, **WINDOW)


def bicubic(tf, x, size=(5, 5)):
    return tf.raw_ops.ResizeBicubic(images=x, size=size, name="y")


def quantizing(tf, x):
    return tf.raw_ops.QuantizeAndDequantizeV2(input=x, input_min=0.0, input_max=1.0, name="y")


@pytest.mark.parametrize(
    ("build", "changes", "message"),
    [
        (convolution, {"dilations": [1, 1, 1]}, "does not have 4 entries"),
        (convolution, {"dilations": [2, 1, 1, 1]}, "acts on the batch or the channels"),
        (convolution, {"strides": [1, 1]}, "does not fit a convolution"),
        (depthwise, {}, "depthwise weights need a fixed shape"),
        (transposed_depthwise, {}, "depthwise weights need a fixed shape"),
        (lambda tf, x: bicubic(tf, unknown(tf, 1, None, 4, 2)), {}, "needs fixed image sizes"),
        (lambda tf, x: bicubic(tf, x, tf.cast(unknown(tf, 2), tf.int32)), {}, "needs fixed image sizes"),
        (lambda tf, x: bicubic(tf, x, (0, 5)), {}, "cannot be resized"),
        (quantizing, {"num_bits": 0}, "is not from 1 to 61"),
        (quantizing, {"num_bits": 62}, "is not from 1 to 61"),
        (lambda tf, x: tf.raw_ops.Cast(x=x, DstT=tf.float16, Truncate=True, name="y"), {}, "truncates the mantissa"),
        (lambda tf, x: tf.raw_ops.Merge(inputs=[x, -x], name="y"), {}, "no one predicate decides"),
        (lambda tf, x: tf.identity(tf.constant("text"), "y"), {}, "string constants"),
    ],
)
def test_refusal(tf, build, changes, message):
    with tf.Graph().as_default() as graph:
        build(tf, unknown(tf, 1, 3, 4, 2))
    definition = graph.as_graph_def()
    (node,) = (node for node in definition.node if node.name == "y")
    for name, value in changes.items():
        if np.ndim(value):
            node.attr[name].list.i[:] = value
        else:
            node.attr[name].i = value
    with pytest.raises(mo.MoError, match=message):
        mo.convert_model(definition, output="y")
