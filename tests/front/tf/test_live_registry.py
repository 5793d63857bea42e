"""The extractors against TensorFlow's own definitions of the ops."""

import importlib

import numpy as np
import pytest

from mo.front.tf import FORMAT
from mo.front.tf.outputs import RESULT_NAMES
from mo.registry import Registry

pytestmark = pytest.mark.frameworks

# Every attribute that is passed over and is not the type or the count of inputs, with why it cannot change a result.
HARMLESS = {
    "it describes a result, which is inferred": (
        "dtype element_dtype shape Tout output_shapes element_shape element_shape_except0 num_elements num_split "
        "groups Tcomplex Treal key_dtype value_dtype"
    ),
    "the reader makes it a body": "cond body then_branch else_branch branches",
    "it only decides about an error or a message": (
        "validate_indices incompatible_shape_error clear_after_read identical_element_shapes message first_n summarize"
    ),
    "it steers a kernel or serves training": (
        "use_cudnn_on_gpu parallel_iterations tensor_array_name grad_a grad_b grad_x grad_y sparse_gradient "
        "exponential_avg_factor precision_config"
    ),
    "the reader finds a table's initializer by it": "container shared_name use_node_name_sharing",
    "it allows an order, of which ours is one": "sorted is_stable",
    "it arranges several diagonals, which are refused": "align",
}
# The same for cuDNN's ops alone. Dropout is refused where it acts, and joining weights is alike for all layers.
HARMLESS_IN_CUDNN = {"seed", "seed2", "rnn_mode", "direction", "dropout"}
# Defaults that the extractors spell in another way.
NEUTRAL = {"dilations": ((),), "data_format": ("NHWC",), "element_shape": (None,)}


@pytest.fixture(scope="module")
def pairs(tf):
    registry = importlib.import_module("tensorflow.python.framework.op_def_registry")
    importlib.import_module("tensorflow.compiler.tf2xla.python.xla")
    listed = [(item, op) for item in dict.fromkeys(Registry().extractors("tf").all().values()) for op in item.ops]
    found = [(item, op, registry.get(op)) for item, op in listed if "." not in op and not op.startswith("TFLite_")]
    assert not [op for _, op, definition in found if definition is None]
    return [(item, definition) for item, _, definition in found]


def test_every_attribute_is_read_or_known_to_be_harmless(pairs):
    harmless, faults = {name for names in HARMLESS.values() for name in names.split()}, []
    for item, op in pairs:
        implied = {name for x in op.input_arg for name in (x.type_attr, x.type_list_attr, x.number_attr)}
        for name in {attribute.name for attribute in op.attr} - item.signature.attributes.keys():
            if name not in item.ignore | FORMAT.ignored_attributes:
                faults.append(f"{op.name}.{name} makes every node be refused")
            elif name not in implied | harmless and not (op.name.startswith("Cudnn") and name in HARMLESS_IN_CUDNN):
                faults.append(f"{op.name}.{name} is ignored")
    assert not faults


def test_defaults_are_those_of_tensorflow(tf, pairs):
    """A SavedModel leaves out each attribute that has its default."""
    faults = []
    for item, op in pairs:
        for attribute in op.attr:
            parameter = item.signature.attributes.get(attribute.name)
            if parameter is None or not attribute.HasField("default_value"):
                continue
            ((field, value),) = attribute.default_value.ListFields()
            decode = {"s": bytes.decode, "list": lambda x: tuple(x.i), "type": lambda x: tf.as_dtype(x).as_numpy_dtype}
            theirs, ours = decode.get(field.name, lambda x: x)(value), parameter.default
            if field.name == "f" and ours is not None:
                ours = float(np.float32(ours))
            # The two versions of BlockLSTM differ in their defaults, which the test of their numbers covers.
            if ours not in (theirs, *NEUTRAL.get(attribute.name, ())) and not op.name.startswith("BlockLSTM"):
                faults.append(f"{op.name}.{attribute.name} is {theirs}, not {ours}")
    assert not faults


def test_results_have_their_names_in_order(pairs):
    several = {op.name: tuple(x.name for x in op.output_arg) for _, op in pairs if len(op.output_arg) > 1}
    assert several == {name: RESULT_NAMES.get(name) for name in several}
