"""Ops that rearrange, cut, join or pad."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence

from mo import ops
from mo.back.emitting import emitter
from mo.back.seedot import tree
from mo.back.seedot.interpreter import MAX_JOINED, MAX_RANK
from mo.back.seedot.writer import SeeDotWriter, Variable, shape_of
from mo.errors import UnsupportedError
from mo.graph.graph import Port
from mo.graph.types import Ints, invert_order


def _around(shape: Ints, axis: int) -> Ints:
    """Rank 4, for which Athos has all its routines, with `axis` second."""
    return math.prod(shape[:axis]), shape[axis], 1, math.prod(shape[axis + 1 :])


def _resized(shape: Ints, axis: int, size: int) -> Ints:
    return (*shape[:axis], size, *shape[axis + 1 :])


def _entries(port: Port) -> Ints:
    if port.type.known is None:
        raise UnsupportedError("SeeDot needs bounds that are known while converting")
    return tuple(port.type.known.ravel().tolist())


def _call(w: SeeDotWriter, name: str, shape: Ints, *arguments: tree.Node) -> Variable:
    fields = {"funcName": name, "argsList": arguments, "outputShape": shape, "isSecret": True, "outputDiffInpDims": 1}
    return w.let("UninterpFuncCall", shape, **fields)


@emitter("seedot", ops.Reshaping)
def reshape(w: SeeDotWriter, op: ops.Reshaping, x: Port, *shape: Port) -> Variable:
    return w.value(x)


@emitter("seedot", ops.Transpose)
def transpose(w: SeeDotWriter, op: ops.Transpose, x: Port) -> Variable:
    shape, order = shape_of(x), op.order
    # Axes of size 1 do not count, and neighbours that stay together count as one.
    kept = [axis for axis in range(x.rank) if shape[axis] > 1]
    moved = [kept.index(axis) for axis in order if axis in kept]
    runs = [[kept[axis] for _, axis in run] for _, run in itertools.groupby(enumerate(moved), lambda e: e[1] - e[0])]
    if len(runs) < 2:
        return w.value(x)
    if x.rank > MAX_RANK:
        shape = tuple(math.prod(shape[axis] for axis in run) for run in sorted(runs))
        order = invert_order(invert_order([run[0] for run in runs]))
    return w.let("Transpose", [shape[axis] for axis in order], expr=w.read(x, shape), perm=order)


def _sliced(w: SeeDotWriter, x: Port, ranges: Sequence[range]) -> Variable:
    if not all(ranges) or any(part.step != 1 for part in ranges):
        raise UnsupportedError("SeeDot has no empty or strided slices")
    bounds = [(part[0], part[-1]) for part in ranges]
    return w.let("Slice", list(map(len, ranges)), expr=w.read(x), subscriptRanges=bounds)


@emitter("seedot", ops.Slice)
def slice_(w: SeeDotWriter, op: ops.Slice, x: Port, *bounds: Port) -> Variable:
    cuts = dict(zip(op.axes, map(slice, *map(_entries, bounds)), strict=True))
    return _sliced(w, x, [range(size)[cuts.get(axis, slice(None))] for axis, size in enumerate(shape_of(x))])


@emitter("seedot", ops.Split)
def split(w: SeeDotWriter, op: ops.Split, x: Port, *sizes: Port) -> list[Variable]:
    edges = itertools.accumulate((shape_of(part)[op.axis] for part in w.node.outputs), initial=0)
    return [
        _sliced(w, x, [range(*bounds) if axis == op.axis else range(size) for axis, size in enumerate(shape_of(x))])
        for bounds in itertools.pairwise(edges)
    ]


@emitter("seedot", ops.Concat)
def concat(w: SeeDotWriter, op: ops.Concat, *ports: Port) -> Variable:
    is_native = ports[0].rank == 4 or ports[0].rank == len(ports) == 2
    axis, most = op.axis if is_native else 1, MAX_JOINED if w.format.bits > 32 else 2
    parts: list[tuple[Port | Variable, Ints]] = [
        (x, shape_of(x) if is_native else _around(shape_of(x), op.axis)) for x in ports
    ]
    while len(parts) > 1:
        group = parts[:most]
        shape = _resized(group[0][1], axis, sum(sizes[axis] for _, sizes in group))
        operands: dict[str, tree.Node] = {}
        for source, sizes in group:
            # One name twice among a routine's arguments is not known to compile.
            if (operand := w.read(source, sizes))["name"] in operands:
                operand = w.read(w.copy(Variable(operand["name"], sizes)))
            operands[operand["name"]] = operand
        joined = _call(w, f"Concat{len(group)}T", shape, *operands.values(), tree.integer(axis))
        parts[:most] = [(joined, shape)]
    return w.value(parts[0][0])


def padded(w: SeeDotWriter, x: Port | Variable, shape: Ints, pads: Sequence[tuple[int, int]]) -> Variable:
    """x, read in this shape of rank 4, with zeros around it."""
    numbers = [tree.integer(pad) for pair in pads for pad in pair]
    fields = {"shape": [4, 2], "dataType": None, "valueList": numbers, "isSecret": False, "isScaled": False}
    result = tuple(size + sum(pair) for size, pair in zip(shape, pads, strict=True))
    return _call(w, "Pad", result, w.read(x, shape), tree.Node("Decl", fields))


@emitter("seedot", ops.Pad)
def pad(w: SeeDotWriter, op: ops.Pad, x: Port, before: Port, after: Port, fill: Port) -> Variable:
    if op.mode != "constant" or fill.type.known != 0:
        raise UnsupportedError("SeeDot pads with zeros alone")
    shape, pads, value = shape_of(x), list(zip(_entries(before), _entries(after), strict=True)), w.value(x)
    if x.rank == 4:
        return padded(w, x, shape, pads)
    for axis, pair in enumerate(pads):
        if any(pair):
            value = padded(w, value, _around(shape, axis), [(0, 0), pair, (0, 0), (0, 0)])
            shape = _resized(shape, axis, value.shape[1])
    return value
