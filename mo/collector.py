"""Rests Python's cycle collector: a conversion makes many objects, and keeps most."""

from __future__ import annotations

import gc
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_RESTING = (1_000_000, 10, 100)
_lock = threading.Lock()
# The thresholds from before, once for each conversion that is running.
_before: list[tuple[int, int, int]] = []


@contextmanager
def resting_collector() -> Iterator[None]:
    """The thresholds are the whole process's, so the last conversion to end restores them."""
    with _lock:
        _before.append(_before[0] if _before else gc.get_threshold())
        if _before[0][0]:
            gc.set_threshold(*_RESTING)
    try:
        yield
    finally:
        with _lock:
            thresholds = _before.pop()
            if not _before:
                gc.set_threshold(*thresholds)
