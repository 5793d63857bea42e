"""Writes small programs in the protobuf form, for what no present release of Paddle writes."""

from pathlib import Path

from mo.front.paddle.schema import SCHEMA
from mo.wire import encode_field

# The number 0 and the parent -1, which the schema leaves out.
_FIRST_BLOCK = b"\x08\x00\x10" + b"\xff" * 9 + b"\x01"
_KINDS = {int: (0, "int"), float: (1, "float"), str: (2, "string"), bool: (6, "bool")}


def op(type, inputs, outputs, **attributes):
    """A slot holds the names of its variables, with spaces between them."""
    message = SCHEMA.new("Op")
    message.type = type
    for slots, given in ((message.inputs, inputs), (message.outputs, outputs)):
        for name, variables in given.items():
            slots.add(name=name, variables=variables.split())
    for name, value in attributes.items():
        kind, field = (3, "ints") if isinstance(value, list) else _KINDS[value.__class__]
        message.attributes.add(name=name, kind=kind, **{field: value})
    return message


def write(ops, *, version=2_006_002, **shapes):
    """m.pdmodel, with the input x and the output y. `shapes` declare float32 variables."""
    program, block = SCHEMA.new("ProgramDesc"), SCHEMA.new("Block")
    program.version.number = version
    for name, shape in shapes.items():
        variable = block.variables.add(name=name)
        variable.type.kind, variable.type.dense.tensor.element = 7, 5
        variable.type.dense.tensor.dims.extend(shape)
    block.ops.extend([op("feed", {}, {"Out": "x"}, col=0), *ops, op("fetch", {"X": "y"}, {}, col=0)])
    blocks = encode_field(1, _FIRST_BLOCK + block.SerializeToString())
    Path("m.pdmodel").write_bytes(blocks + program.SerializeToString())
