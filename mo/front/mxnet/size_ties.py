"""Which sizes an op ties together, so that one of them tells the others."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

from mo.front.mxnet.extractors import elementwise
from mo.front.source import SourceNode
from mo.graph.types import Ints

_SAME_SHAPE = {
    *(op for op in elementwise.binary.ops if not op.startswith("broadcast")),
    *elementwise.unary.ops, *elementwise.with_scalar.ops, *elementwise.identity.ops, *elementwise.add_n.ops,
    *elementwise.cast.ops, "Activation", "Dropout", "LogisticRegressionOutput", "clip", "hard_sigmoid", "smooth_l1",
    "softmax", "log_softmax", "softmin", "SoftmaxActivation", "reverse", "flip", "sort", "argsort",
}  # fmt: skip


@dataclass(frozen=True)
class Size:
    """The size that is looked for is `factor` times that of this tensor's axis, plus `offset`.

    Without an axis it is the whole shape, and without a tensor just the offset.
    """

    tensor: str
    axis: int | None
    # None where it is unknown. Then only ops that keep the shape are followed.
    rank: int | None
    # The product of the tensor's other sizes, or 0 if that is unknown.
    others: int = 0
    factor: Fraction = Fraction(1)
    offset: Fraction = Fraction(0)

    @classmethod
    def of(cls, tensor: str, shape: Ints, axis: int) -> Size:
        others = math.prod(max(size, 0) for at, size in enumerate(shape) if at != axis)
        return cls(tensor, axis, len(shape), others)


@dataclass(frozen=True)
class _Tie:
    """A size that has an axis, at one op."""

    node: SourceNode
    size: Size
    axis: int
    rank: int

    @property
    def is_output(self) -> bool:
        return self.size.tensor in self.node.outputs

    @property
    def is_data(self) -> bool:
        return self.size.tensor == self.node.inputs[0]

    def number(self, name: str, default: int) -> int:
        """An attribute. One of the wrong type is left for the extractor to refuse."""
        value = self.node.attributes.get(name)
        return value if isinstance(value, int) else default

    def numbers(self, name: str) -> Ints:
        value = self.node.attributes.get(name)
        values = value if isinstance(value, tuple) else (value,)
        return values if all(isinstance(item, int) for item in values) else ()

    def at(self, tensors: Sequence[str], axis: int | None = None, rank: int | None = None) -> list[Size]:
        """The same size in other tensors, by default on the same axis."""
        axis, rank = self.axis if axis is None else axis, rank or self.rank
        return [replace(self.size, tensor=tensor, axis=axis, rank=rank, others=0) for tensor in tensors]


def tied_sizes(node: SourceNode, size: Size) -> Sequence[Size]:
    """What `size`, of an input or an output of the node, is in terms of the node's other tensors."""
    if not node.inputs:
        return []
    if node.op in _SAME_SHAPE:
        return [replace(size, tensor=tensor) for tensor in (*node.inputs, node.outputs[0])]
    if node.op == "where":
        # The condition may be a vector, so it tells nothing of the others' shape.
        is_vector = size.tensor == node.inputs[0] and size.rank in (1, None)
        return [] if is_vector else [replace(size, tensor=tensor) for tensor in (*node.inputs[1:], node.outputs[0])]
    if size.axis is None or size.rank is None or node.op not in _RULES:
        return []
    return list(_RULES[node.op](_Tie(node, size, size.axis, size.rank)))


def _concat(tie: _Tie) -> Iterator[Size]:
    if tie.axis != tie.number("dim", 1) % tie.rank:
        yield from tie.at([*tie.node.inputs, tie.node.outputs[0]])


def _across_an_axis(tie: _Tie, axis: int, having: Sequence[str], lacking: Sequence[str]) -> Iterator[Size]:
    """For an op that adds or removes an axis."""
    if tie.size.tensor in lacking:
        position = tie.axis + 1 if tie.axis >= axis % (tie.rank + 1) else tie.axis
        yield from tie.at(having, position, tie.rank + 1)
    elif tie.axis != axis % tie.rank:
        yield from tie.at(having)
        yield from tie.at(lacking, tie.axis - 1 if tie.axis > axis % tie.rank else tie.axis, tie.rank - 1)


def _split(tie: _Tie) -> Iterator[Size]:
    node, axis = tie.node, tie.number("axis", 1)
    if tie.number("squeeze_axis", 0):
        yield from _across_an_axis(tie, axis, node.inputs, node.outputs)
    elif tie.axis != axis % tie.rank:
        yield from tie.at([*node.inputs, *node.outputs])


def _expand_dims(tie: _Tie) -> Iterator[Size]:
    return _across_an_axis(tie, tie.number("axis", 0), tie.node.outputs, tie.node.inputs)


def _pick(tie: _Tie) -> Iterator[Size]:
    if not tie.number("keepdims", 0):
        yield from _across_an_axis(tie, tie.number("axis", -1), tie.node.inputs[:1], tie.node.inputs[1:])


def _transpose(tie: _Tie) -> Iterator[Size]:
    order = [axis % tie.rank for axis in tie.numbers("axes") or reversed(range(tie.rank))]
    if sorted(order) != list(range(tie.rank)):
        return
    if tie.is_output:
        yield from tie.at(tie.node.inputs, order[tie.axis])
    else:
        yield from tie.at(tie.node.outputs, order.index(tie.axis))


def _fully_connected(tie: _Tie) -> Iterator[Size]:
    flattens = tie.number("flatten", 1)
    if tie.axis > 0 and (flattens or tie.axis == tie.rank - 1):
        return
    if tie.is_data:
        yield from tie.at(tie.node.outputs, rank=2 if flattens else tie.rank)
    elif tie.is_output and not flattens:
        yield from tie.at(tie.node.inputs[:1])
    elif tie.is_output:
        yield replace(tie.size, tensor=tie.node.inputs[0], rank=None, others=0)


def _convolution(tie: _Tie) -> Iterator[Size]:
    if tie.axis == 0 and (tie.is_data or tie.is_output):
        yield from tie.at([tie.node.inputs[0], tie.node.outputs[0]])
    elif tie.axis > 1 and tie.is_data and not str(tie.node.attributes.get("layout")).endswith("C"):
        defaults = {"kernel": 1, "stride": 1, "dilate": 1, "pad": 0}
        kernel, stride, gap, pad = ((*tie.numbers(name)[tie.axis - 2 :], usual)[0] for name, usual in defaults.items())
        if stride == 1:
            (result,) = tie.at(tie.node.outputs[:1])
            yield replace(result, offset=result.offset + result.factor * (gap * (kernel - 1) - 2 * pad))


def _reshape(tie: _Tie) -> Iterator[Size]:
    codes, size = tie.numbers("shape"), tie.size
    if not tie.is_data or not codes or tie.number("reverse", 0):
        return
    if tie.axis < len(codes) and codes[tie.axis] == 0 and min(codes[: tie.axis], default=0) >= -1:
        yield replace(size, tensor=tie.node.outputs[0], rank=len(codes) if min(codes) >= -1 else None, others=0)
    elif size.others and min(codes) > 0:
        yield Size("", 0, 1, offset=size.offset + size.factor * Fraction(math.prod(codes), size.others))
    elif size.others and sorted(code for code in codes if code <= 0) == [-1]:
        factor = size.factor * Fraction(-math.prod(codes), size.others)
        yield Size(tie.node.outputs[0], codes.index(-1), len(codes), -math.prod(codes), factor, size.offset)


def _recurrent(tie: _Tie) -> Iterator[Size]:
    """The batch is the second axis of the data, the states and the results."""
    states = tie.node.inputs[2 : 4 if tie.node.attributes.get("mode") == "lstm" else 3]
    tensors = [tie.node.inputs[0], *states, *tie.node.outputs]
    if tie.axis == 1 and tie.size.tensor in tensors:
        yield from tie.at(tensors)


_RULES: dict[str, Callable[[_Tie], Iterator[Size]]] = {
    "Concat": _concat, "concat": _concat, "SliceChannel": _split, "split": _split, "expand_dims": _expand_dims,
    "pick": _pick, "transpose": _transpose, "FullyConnected": _fully_connected, "Convolution": _convolution,
    "Convolution_v1": _convolution, "Reshape": _reshape, "reshape": _reshape, "RNN": _recurrent,
}  # fmt: skip
