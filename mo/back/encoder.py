"""Reads, computes and casts the blocks of constants on a few threads, a little ahead of the writer."""

from __future__ import annotations

import itertools
import os
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np

from mo.back.half import Findings, to_half
from mo.graph.tensors import BLOCK, Region, Tensor, whole
from mo.graph.types import Array, DType

# A tensor, and the element type to store it in.
Request = tuple[Tensor, DType]

_THREADS = min(4, os.cpu_count() or 1)
_AHEAD = 3 * _THREADS


def _encode(request: Request, region: Region) -> tuple[Array, Findings]:
    tensor, dtype = request
    block = tensor.read(region)
    if dtype == tensor.dtype:
        return np.ascontiguousarray(block), Findings()
    return to_half(block, is_whole=block.size == tensor.size)


class Encoder:
    """`expected` is a guess at what will be asked for, and in what order. A wrong guess only costs time."""

    def __init__(self, expected: Iterable[Request]) -> None:
        self._expected = {tensor: dtype for tensor, dtype in expected if _is_large(tensor)}
        self._pool = ThreadPoolExecutor(_THREADS)
        self._unstarted: Iterator[tuple[Request, Region]] = iter(())
        self._started: deque[tuple[Request, Future[tuple[Array, Findings]]]] = deque()

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)

    def blocks(self, tensor: Tensor, dtype: DType) -> Iterator[tuple[Region, Array, Findings]]:
        request = tensor, dtype
        if not _is_large(tensor):
            yield (region := whole(tensor.shape)), *_encode(request, region)
            return
        self._expected.pop(tensor, None)
        if not self._started or self._started[0][0] != request:
            self._restart(request)
        for wanted in tensor.blocks():
            for planned, region in itertools.islice(self._unstarted, _AHEAD - len(self._started)):
                self._started.append((planned, self._pool.submit(_encode, planned, region)))
            yield wanted, *self._started.popleft()[1].result()

    def _restart(self, first: Request) -> None:
        while self._started:
            self._started.pop()[1].cancel()
        requests = [first, *self._expected.items()]
        self._unstarted = ((request, region) for request in requests for region in request[0].blocks())


def _is_large(tensor: Tensor) -> bool:
    return tensor.size > BLOCK // 8
