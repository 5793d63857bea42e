"""Stores constants: inside the model file, or in a data file beside it where they would not fit."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from mo.back.onnx import messages
from mo.back.weights import WeightFile, packed_bytes
from mo.graph.graph import Graph
from mo.graph.op import Constant
from mo.graph.tensors import Tensor
from mo.graph.types import Array, DType

# Shape inference reads no external data, so shapes, axes and the like stay in the model.
_SMALLEST_EXTERNAL = 1024
_BYTES_PER_NODE = 1024


class DataFile(NamedTuple):
    name: str
    weights: WeightFile


def needs_data_file(graph: Graph) -> bool:
    nodes = list(graph.walk())
    tensors = {node.op.tensor for node in nodes if isinstance(node.op, Constant)}
    size = sum(tensor.size * tensor.dtype.itemsize for tensor in tensors)
    return size + _BYTES_PER_NODE * len(nodes) > messages.MAX_BYTES


class Initializers:
    """All belong to the main graph, where its bodies see them too."""

    def __init__(self, inline: WeightFile, data: DataFile | None, unique: Callable[[str], str]) -> None:
        self._inline = inline
        self._data = data
        self._unique = unique
        self._names: dict[object, str] = {}
        # The encoded initializers that are not streamed: copies, and those whose values lie in the data file.
        self.encoded: list[bytes] = []

    def add(self, tensor: Tensor, hint: str, compress: bool, *, packed: bool = False) -> tuple[str, DType]:
        """The name of the initializer, and the type that it is stored in unless it is `packed`."""
        name, kind = self._unique(hint), tensor.packing.name if packed and tensor.packing else None
        data, label = packed_bytes(tensor) if kind else tensor, (tensor.shape, kind)
        if self._data and tensor.size >= _SMALLEST_EXTERNAL:
            stored = self._data.weights.store(data, compress=compress)
            if self._names.setdefault((stored, label), name) == name:
                place = {"location": self._data.name, "offset": stored.offset, "length": stored.length}
                self.encoded.append(messages.external_initializer(name, kind or stored.dtype, tensor.shape, **place))
            return self._names[stored, label], stored.dtype

        def header(dtype: DType) -> bytes:
            return messages.initializer_start(name, kind or dtype, tensor.shape, data.size * dtype.itemsize)

        stored = self._inline.store(data, compress=compress, header=header, label=label)
        return self._names.setdefault(stored, name), stored.dtype

    def add_copy(self, values: Array, hint: str) -> str:
        """The name of a small initializer that is stored even if an equal one is there."""
        self.add_default(name := self._unique(hint), values)
        return name

    def add_default(self, name: str, values: Array) -> None:
        """Under this very name, which may be an input's."""
        self.encoded.append(
            messages.initializer_start(name, values.dtype, values.shape, values.nbytes) + values.tobytes()
        )
