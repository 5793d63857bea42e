"""Runs the readers and the extractors alone, without the passes and the runtimes, which cost far more."""

import functools
from typing import NamedTuple

import numpy as np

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
