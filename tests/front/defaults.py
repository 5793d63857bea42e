"""The frameworks' own attribute defaults, and where ours differ from them.

make_defaults.py records those of each framework. ONNX's come from the installed package.
"""

import functools
import json
import typing

import numpy as np
import onnx

from tests.front.lowering import registry
from tests.front.signatures import attributes_of
from tests.support import FIXTURES

# These stand for "not given". The extractor then works the default out, since it differs between ops or ranks.
NOT_GIVEN = (None, ())
# Where we spell a default in another way: (format, attribute, ours) -> the framework's spellings.
SPELLINGS = {
    # Every layout with the channels in the same place is treated alike.
    ("paddle", "data_format", "NCHW"): ["NCDHW", "AnyLayout"],
    ("tf", "data_format", "NHWC"): ["NDHWC", "CHANNELS_LAST"],
    # The reader turns the number of a type into its name, and leaves out -1.
    ("paddle", "dtype", "float32"): [5],
    ("paddle", "dtype", "int64"): [3],
    ("paddle", "dtype", ""): [-1],
    ("mxnet", "dtype", "float32"): [-1],
    ("mxnet", "output_size", (1,)): [[]],
    ("pytorch", "padding", (0,)): ["valid"],
    # A deployed model is in the test phase, as Paddle Inference takes it to be.
    ("paddle", "is_test", True): [False],
}


@functools.cache
def recorded(format):
    path = FIXTURES / f"defaults/{format}.json"
    return json.loads(path.read_text(encoding="utf-8"))["ops"] if path.exists() else {}


@functools.cache
def framework_defaults(format, op, version):
    """A list for each attribute, since overloads may differ."""
    if format != "onnx":
        return recorded(format).get(op, {})
    if not onnx.defs.has(op, version):
        return {}
    attributes = onnx.defs.get_schema(op, version).attributes.items()
    values = {name: onnx.helper.get_attribute_value(x.default_value) for name, x in attributes if x.default_value.name}
    return {name: [value.decode() if isinstance(value, bytes) else value] for name, value in values.items()}


def same(ours, theirs):
    """In float32. One number in a tuple stands for all axes."""
    ours, theirs = np.asarray(ours), np.asarray(theirs)
    if ours.dtype.kind not in "bif" or theirs.dtype.kind not in "bif":
        return ours.tolist() == theirs.tolist()
    if ours.shape == (1,) and theirs.size:
        ours = np.resize(ours, theirs.shape)
    return np.array_equal(ours.astype(np.float32), theirs.astype(np.float32))


@functools.cache
def wrong_defaults(format, op, version):
    """An attribute that has no default here is refused where it is missing, so it cannot be wrong."""
    extractor, faults = registry().extractors(format).get(op), []
    for name, parameter in attributes_of(extractor).items() if extractor else ():
        ours = parameter.default
        if ours is not parameter.empty and ours not in NOT_GIVEN:
            if typing.get_origin(parameter.annotation) is typing.Literal and ours not in parameter.annotation.__args__:
                faults.append(f"{op}.{name} is {ours!r}, which a file could not state")
            for theirs in framework_defaults(format, op, version).get(name, ()):
                if not same(ours, theirs) and theirs not in SPELLINGS.get((format, name, ours), ()):
                    faults.append(f"{op}.{name} is {theirs!r}, not {ours!r}")
    return faults


def leave_out_defaults(format, node):
    """Takes off each attribute that has the framework's default, unless the extractor requires it."""
    extractor, left_out = registry().extractors(format).get(node.op), set()
    for name, defaults in framework_defaults(format, node.op, node.version).items() if extractor else ():
        parameter = attributes_of(extractor).get(name)
        is_optional = parameter and parameter.default is not parameter.empty
        if is_optional and name in node.attributes and all(same(node.attributes[name], x) for x in defaults):
            left_out.add(name)
    if left_out:
        node.attributes = {name: value for name, value in node.attributes.items() if name not in left_out}
