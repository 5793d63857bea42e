"""Reads the weights. Their records have no names, so each is checked against the variable whose turn it is."""

from __future__ import annotations

import math
import struct
from collections.abc import Mapping

from mo.errors import ModelError, UnsupportedError
from mo.front.detection import check_not_impostor
from mo.front.paddle.program import NUMPY_TYPES, TYPE_NAMES
from mo.graph.files import MappedFile
from mo.graph.tensors import MAX_RANK, FileTensor, Tensor, checked_shape
from mo.graph.types import DType, TensorType, format_shape
from mo.wire import VARINT, WireError, fields, read_varint

# Two versions, both 0, around the count of sequence levels, and then the length of the description.
_HEADER = struct.Struct("<IQII")
_LONGEST_DESCRIPTION = 11 * (MAX_RANK + 1)


def read_weights(graph: MappedFile, variables: Mapping[str, TensorType | None]) -> dict[str, Tensor]:
    types: dict[str, TensorType] = {}
    for name, type in sorted(variables.items()):
        if type is None:
            raise UnsupportedError(f"the weight '{name}' is bfloat16 or complex; export the model in float32")
        types[name] = type
    if not types:
        return {}
    if graph.path is None:
        raise ModelError("the model's weights are in a file of their own, so it must be given as a path")
    usual = "__params__" if graph.path.name == "__model__" else f"{graph.path.stem}.pdiparams"
    for name in (usual, "__params__", "params"):
        if graph.path.with_name(name).exists():
            return _records(graph.open_companion(name), types)
    if graph.path.suffix in (".json", ".pdmodel") or not any(
        path.name in types for path in graph.path.parent.iterdir()
    ):
        raise ModelError(f"The weights of '{graph.name}' are missing: there is no '{usual}' beside it")
    return {name: _records(graph.open_companion(name), {name: type})[name] for name, type in types.items()}


def _records(file: MappedFile, types: Mapping[str, TensorType]) -> dict[str, Tensor]:
    check_not_impostor(file)
    tensors: dict[str, Tensor] = {}
    offset = 0
    for name, wanted in types.items():
        if offset == len(file):
            raise ModelError(f"'{file.name}' ends before '{name}': it is cut short, or has another model's weights")
        dtype, dims, offset = _description(file, offset, name)
        if not _fits(TensorType(dtype, dims), wanted):
            raise ModelError(
                f"'{file.name}' has another model's weights: '{name}' is {wanted}, "
                f"but its record is {dtype}{format_shape(dims)}"
            )
        length = math.prod(checked_shape(dims, stored=True)) * dtype.itemsize
        tensors[name] = FileTensor(file, offset, length, dtype, dims)
        offset += length
    if offset != len(file):
        raise ModelError(f"'{file.name}' has another model's weights: {len(file) - offset} bytes are left over")
    return tensors


def _fits(found: TensorType, wanted: TensorType) -> bool:
    """Quantization tools store int8 for a variable that they leave a float, and mix the shapes [] and [1]."""
    if found.dtype == "int8" and wanted.is_float:
        found = found.with_dtype(wanted.dtype)
    return found.may_equal(wanted) or (found.dtype == wanted.dtype and {found.dims, wanted.dims} == {(), (1,)})


def _description(file: MappedFile, offset: int, name: str) -> tuple[DType, list[int], int]:
    """The element type and the shape of the record at `offset`, and where its data starts."""
    cut_short = ModelError(f"'{file.name}' ends inside the record of '{name}': it is cut short")
    damaged = ModelError(f"'{file.name}' is damaged, or holds no Paddle weights: '{name}' has no valid record")
    start = offset + _HEADER.size
    if start > len(file):
        raise cut_short
    *zeros, length = _HEADER.unpack_from(file.data, offset)
    if any(zeros) or length > _LONGEST_DESCRIPTION:
        raise damaged
    if start + length > len(file):
        raise cut_short
    file.note_read(length)
    numbers: dict[int, list[int]] = {1: [], 2: []}
    try:
        for number, wire_type, _, first, _ in fields(file.data, start, start + length):
            if wire_type != VARINT or number not in numbers:
                raise damaged
            numbers[number].append(read_varint(file.data, first, start + length)[0])
    except WireError:
        raise damaged from None
    if len(numbers[1]) != 1 or TYPE_NAMES.get(numbers[1][0]) not in NUMPY_TYPES:
        raise damaged
    return NUMPY_TYPES[TYPE_NAMES[numbers[1][0]]], numbers[2], start + length
