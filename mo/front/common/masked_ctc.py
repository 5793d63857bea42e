"""Caffe's form of greedy CTC decoding, which IR took over."""

from __future__ import annotations

from mo import ops
from mo.builder import Builder
from mo.errors import ModelError
from mo.front.common.ctc import greedy_decode
from mo.graph.graph import Port
from mo.graph.types import I32


def decode_by_mask(b: Builder, scores: Port, mask: Port, blank: int, *, merge_repeated: bool) -> Port:
    """Scores [time, batch, classes] -> labels [batch, time, 1, 1] of the same type, filled up with -1.

    A sequence ends at the first zero of `mask` [time, batch]. A negative `blank` stands for the last class.
    """
    if scores.rank != 3 or mask.rank != 2:
        raise ModelError(f"the scores {scores.type} and the mask {mask.type} do not make a batch of sequences")
    zeros_so_far = b.apply(ops.CumSum(axis=0), b.convert(b.elementwise(ops.Equal(), mask, 0), I32))
    lengths = b.reduce(ops.ReduceSum, b.convert(b.elementwise(ops.Equal(), zeros_so_far, 0), I32), [0])
    blank_class = b.size_of(scores, 2) - 1 if blank < 0 else blank
    labels, _ = greedy_decode(b, b.transpose(scores, (1, 0, 2)), lengths, blank_class, merge_repeated=merge_repeated)
    return b.unsqueeze(b.convert(labels, scores.dtype), [2, 3])
