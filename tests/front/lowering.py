"""Runs the readers and the extractors alone, without the passes and the runtimes, which cost far more."""

import functools
from typing import NamedTuple

import numpy as np

from mo.front.pytorch.calls import STATED, Input, Stated
from mo.front.pytorch.metadata import Meta
from mo.front.source import SourceGraph, SourceNode
from mo.graph.dims import unknown
from mo.graph.tensors import ArrayTensor
from mo.graph.types import TensorType
from mo.pipeline import Conversion
from mo.registry import Registry
from mo.rewrite.context import Context

registry = functools.cache(Registry)


def conversion_of(**options):
    return Conversion(Context(registry().parse(options)), registry())


class Node(NamedTuple):
    """An operand is the type of an input, a constant, None, or a tuple of operands for one of Paddle's lists."""

    op: str
    operands: list
    attributes: dict
    version: int = 0
    bodies: tuple = ()


def node(op, *operands, **attributes):
    return Node(op, operands, attributes)


def aten(op, first=None, *, stated=None, stated_rank=None, **arguments):
    """A node of PyTorch. `first` is its argument x. `stated` and `stated_rank` are what the file
    says of x and of the result, where that is not as for `first`."""
    operands = []

    def placed(value):
        if isinstance(value, TensorType):
            operands.append(value)
            return Input(len(operands) - 1)
        return tuple(map(placed, value)) if isinstance(value, tuple) else value

    attributes = {name: placed(value) for name, value in (arguments | ({"x": first} if first else {})).items()}
    shape = first.shape if first else (1,)
    strides = tuple(int(np.prod(shape[at + 1 :])) for at in range(len(shape)))
    meta = Meta("float32", shape, shape, strides)
    attributes[STATED] = Stated({}, (Meta("float32", (1,) * (stated_rank or len(shape))),), stated or meta)
    return Node(op if "." in op else f"aten.{op}", operands, attributes)


def x(*shape, dtype=np.float32):
    """The type of an input. None is a dynamic size."""
    return TensorType(np.dtype(dtype), [unknown() if size is None else size for size in shape])


def integers(*shape):
    return x(*shape, dtype=np.int64)


def lower_node(format, op, operands, attributes, version, bodies):
    """The core graph of one node, which is named "probed"."""
    source = SourceGraph()

    def add(operand):
        if operand is None:
            return ""
        parts = list(map(add, operand)) if isinstance(operand, tuple) else []
        name = source.unique_name("x")
        if parts:
            source.add(SourceNode("builtin.combine", parts, {}, name, [name]))
        elif isinstance(operand, TensorType):
            source.add_input(name, operand)
        else:
            array = np.asarray(operand)
            source.add_constant(name, ArrayTensor(array.astype(np.float32) if array.dtype == float else array))
        return name

    source.add(SourceNode(op, list(map(add, operands)), attributes, "probed", ["y"], version, bodies))
    source.add_output("y")
    context = Context(registry().parse({"framework": format}))
    context.source = source
    return Conversion(context, registry(), registry().formats[format]).lower(source)
