"""Runs a SeeDot program on integers, as Athos's cleartext target does, and refuses what that target gets wrong."""

from __future__ import annotations

import functools
import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from mo.back.seedot import kernels, sigmoid
from mo.back.seedot.kernels import Window
from mo.back.seedot.manifest import FixedPoint
from mo.back.seedot.tree import CLIENT, SERVER, Let, Node, operator
from mo.errors import ModelError, MoError, UnsupportedError, VerificationError
from mo.graph.types import Array

MAX_RANK, MAX_JOINED = 5, 25
_MISCOMPUTED = ("TANH", "SQRT", "RSQRT", "HARDSIGMOID")


@dataclass(eq=False)
class _Value:
    """Athos rescales a named value in place, so its later readers see that too. Positions have scale None."""

    data: Array
    scale: int | None
    is_model: bool


def _require(condition: object, fault: str) -> None:
    if not condition:
        raise UnsupportedError(f"Athos {fault}")


def _operands(node: Node) -> Iterator[Node]:
    for value in node.fields.values():
        yield from (item for item in (value if isinstance(value, list) else [value]) if isinstance(item, Node))


def _names_read(node: Node, depth: int = 0) -> Iterator[str]:
    """Athos's own front end nests a product, and a Transpose within that. Nothing else is known to compile."""
    for operand in _operands(node):
        if operand.kind == "ID":
            yield operand["name"]
        elif operand.kind not in ("Int", "Decl"):
            is_known = operand.kind == "Transpose" or operand.fields.get("op") == operator("MUL")
            _require(is_known and depth < 2, f"does not compile a nested {operand.kind}")
            yield from _names_read(operand, depth + 1)


def _is_relu(node: Node) -> bool:
    return node.kind == "Func" and node["op"] == operator("RELU")


class Machine:
    """One run. `client` and `server` are the numbers in the two parties' files."""

    def __init__(self, format: FixedPoint, client: Array, server: Array) -> None:
        self.bits_needed = 1
        self._scale, self._bits = format
        self._unread = {CLIENT: client, SERVER: server}
        self._values: dict[str, _Value] = {}
        self._readers: dict[str, list[Node]] = defaultdict(list)
        self._name = ""

    def run(self, program: Sequence[Let]) -> list[Array]:
        """The integers that the program prints."""
        outputs, label = [], ""
        try:
            for label, node in program:  # noqa: B007
                for name in _names_read(node):
                    self._readers[name].append(node)
            for at, (self._name, node) in enumerate(program):
                label = str(node.fields.get("metadata", {}).get("TFNodeName") or self._name or "output")
                if node.kind == "Output":
                    outputs.append(self._output(node))
                    continue
                swapped = node.kind == "Pool" and node["poolType"] == "MaxPool" and _is_relu(program[at - 1].value)
                _require(not swapped, "swaps a RELU with the MaxPool after it, whatever reads them")
                _require(node.kind != "ID", "loses the scale of a name that is bound to another")
                self._values[self._name] = self._evaluate(node)
                for name in set(_names_read(node)):
                    if self._readers[name][-1] is node:
                        del self._values[name]
        except MoError as error:
            raise type(error)(error.message, label) from None
        except (ValueError, LookupError, TypeError, AttributeError, ArithmeticError) as error:
            raise ModelError(f"the program is malformed: {error!r}", label) from None
        for party, rest in self._unread.items():
            if len(rest):
                raise ModelError(f"The {party.name.lower()}'s file has {len(rest)} numbers more than the program reads")
        return outputs

    def _output(self, node: Node) -> Array:
        name = node["expr"]["name"]
        _require(len(self._readers[name]) == 1, "frees or rescales an output that something else reads too")
        value = self._values[name]
        return value.data if value.scale is None else self._lowered(value)

    def _evaluate(self, node: Node) -> _Value:
        if node.kind == "ID":
            value = self._values[node["name"]]
            _require(value.scale is not None, "cannot compute with the result of ArgMax")
            return value
        _require(node.kind in _STEPS, f"fails on {node.kind}")
        value = _STEPS[node.kind](self, node)
        _require(0 < value.data.ndim <= MAX_RANK, f"has no routines for rank {value.data.ndim}")
        self._check_range(value.data)
        return value

    def _check_range(self, numbers: Array) -> None:
        largest = max(int(numbers.max()), -int(numbers.min()))
        self.bits_needed = max(self.bits_needed, largest.bit_length() + 1)
        if self.bits_needed > self._bits:
            raise VerificationError(
                f"overflow: a value needs {self.bits_needed} bits at scale {self._scale}, but there are {self._bits}. "
                "Lower --seedot_scale or raise --seedot_bits."
            )

    def _exactly(self, function: Callable[..., Array], *operands: Array, terms: int = 1) -> Array:
        """Floats show an overflow that integers would hide. They are also faster, and exact while they are small."""
        estimate = function(*(x.astype(np.float64) for x in operands))
        self._check_range(estimate)
        is_exact = terms * math.prod(max(1.0, float(np.abs(x).max())) for x in operands) < 2**52
        return estimate.astype(np.int64) if is_exact else function(*operands)

    def _lowered(self, value: _Value) -> Array:
        if value.scale != self._scale:
            value.data, value.scale = value.data >> self._scale, self._scale
        return value.data

    def _raised(self, value: _Value) -> Array:
        if value.scale == self._scale:
            value.data, value.scale = (
                self._exactly(np.multiply, value.data, np.array([2**self._scale])),
                2 * self._scale,
            )
        return value.data

    def _input(self, node: Node) -> _Value:
        party, size = node["inputByParty"], math.prod(node["shape"])
        numbers, self._unread[party] = np.split(self._unread[party], [size])
        if len(numbers) < size:
            raise ModelError(f"the {party.name.lower()}'s file ends before this input")
        return _Value(numbers.reshape(node["shape"]), self._scale, party == SERVER)

    def _binary(self, node: Node) -> _Value:
        name, x, y = node["op"].name, self._evaluate(node["expr1"]), self._evaluate(node["expr2"])
        is_model = x.is_model and y.is_model
        if name in ("ADD", "SUB", "ElemWiseMul"):
            kernels.check_size(np.broadcast_shapes(x.data.shape, y.data.shape))
        if name in ("ADD", "SUB"):
            operands = (x.data, y.data) if x.scale == y.scale else (self._raised(x), self._raised(y))
            return _Value(self._exactly(np.add if name == "ADD" else np.subtract, *operands), x.scale, is_model)
        product = self._exactly(_product(node, x, y), self._lowered(x), self._lowered(y), terms=y.data.size)
        return _Value(product, 2 * self._scale, is_model)

    def _negation(self, node: Node) -> _Value:
        _require(node["op"].name == "SUB", f"has no unary {node['op'].name}")
        x = self._evaluate(node["expr"])
        return replace(x, data=-x.data)

    def _function(self, node: Node) -> _Value:
        name, x = node["op"].name, self._evaluate(node["expr"])
        if name == "RELU":
            _require(x.data.ndim != 3, "has no RELU of rank 3")
            return _Value(self._lowered(replace(x, data=np.maximum(x.data, 0))), self._scale, x.is_model)
        if name == "Floor":
            _require(x.data.ndim == 2 and x.scale == self._scale, "has Floor for rank 2 at the plain scale alone")
            return replace(x, data=x.data >> self._scale << self._scale)
        _require(name == "SIGMOID", f"{'miscomputes' if name in _MISCOMPUTED else 'fails on'} {name}")
        _require(x.data.ndim == 1, f"miscomputes a SIGMOID of rank {x.data.ndim}")
        fits = x.scale == self._scale and np.abs(x.data).max() < 2 ** (sigmoid.WORD_BITS - 1)
        _require(fits, "computes SIGMOID in 32 bits, which is too few for this value or for twice the scale")
        _require(self._scale in sigmoid.SCALES, f"has no tables for SIGMOID at scale {self._scale}")
        return replace(x, data=sigmoid.sigmoid(x.data, self._scale))

    def _batch_norm(self, node: Node) -> _Value:
        x, factor, addend = (self._evaluate(node[field]) for field in ("expr", "multExpr", "addExpr"))
        _require(x.data.ndim in (4, 5), f"has no FusedBatchNorm of rank {x.data.ndim}")
        _require(len(self._readers[node["addExpr"]["name"]]) == 1, "rescales the addend of FusedBatchNorm for all")
        if not factor.data.shape == addend.data.shape == x.data.shape[-1:]:
            raise ValueError("its vectors do not fit the last axis")
        scaled = self._exactly(np.multiply, self._lowered(x), self._lowered(factor))
        return _Value(self._exactly(np.add, scaled, self._raised(addend)), 2 * self._scale, x.is_model)

    def _pool(self, node: Node) -> _Value:
        x, window = self._evaluate(node["expr"]), Window.of(node["options"])
        _require(x.data.ndim == 4, f"has no pool of rank {x.data.ndim}")

        def combined(function: np.ufunc, data: Array, fill: int = 0) -> Array:
            return functools.reduce(function, (tap for _, tap in window.taps(data, fill)))

        if node["poolType"] == "AvgPool":
            cells = math.prod(window.kernel)
            return replace(x, data=self._exactly(functools.partial(combined, np.add), x.data, terms=cells) // cells)
        _require(node["poolType"] == "MaxPool", f"has no {node['poolType']}")
        result = combined(np.maximum, x.data)
        if not all(map(_is_relu, self._readers[self._name])):
            unpadded = combined(np.maximum, x.data, np.iinfo(np.int64).min)
            _require(np.array_equal(result, unpadded), "pads a MaxPool with zeros, which win over negative values")
        return replace(x, data=result)

    def _reduce(self, node: Node) -> _Value:
        name, x = node["op"].name, self._evaluate(node["expr"])
        axes = tuple(sorted(node["reductionAxesList"]))
        _require(name in ("ADD", "Mean"), f"cannot reduce by {name}")
        _require(axes == tuple(range(x.data.ndim)[-len(axes) :]), "miscomputes a Reduce over inner axes")
        count = math.prod(x.data.shape[axes[0] :])
        total = self._exactly(lambda data: data.sum(axes), x.data, terms=count)
        total = np.sign(total) * (np.abs(total) // count) if name == "Mean" else total
        return replace(x, data=total.reshape(node["outShape"]))

    def _arg_max(self, node: Node) -> _Value:
        x = self._evaluate(node["expr"])
        _require(x.data.ndim == 2 and node["dim"]["value"] == 1, "has ArgMax for the last axis of rank 2 alone")
        return _Value(x.data.argmax(1).reshape(node["outputShape"]), None, x.is_model)

    def _transpose(self, node: Node) -> _Value:
        x = self._evaluate(node["expr"])
        return replace(x, data=x.data.transpose(node["perm"]))

    def _reshape(self, node: Node) -> _Value:
        x, shape = self._evaluate(node["expr"]), node["shape"]
        filled = [axis - 1 for axis in node["order"] or range(1, len(shape) + 1)]
        return replace(x, data=x.data.reshape([shape[axis] for axis in filled]).transpose(np.argsort(filled)))

    def _slice(self, node: Node) -> _Value:
        x, ranges = self._evaluate(node["expr"]), node["subscriptRanges"]
        if not all(0 <= first <= last < size for (first, last), size in zip(ranges, x.data.shape, strict=True)):
            raise ValueError(f"the ranges do not fit {x.data.shape}")
        return replace(x, data=x.data[tuple(slice(first, last + 1) for first, last in ranges)])

    def _call(self, node: Node) -> _Value:
        name, (*tensors, last) = node["funcName"], node["argsList"]
        _require(re.fullmatch(rf"Pad|Concat{len(tensors)}T", name), f"has no routine {name}")
        values = [self._evaluate(item) for item in tensors]
        parts, rank = [self._lowered(value) for value in values], values[0].data.ndim
        kernels.check_size(node["outputShape"])
        if name == "Pad":
            _require(rank in (4, 5), f"has no Pad of rank {rank}")
            result = kernels.padded(parts[0], np.reshape([x["value"] for x in last["valueList"]], (rank, 2)).tolist())
        else:
            most = {4: MAX_JOINED if self._bits > 32 else 2, 2: 2}.get(rank, 0)
            _require(2 <= len(parts) <= most, f"has no {name} of rank {rank} at {self._bits} bits")
            result = np.concatenate(parts, last["value"])
        if list(result.shape) != node["outputShape"]:
            raise ValueError(f"its result is {result.shape}, not {node['outputShape']}")
        return _Value(result, self._scale, all(value.is_model for value in values))


def _product(node: Node, x: _Value, y: _Value) -> Callable[[Array, Array], Array]:
    name = node["op"].name
    if name == "ElemWiseMul":
        return np.multiply
    if name == "MUL":
        _require(x.data.ndim == y.data.ndim == 2, "multiplies matrices of rank 2 alone")
        _require(x.is_model or y.is_model, "needs one side of a matrix product to be weights")
        kernels.check_size([len(x.data), y.data.shape[1]])
        return np.matmul
    _require(name in ("CONV", "CONVTRANSPOSE"), f"fails on {name}")
    options = node["options"]
    window, is_flat = Window.of(options), options.get(kernels.DIMENSIONS, 2) == 2
    _require("group" not in options or (is_flat and name == "CONV"), "has groups for a 2-D CONV alone")
    if name == "CONV":
        return functools.partial(kernels.convolution, window, options.get("group", 1))
    _require(is_flat, "has no 3-D CONVTRANSPOSE")
    for axis, size, kernel, stride, (before, after) in zip("HW", x.data.shape[1:3], *window, strict=True):
        is_whole = options[f"outputImg{axis}"] == (size - 1) * stride + kernel - before - after
        _require(is_whole and before - after in (0, 1), "shares out the pads of this CONVTRANSPOSE in another way")
    return functools.partial(kernels.convolution_transpose, window)


_STEPS: dict[str, Callable[[Machine, Node], _Value]] = {
    "Input": Machine._input,
    "BOp": Machine._binary,
    "UOp": Machine._negation,
    "Func": Machine._function,
    "FusedBatchNorm": Machine._batch_norm,
    "Pool": Machine._pool,
    "Reduce": Machine._reduce,
    "ArgMax": Machine._arg_max,
    "Transpose": Machine._transpose,
    "Reshape": Machine._reshape,
    "Slice": Machine._slice,
    "UninterpFuncCall": Machine._call,
}
