"""A placeholder's empty shape in graphs that are old, or that state no version."""

import numpy as np
import pytest

import mo
from mo.errors import MoError
from tests.front.tf.live import assert_matches, normal


def placeholder(name, dims=""):
    shape = f'attr {{ key: "shape" value {{ shape {{ {dims} }} }} }}'
    attributes = 'attr { key: "dtype" value { type: DT_FLOAT } } ' + shape
    return f'node {{ name: "{name}" op: "Placeholder" {attributes} }}'


def node(op, *inputs, name="y"):
    reads = " ".join(f'input: "{tensor}"' for tensor in inputs)
    return f'node {{ name: "{name}" op: "{op}" {reads} }}'


def graph(*nodes, version=0):
    return "\n".join([*nodes, f"versions {{ producer: {version} }}"]).encode()


@pytest.mark.parametrize("version", [0, 21])
def test_a_reader_tells_the_rank(version):
    x = normal(3, 3)
    assert_matches(graph(placeholder("x"), node("MatMul", "x", "x"), version=version), [x], [x @ x])


@pytest.mark.parametrize("version", [0, 21])
def test_a_rank_that_matters_is_not_guessed(version):
    source, x = graph(placeholder("x"), node("L2Loss", "x"), version=version), normal(2, 3)
    with pytest.raises(MoError, match="--input_shape"):
        mo.convert_model(source)
    assert_matches(source, [x], [(x * x).sum() / 2], input_shape=[2, 3])


def test_a_rate_beside_the_data_is_a_scalar_with_a_warning():
    nodes = placeholder("x", "dim { size: 4 }"), placeholder("rate"), node("Mul", "x", "rate", name="p")
    x, rate = normal(4), np.float32(0.5)
    want = [((x * rate) ** 2).sum() / 2]
    unversioned = assert_matches(graph(*nodes, node("L2Loss", "p")), [x, rate], want)
    assert any("'rate:0' is taken to be a scalar" in warning for warning in unversioned.warnings)
    assert not assert_matches(graph(*nodes, node("L2Loss", "p"), version=22), [x, rate], want).warnings
