"""Ops that search, sort, scatter or group elements."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal

from mo import ops
from mo.builder import Builder
from mo.errors import ModelError, UnsupportedError
from mo.front.common import selection, tables
from mo.front.common.reshaping import merge_axes
from mo.front.extractors import extractor
from mo.front.source import SourceNode
from mo.graph.graph import Port
from mo.graph.types import I32, I64, DType, Floats

# With any other policy, an index that is out of range is skipped instead of being an error.
Strict = Literal["", "DEFAULT", "ERROR"]
_COMBINATIONS: dict[str, selection.Combination] = {"Sum": "sum", "Prod": "prod", "Min": "min", "Max": "max"}
_UPDATES: dict[str, ops.Reduction] = {"Update": "none", "Add": "sum", "Sub": "sum", "Min": "min", "Max": "max"}


def _main_diagonal(b: Builder, x: Port) -> Port:
    rows, columns = b.size_of(x, -2), b.size_of(x, -1)
    return b.gather(merge_axes(b, x, x.rank - 2), b.range(0, b.minimum(rows, columns)) * (columns + 1), -1)


def _outer_diagonal(b: Builder, x: Port) -> Port:
    return b.reshape(selection.diagonal_matrix(b, b.reshape(x, [-1])), [b.shape_of(x)] * 2)


def _outer_diagonal_part(b: Builder, x: Port) -> Port:
    half = b.shape_of(x, range(x.rank // 2))
    return b.reshape(_main_diagonal(b, b.reshape(x, [b.reduce(ops.ReduceProd, half)] * 2)), half)


TABLE = [
    tables.unary("tf", "Where", selection.true_positions),
    tables.unary("tf", "MatrixDiag", selection.diagonal_matrix),
    tables.unary("tf", "MatrixDiagPart", _main_diagonal),
    tables.unary("tf", "Diag", _outer_diagonal),
    tables.unary("tf", "DiagPart", _outer_diagonal_part),
    tables.binary("tf", "MatrixSetDiag", selection.with_diagonal),
]


def _check_main(b: Builder, offsets: Port) -> None:
    if any(b.known_ints(offsets, "the diagonal's number")):
        raise UnsupportedError("only the main diagonal is supported")


# The alignment only arranges several diagonals.
@extractor("tf", "MatrixDiagV2", "MatrixDiagV3", ignore=["align"])
def matrix_diagonal(
    b: Builder, node: SourceNode, x: Port, offsets: Port, rows: Port, columns: Port, fill: Port
) -> Port:
    _check_main(b, offsets)
    sizes = [b.maximum(b.convert(size, I64), b.size_of(x, -1)) for size in (rows, columns)]
    return selection.with_diagonal(b, b.fill([b.shape_of(x, range(x.rank - 1)), *sizes], fill), x)


@extractor("tf", "MatrixSetDiagV2", "MatrixSetDiagV3", ignore=["align"])
def set_diagonal(b: Builder, node: SourceNode, x: Port, diagonal: Port, offsets: Port) -> Port:
    _check_main(b, offsets)
    return selection.with_diagonal(b, x, diagonal)


@extractor("tf", "MatrixDiagPartV2", "MatrixDiagPartV3", ignore=["align"])
def diagonal_part(b: Builder, node: SourceNode, x: Port, offsets: Port, fill: Port) -> Port:
    _check_main(b, offsets)
    return _main_diagonal(b, x)


# Without `sorted` any order will do.
@extractor("tf", "TopK", "TopKV2", ignore=["sorted", "Tk", "is_stable"])
def top_k(
    b: Builder, node: SourceNode, x: Port, count: Port | None = None, *, k: int = 0, index_type: DType = I32
) -> Sequence[Port]:
    return selection.top_k(b, x, b.convert(count, I32) if count else b.constant(k), index_type)


@extractor("tf", "GatherNd", "ResourceGatherNd", ignore=["dtype"])
def gather_nd(b: Builder, node: SourceNode, x: Port, indices: Port, *, bad_indices_policy: Strict = "") -> Port:
    return b.apply(ops.GatherND(), x, indices)


@extractor("tf", "ScatterNd")
def scatter_nd(
    b: Builder, node: SourceNode, indices: Port, updates: Port, shape: Port, *, bad_indices_policy: Strict = ""
) -> Port:
    return selection.scatter_into_zeros(b, indices, updates, shape)


@extractor("tf", *(f"TensorScatter{name}" for name in _UPDATES))
def tensor_scatter(
    b: Builder, node: SourceNode, x: Port, indices: Port, updates: Port, *, bad_indices_policy: Strict = ""
) -> Port:
    name = node.op.removeprefix("TensorScatter")
    return b.apply(ops.ScatterND(reduction=_UPDATES[name]), x, indices, -updates if name == "Sub" else updates)


@extractor("tf", "SparseToDense", ignore=["validate_indices"])
def sparse_to_dense(b: Builder, node: SourceNode, indices: Port, dims: Port, values: Port, default: Port) -> Port:
    return selection.sparse_to_dense(b, indices, dims, values, default)


@extractor("tf", *(f"UnsortedSegment{name}" for name in _COMBINATIONS), ignore=["Tnumsegments"])
def unsorted_segments(b: Builder, node: SourceNode, x: Port, ids: Port, count: Port) -> Port:
    return selection.segments(b, x, ids, count, _COMBINATIONS[node.op.removeprefix("UnsortedSegment")])


def _sorted_segments(b: Builder, x: Port, ids: Port, count: Port, name: str) -> Port:
    """A segment without members is 0, or 1 for a product."""
    result = selection.segments(b, x, ids, count, _COMBINATIONS.get(name, "sum"))
    if name in ("Sum", "Prod"):
        return result
    members = selection.segments(b, b.fill(b.shape_of(ids), 1, I32), ids, count, "sum")
    members = b.along_axis(members, 0, x.rank)
    if name in ("Min", "Max"):
        return b.select(b.convert(members, bool), result, 0)
    divisor = b.convert(b.maximum(members, 1), x.dtype)
    return result / (divisor if name == "Mean" else b.sqrt(divisor))


@extractor("tf", *(f"Segment{name}" for name in (*_COMBINATIONS, "Mean")))
def segments(b: Builder, node: SourceNode, x: Port, ids: Port) -> Port:
    return _sorted_segments(b, x, ids, selection.segment_count(b, ids), node.op.removeprefix("Segment"))


@extractor(
    "tf",
    *(f"SparseSegment{name}{form}" for name in ("Sum", "Mean", "SqrtN") for form in ("", "WithNumSegments")),
    ignore=["Tsegmentids", "Tnumsegments", "sparse_gradient"],
)
def sparse_segments(b: Builder, node: SourceNode, x: Port, rows: Port, ids: Port, count: Port | None = None) -> Port:
    name = node.op.removeprefix("SparseSegment").removesuffix("WithNumSegments")
    return _sorted_segments(b, b.gather(x, rows), ids, count or selection.segment_count(b, ids), name)


@extractor("tf", "Unique", "UniqueWithCounts")
def unique(b: Builder, node: SourceNode, x: Port, *, out_idx: DType = I32) -> Sequence[Port]:
    values, positions = selection.unique(b, x, out_idx)
    ones = b.fill(b.shape_of(x), 1, out_idx)
    return [values, positions, selection.segments(b, ones, positions, b.size_of(values, 0), "sum")]


@extractor("tf", "ListDiff")
def list_difference(b: Builder, node: SourceNode, x: Port, y: Port, *, out_idx: DType = I32) -> Sequence[Port]:
    matches = b.reduce(ops.ReduceSum, b.convert(b.apply(ops.Equal(), b.unsqueeze(x, [1]), y), I32), [1])
    kept = b.squeeze(selection.true_positions(b, b.elementwise(ops.Equal(), matches, 0)), [1])
    return [b.gather(x, kept), b.convert(kept, out_idx)]


@extractor("tf", "Bucketize")
def bucketize(b: Builder, node: SourceNode, x: Port, *, boundaries: Floats) -> Port:
    return selection.bucketize(b, x, boundaries)


@extractor("tf", "LowerBound", "UpperBound")
def search_sorted(b: Builder, node: SourceNode, rows: Port, values: Port, *, out_type: DType = I32) -> Port:
    compare = ops.Less() if node.op == "LowerBound" else ops.LessEqual()
    before = b.apply(compare, b.unsqueeze(rows, [1]), b.unsqueeze(values, [2]))
    return b.reduce(ops.ReduceSum, b.convert(before, out_type), [2])


@extractor("tf", "DynamicPartition")
def partition(b: Builder, node: SourceNode, x: Port, parts: Port, *, num_partitions: int) -> Sequence[Port]:
    if not parts.rank:
        x, parts = b.unsqueeze(x, [0]), b.unsqueeze(parts, [0])
    masks = (b.elementwise(ops.Equal(), parts, number) for number in range(num_partitions))
    return [b.apply(ops.GatherND(), x, selection.true_positions(b, mask)) for mask in masks]


@extractor("tf", "DynamicStitch", "ParallelDynamicStitch")
def stitch(b: Builder, node: SourceNode, *inputs: Port) -> Port:
    """Where two indices are equal, the later one wins. The parallel form leaves that open."""
    count = len(inputs) // 2
    if not count or len(inputs) % 2:
        raise ModelError("it takes as many lists of indices as tensors")
    pairs = list(zip(inputs[:count], inputs[count:], strict=True))
    flat = [b.reshape(at, [-1]) for at, _ in pairs]
    rows = [
        b.reshape(x, [b.shape_of(own), b.shape_of(x, range(at.rank, x.rank))])
        for own, (at, x) in zip(flat, pairs, strict=True)
    ]
    indices = b.concat(flat, 0)
    order = b.convert(b.range(0, b.size_of(indices, 0)), I32)
    length = selection.segment_count(b, indices)
    if node.op == "DynamicStitch":
        latest = selection.segments(b, order, indices, length, "max")
    else:
        latest = b.apply(ops.ScatterND(), b.fill([length], 0, I32), b.unsqueeze(indices, [1]), order)
    return b.gather(b.concat(rows, 0), b.maximum(latest, 0))
