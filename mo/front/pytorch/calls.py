"""Extractors whose parameters have the names of the ATen schema.

An argument such as `other` or `size` may be a number in one node and computed in the next, so all are keyword-only.
As for any extractor, the signature is the contract: an argument that it lacks, or of another type, is refused.
"""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from mo import ops
from mo.errors import ModelError, UnsupportedError
from mo.front.common.complex_numbers import Complex
from mo.front.extractors import Extractor, Function, Handle, Value, extractor
from mo.front.importer import Importer
from mo.front.pytorch.metadata import Meta
from mo.front.source import SourceNode
from mo.graph.graph import Port
from mo.graph.types import BOOL, I32, DType

# The attribute that holds a node's `Stated`.
STATED = "mo.stated"
# Where and how a tensor is stored does not change its values.
IGNORED = frozenset({STATED, "device", "layout", "memory_format", "non_blocking", "pin_memory"})
# The arguments that hold the values of an op `by_parts`.
_VALUES = frozenset({"x", "src", "tensors"})


@dataclass(frozen=True)
class Input:
    """Stands for one of the node's inputs within an argument."""

    position: int


class Stated(NamedTuple):
    """What the file says of a node, besides its plain arguments."""

    # The arguments that consist of inputs alone.
    operands: Mapping[str, Any]
    # None for a result that is None.
    results: tuple[Meta | None, ...]
    x: Meta | None = None


class Call(NamedTuple):
    # Without the namespace.
    op: str
    stated: Stated

    @property
    def result(self) -> Meta:
        if not self.stated.results or self.stated.results[0] is None:
            raise ModelError("the file states no type for its result")
        return self.stated.results[0]

    @property
    def dtype(self) -> DType:
        """The type of the first result, which PyTorch's promotion rules chose."""
        return self.result.dtype

    @property
    def numeric(self) -> DType:
        """The type to compute in. Booleans have no arithmetic, and OpenVINO's on narrow integers saturates."""
        return I32 if self.dtype == BOOL or _is_narrow(self.dtype) else self.dtype

    @property
    def x(self) -> Meta:
        if self.stated.x is None:
            raise ModelError("its first argument is not a tensor")
        return self.stated.x


def aten(
    *names: str, ignore: Iterable[str] = (), by_parts: bool = False, lifts_scalars: bool = False
) -> Callable[[Function], Extractor]:
    """Declares the extractor of all overloads of these ops, whose results then take the types that the file states.

    An op `by_parts` acts on the real and the imaginary part of complex values alike.
    One that `lifts_scalars` sees a scalar x as a vector, since PyTorch lets axis 0 of a scalar be named.
    """
    ops = [name if "." in name else f"aten.{name}" for name in names]

    def declare(function: Function) -> Extractor:
        # It serves no op itself, and only checks the arguments against the function's signature.
        inner = Extractor("pytorch", (), function, ignore, replace=False, lenient=False)

        def run(b: Importer, node: SourceNode, call: Call, arguments: dict[str, Any]) -> list[Any]:
            results = function(
                b, call, **inner.bind_attributes(dataclasses.replace(node, attributes=arguments), IGNORED)
            )
            return [results] if isinstance(results, Port | Handle) else list(results)

        def extract(b: Importer, node: SourceNode, /, *inputs: Port | Handle, **attributes: Any) -> list[Value | None]:
            stated: Stated = node.attributes[STATED]
            call = Call(node.op.partition(".")[2], stated)
            arguments = {name: _resolved(value, inputs) for name, value in {**stated.operands, **attributes}.items()}
            x = arguments.get("x")
            is_lifted = lifts_scalars and isinstance(x, Port) and x.rank == 0
            if is_lifted:
                arguments["x"] = b.unsqueeze(arguments["x"], [0])
            if by_parts and any(meta and meta.is_complex for meta in stated.results):
                parts = [run(b, node, call, part) for part in _parts(b, arguments)]
                results = list(map(Complex, *parts))
            else:
                results = run(b, node, call, arguments)
            return [_as_stated(b, *pair, is_lifted) for pair in zip(results, stated.results, strict=False)]

        # The manual's table of ops goes by the module.
        extract.__module__ = function.__module__
        return extractor("pytorch", *ops)(extract)

    return declare


def _resolved(value: Any, inputs: Sequence[Value]) -> Any:
    if isinstance(value, Input):
        return inputs[value.position]
    return tuple(_resolved(item, inputs) for item in value) if isinstance(value, tuple) else value


def _parts(b: Importer, arguments: dict[str, Any]) -> list[dict[str, Any]]:
    """The arguments for the real part of the result, and those for the imaginary part."""
    real, imaginary = dict(arguments), dict(arguments)
    for name in _VALUES & arguments.keys():
        value = arguments[name]
        if isinstance(value, tuple):
            numbers = [Complex.of(b, item) for item in value]
            real[name], imaginary[name] = [z.real for z in numbers], [z.imaginary for z in numbers]
        else:
            number = Complex.of(b, value if isinstance(value, Complex) else b.constant(value))
            real[name], imaginary[name] = number.real, number.imaginary
    return [real, imaginary]


def _is_narrow(dtype: DType) -> bool:
    return dtype.kind in "iu" and dtype.itemsize < I32.itemsize


def _wrapped(b: Importer, x: Port, dtype: DType) -> Port:
    """An integer that does not fit a narrow type wraps around in PyTorch."""
    if x.type.is_integer and _is_narrow(dtype) and not np.can_cast(x.dtype, dtype):
        x, limits = b.convert(x, np.promote_types(x.dtype, I32)), np.iinfo(dtype)
        x = b.elementwise(ops.FloorMod(), x - limits.min, 2**limits.bits) + limits.min
    return b.convert(x, dtype)


def _as_stated(b: Importer, value: Port | Complex | None, meta: Meta | None, is_lifted: bool) -> Value | None:
    if value is None or meta is None:
        return None
    if isinstance(value, Complex) != meta.is_complex:
        raise UnsupportedError(f"a result of {meta.element} is not supported")

    def fitted(port: Port) -> Port:
        if is_lifted and meta.rank == 0:
            port = b.scalar(port)
        if port.rank != meta.rank:
            raise UnsupportedError(f"its result is {port.type}, but had rank {meta.rank} when the model was exported")
        return _wrapped(b, port, meta.dtype)

    return Complex(fitted(value.real), fitted(value.imaginary)) if isinstance(value, Complex) else fitted(value)
