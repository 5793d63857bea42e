"""Greedy decoding of connectionist temporal classification (CTC)."""

from __future__ import annotations

from mo import ops
from mo.builder import Builder
from mo.errors import ModelError
from mo.front.common.formulas import arg_max
from mo.graph.graph import Operand, Port
from mo.graph.types import I64


def steps_within(b: Builder, scores: Port, lengths: Port) -> Port:
    """Boolean [batch, time]: which steps of `scores` [batch, time, classes] belong to their sequence."""
    return b.apply(ops.Less(), b.range(0, b.size_of(scores, 1)), b.unsqueeze(b.convert(lengths, I64), [1]))


def greedy_decode(
    b: Builder, scores: Port, lengths: Port, blank: Operand, *, merge_repeated: bool
) -> tuple[Port, Port]:
    """The best class of each step, without the blanks. Of equal scores the first wins.

    `scores` are [batch, time, classes] and `lengths` [batch]; `blank` is one class number that is not negative.
    The results are int64: the labels [batch, time], filled up with -1, and their counts [batch].
    """
    if scores.rank != 3 or lengths.rank != 1:
        raise ModelError(f"the scores {scores.type} and the lengths {lengths.type} do not make a batch of sequences")
    best, steps = arg_max(b, scores, 2), b.size_of(scores, 1)
    is_label = b.apply(ops.NotEqual(), best, b.convert(b.scalar(blank), I64))
    kept = b.apply(ops.LogicalAnd(), is_label, steps_within(b, scores, lengths))
    if merge_repeated:
        previous = b.slice(b.pad(best, [0, 1], [0, 0], -1), [1], [0], [-1])
        kept = b.apply(ops.LogicalAnd(), kept, b.apply(ops.NotEqual(), best, previous))
    ones = b.convert(kept, I64)
    # What is dropped goes to a spare column, so that no size depends on the data.
    places = b.select(kept, b.apply(ops.CumSum(axis=1, exclusive=True), ones), steps)
    labels = b.apply(ops.ScatterElements(axis=1), b.fill([b.size_of(scores, 0), steps + 1], -1, I64), places, best)
    return b.slice(labels, [1], [0], [-1]), b.reduce(ops.ReduceSum, ones, [1])
