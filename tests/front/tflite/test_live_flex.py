"""Files with TensorFlow's ops in them, against the functions that they were converted from."""

import numpy as np
import pytest

import mo
from mo.errors import ModelError
from tests.front.tf.live import assert_matches, normal, traced

pytestmark = pytest.mark.frameworks

X = normal(2, 6, 5, 3)


@pytest.fixture(scope="module")
def tf():
    return pytest.importorskip("tensorflow")


def check(tf, function, *inputs, flex, dynamic=False):
    concrete = traced(tf, lambda *xs: [function(*xs)], inputs, dynamic=dynamic)
    converter = tf.lite.TFLiteConverter.from_concrete_functions([concrete], tf.Module())
    converter.target_spec.supported_ops = [tf.lite.OpsSet.TFLITE_BUILTINS, tf.lite.OpsSet.SELECT_TF_OPS]
    converter._experimental_lower_tensor_list_ops = False
    flat = converter.convert()
    assert not [op for op in flex.split() if f"Flex{op}".encode() not in flat]
    assert_matches(flat, inputs, [y.numpy() for y in concrete(*map(tf.constant, inputs))])


def test_ops_with_attributes_and_several_results(tf):
    def function(x):
        patches = tf.image.extract_patches(tf.math.erf(x), [1, 2, 2, 1], [1, 2, 1, 1], [1, 1, 1, 1], "SAME")
        first, second = tf.dynamic_partition(tf.math.cumprod(patches, 1, reverse=True), [1, 0], 2)
        return first - second * 2

    check(tf, function, X, flex="Erf ExtractImagePatches Cumprod")


def test_complex_values_pass_between_flex_and_built_in_ops(tf):
    def function(x):
        spectrum = tf.signal.fft(tf.complex(x, x * x))
        return tf.abs(tf.roll(spectrum * spectrum, 1, 1))

    check(tf, function, X, flex="Complex FFT Roll")


def test_lists_pass_through_a_loop(tf):
    def function(x):
        return tf.scan(lambda total, row: tf.tanh(total + row), x)

    check(tf, function, X, flex="TensorListReserve TensorListSetItem", dynamic=[[None, 6, 5, 3]])


def test_damaged_options_name_the_node(lite):
    lite.op("FlexErf", [lite.input(X)], custom=[0])
    with pytest.raises(ModelError, match=r"t1/FlexErf.*FlexBuffers"):
        mo.convert_model(lite.flat())


def test_an_extension_keeps_its_flex_op(lite, tmp_path):
    (tmp_path / "erf.py").write_text(
        "from mo.plugin import extractor\n\n"
        '@extractor("tflite", "FlexErf", ignore=["options"])\n'
        "def doubled(b, node, x):\n"
        "    return x * 2\n"
    )
    lite.op("FlexErf", [lite.input(X)], custom=[0])
    assert_matches(lite.flat(), [X], [np.float32(2) * X], extensions=[tmp_path / "erf.py"])
