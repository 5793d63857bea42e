"""Streams constants into one file, a block at a time, storing equal ones once."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from typing import BinaryIO, NamedTuple

import numpy as np
import xxhash

from mo.back.encoder import Encoder
from mo.back.half import Damage
from mo.graph.graph import Graph
from mo.graph.op import Constant
from mo.graph.tensors import Tensor
from mo.graph.types import F16, F32, DType

# From the stored element type.
Header = Callable[[DType], bytes]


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
        self._by_tensor: dict[tuple[Tensor, bool], Stored] = {}
        tensors = [node.op.tensor for node in graph.ordered() if isinstance(node.op, Constant)]
        self._encoder = Encoder(
            (tensor, F16 if compress and tensor.dtype == F32 else tensor.dtype) for tensor in tensors
        )

    def __enter__(self) -> WeightFile:
        return self

    def __exit__(self, *_: object) -> None:
        self._encoder.close()

    def store(self, tensor: Tensor, *, compress: bool = False, header: Header | None = None) -> Stored:
        """With `compress`, FP32 values are stored as FP16 unless that harms them.

        A `header` goes in front of the values. Tensors that have one are equal only if their types are too.
        """
        key = tensor, compress and tensor.dtype == F32
        if key not in self._by_tensor:
            # Harm is rare and shows only after the last block, so the file is rewound rather than read twice.
            stored = (key[1] and self._write(tensor, F16, header)) or self._write(tensor, tensor.dtype, header)
            assert stored
            self._by_tensor[key] = stored
            tensor.release()
        return self._by_tensor[key]

    def _write(self, tensor: Tensor, dtype: DType, header: Header | None) -> Stored | None:
        lead = header(dtype) if header else bytes(-self._end % dtype.itemsize)
        self._file.write(lead)
        digest, damage = xxhash.xxh3_128(), Damage(tensor.shape)
        for region, block, found in self._encoder.blocks(tensor, dtype):
            data = block.reshape(-1).view(np.uint8).data
            digest.update(data)
            self._file.write(data)
            damage.add(region, found)
        stored = Stored(self._end + len(lead), tensor.size * dtype.itemsize, dtype)
        key = digest.digest(), dtype, header and tensor.shape
        if (is_harmful := damage.is_harmful) or key in self._by_digest:
            self._file.seek(self._end)
            self._file.truncate()
            return None if is_harmful else self._by_digest[key]
        self._by_digest[key], self._end = stored, stored.offset + stored.length
        return stored
