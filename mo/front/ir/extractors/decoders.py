"""Greedy CTC decoding."""

from __future__ import annotations

from typing import Literal

from mo.builder import Builder
from mo.front.common.ctc import greedy_decode
from mo.front.common.masked_ctc import decode_by_mask
from mo.front.extractors import extractor
from mo.front.ir.values import element_type
from mo.front.source import SourceNode
from mo.graph.graph import Port


@extractor("ir", "CTCGreedyDecoder")
def by_mask(b: Builder, node: SourceNode, scores: Port, mask: Port, *, ctc_merge_repeated: bool = True) -> Port:
    return decode_by_mask(b, scores, mask, -1, merge_repeated=ctc_merge_repeated)


@extractor("ir", "CTCGreedyDecoderSeqLen")
def by_lengths(
    b: Builder,
    node: SourceNode,
    scores: Port,
    lengths: Port,
    blank: Port | None = None,
    *,
    merge_repeated: bool = True,
    classes_index_type: Literal["i32", "i64"] = "i32",
    sequence_length_type: Literal["i32", "i64"] = "i32",
) -> list[Port]:
    blank = blank or b.size_of(scores, -1) - 1
    labels, counts = greedy_decode(b, scores, lengths, blank, merge_repeated=merge_repeated)
    return [b.convert(labels, element_type(classes_index_type)), b.convert(counts, element_type(sequence_length_type))]
