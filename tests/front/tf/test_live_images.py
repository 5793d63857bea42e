"""Colour, warping and morphology ops against TensorFlow."""

import numpy as np
import pytest

from tests.front.tf.live import agree, assert_matches, combinations, normal

pytestmark = pytest.mark.frameworks

IMAGE = normal(2, 9, 7, 3)
OPEN_IMAGE = [None, None, None, 3]
KERNELS = "lanczos1 lanczos3 lanczos5 gaussian box triangle keyscubic mitchellcubic".split()


def test_colours(tf):
    # Rounding gives grey pixels, black ones, and ties between two channels.
    colours = np.concatenate([np.abs(IMAGE) / 3, np.round(np.abs(IMAGE)) / 4, np.abs(IMAGE) * 80])

    def function(x, any_sign, amount):
        yield tf.unstack(tf.image.rgb_to_hsv(x), axis=-1), tf.image.rgb_to_hsv(any_sign)[..., 0]
        yield tf.image.hsv_to_rgb(x[:4]), tf.image.hsv_to_rgb(any_sign)
        for image in (x[:4], x[4:], any_sign):
            yield [tf.raw_ops.AdjustHue(images=image, delta=delta) for delta in (-0.9, 0.0, 0.25, amount)]
            yield [tf.raw_ops.AdjustSaturation(images=image, scale=scale) for scale in (0.0, 3.0, amount)]

    agree(tf, function, colours, IMAGE, np.float32(0.6))


def test_the_first_contrast_op_clips(tf):
    """TensorFlow no longer runs it, so the node is written by hand."""
    with tf.Graph().as_default() as graph:
        x = tf.compat.v1.placeholder(tf.float32, IMAGE.shape, "x")
        names = [x.op.name, *(tf.constant(number).op.name for number in (1.5, -1.0, 0.5))]
    definition = graph.as_graph_def()
    definition.node.add(name="y", op="AdjustContrast", input=names)
    assert_matches(definition, [IMAGE], [np.clip(tf.image.adjust_contrast(IMAGE, 1.5), -1, 0.5)])


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("dynamic", [False, [OPEN_IMAGE, [2]]])
def test_scale_and_translate(tf, kernel, dynamic):
    def function(x, shift):
        for antialias in (False, True):
            settings = {"kernel_type": kernel, "antialias": antialias}
            for size in ([4, 3], [6, 14], [13, 7]):
                scale = tf.cast(size, tf.float32) / tf.cast(tf.shape(x)[1:3], tf.float32)
                yield tf.raw_ops.ScaleAndTranslate(images=x, size=size, scale=scale, translation=[0.0, 0], **settings)
            yield tf.raw_ops.ScaleAndTranslate(images=x, size=[8, 9], scale=[0.61, 1.7], translation=shift, **settings)

    agree(tf, function, IMAGE, np.float32([1.3, -2.2]), dynamic=dynamic)


def test_resizing_bytes_with_antialiasing(tf):
    pixels = (np.abs(IMAGE) * 60).astype(np.uint8)
    agree(tf, lambda x: [tf.image.resize(x, [4, 5], name, antialias=True) for name in ("bilinear", "bicubic")], pixels)


@pytest.mark.parametrize("fill_mode", ["CONSTANT", "NEAREST", "REFLECT", "WRAP"])
@pytest.mark.parametrize("dynamic", [False, [OPEN_IMAGE, [None, 8]]])
def test_projective_transform(tf, fill_mode, dynamic):
    turned = np.float32(
        [[0.83, -0.57, 2.113, 0.61, 0.79, -3.317, 0.011, -0.02], [3.13, 0.21, -17.37, 0.4, -2.9, 11.03, 0, 0]]
    )
    # Whole and half pixels, and a column at infinity.
    exact = [[1.0, 0, -9, 0, 1, 2.5, 0, 0]], [[1.0, 0, 0, 0, 0, 0, -0.5, 0]]

    def function(x, transforms):
        for interpolation in ("NEAREST", "BILINEAR"):
            settings = {"output_shape": [11, 12], "interpolation": interpolation, "fill_mode": fill_mode}
            for each in (transforms, transforms[:1], exact[0]):
                yield tf.raw_ops.ImageProjectiveTransformV3(images=x, transforms=each, fill_value=0.7, **settings)
            settings["output_shape"] = [2, 4]
            yield tf.raw_ops.ImageProjectiveTransformV2(images=x, transforms=exact[1], **settings)
            pixels = tf.cast(tf.abs(x) * 50, tf.uint8)
            yield tf.raw_ops.ImageProjectiveTransformV3(images=pixels, transforms=exact[0], fill_value=9.0, **settings)

    agree(tf, function, IMAGE, turned, dynamic=dynamic)


@pytest.mark.parametrize("dynamic", [False, [OPEN_IMAGE]])
def test_max_pool_with_argmax(tf, dynamic):
    windows = [{"ksize": 2, "strides": 2}, {"ksize": [1, 3, 4, 1], "strides": [1, 2, 1, 1]}]

    def function(x):
        for window in windows:
            for case in combinations(padding=["VALID", "SAME"], include_batch_in_index=[False, True]):
                yield tuple(tf.nn.max_pool_with_argmax(x, **window, **case))

    # Rounding makes ties, and the shift maxima that equal a padding of zeros.
    agree(tf, function, np.round(IMAGE) - 1, dynamic=dynamic, tolerance=0)


@pytest.mark.parametrize("dynamic", [False, [OPEN_IMAGE]])
@pytest.mark.parametrize("dtype", [np.float32, np.int32])
def test_dilation_and_erosion(tf, dynamic, dtype):
    weights = (normal(3, 2, 3) * 5).astype(dtype)
    cases = combinations(
        strides=[[1, 1, 1, 1], [1, 2, 3, 1]], dilations=[[1, 1, 1, 1], [1, 3, 2, 1]], padding=["VALID", "SAME"]
    )

    def function(x):
        yield [tf.nn.dilation2d(x, weights, data_format="NHWC", **case) for case in cases]
        yield tf.nn.erosion2d(x, weights, data_format="NHWC", **cases[-1])

    agree(tf, function, (IMAGE * 9 - 20).astype(dtype), dynamic=dynamic)
