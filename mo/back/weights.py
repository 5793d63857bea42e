"""Streams constants into one file, a block at a time, storing equal ones once."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from typing import BinaryIO, NamedTuple

import numpy as np
import xxhash

from mo import ops
from mo.back.encoder import Encoder
from mo.back.half import Damage
from mo.graph.folding import DeferredTensor
from mo.graph.graph import Graph, Port
from mo.graph.low_bit import PackedBytes, PackedTensor
from mo.graph.op import Constant
from mo.graph.tensors import ArrayTensor, Tensor
from mo.graph.types import F16, F32, DType, TensorType

# From the stored element type.
Header = Callable[[DType], bytes]


class Packed(NamedTuple):
    """Marks an input that is stored in its low-bit type if it is a constant that has one, and the target has it too."""

    port: Port


def packed_bytes(tensor: Tensor) -> Tensor:
    """For a tensor that has a `packing`."""
    if isinstance(tensor, PackedTensor):
        return tensor.bytes
    assert tensor.packing is not None
    flat = (tensor.size,)
    operands = [tensor, ArrayTensor(np.array(flat))]
    return PackedBytes(
        DeferredTensor(ops.Reshape(), operands, [TensorType(tensor.dtype, flat)], 0, flat), tensor.packing
    )


class Stored(NamedTuple):
    offset: int
    length: int
    dtype: DType


class WeightFile:
    """Use as a context manager. The large constants of `graph` are prepared ahead, on a few threads."""

    def __init__(self, file: BinaryIO, graph: Graph, *, compress: bool) -> None:
        self._file = file
        self._end = file.tell()
        self._by_digest: dict[Hashable, Stored] = {}
        self._by_tensor: dict[tuple[Tensor, bool, Hashable], Stored] = {}
        tensors = [node.op.tensor for node in graph.ordered() if isinstance(node.op, Constant)]
        tensors = [tensor.bytes if isinstance(tensor, PackedTensor) else tensor for tensor in tensors]
        self._encoder = Encoder(
            (tensor, F16 if compress and tensor.dtype == F32 else tensor.dtype) for tensor in tensors
        )

    def __enter__(self) -> WeightFile:
        return self

    def __exit__(self, *_: object) -> None:
        self._encoder.close()

    def store(
        self, tensor: Tensor, *, compress: bool = False, header: Header | None = None, label: Hashable = None
    ) -> Stored:
        """With `compress`, FP32 values are stored as FP16 unless that harms them.

        A `header` goes in front of the values. Tensors that have one are equal only if their `label` is too.
        """
        key = tensor, compress and tensor.dtype == F32, label
        if key not in self._by_tensor:
            # Harm is rare and shows only after the last block, so the file is rewound rather than read twice.
            stored = (key[1] and self._write(tensor, F16, header, label)) or self._write(
                tensor, tensor.dtype, header, label
            )
            assert stored
            self._by_tensor[key] = stored
            tensor.release()
        return self._by_tensor[key]

    def _write(self, tensor: Tensor, dtype: DType, header: Header | None, label: Hashable) -> Stored | None:
        lead = header(dtype) if header else bytes(-self._end % dtype.itemsize)
        self._file.write(lead)
        digest, damage = xxhash.xxh3_128(), Damage(tensor.shape)
        for region, block, found in self._encoder.blocks(tensor, dtype):
            data = block.reshape(-1).view(np.uint8).data
            digest.update(data)
            self._file.write(data)
            damage.add(region, found)
        stored = Stored(self._end + len(lead), tensor.size * dtype.itemsize, dtype)
        key = digest.digest(), dtype, label
        if (is_harmful := damage.is_harmful) or key in self._by_digest:
            self._file.seek(self._end)
            self._file.truncate()
            return None if is_harmful else self._by_digest[key]
        self._by_digest[key], self._end = stored, stored.offset + stored.length
        return stored
