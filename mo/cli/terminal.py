"""What the command line shows while it works."""

from __future__ import annotations

import contextlib
import logging
import os
import re
import sys
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from typing import TextIO

# Names come from the model, and a terminal would obey the control characters in them.
# Nor may a line break in one start a line that looks like one of ours.
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]|\n(?=\\s*\\[ )")
_QUIET_SECONDS = 1.0
_CLEAR_LINE = "\r" + " " * 60 + "\r"


def printable(text: str) -> str:
    return _CONTROLS.sub(lambda found: ascii(found[0])[1:-1], text)


def say(text: str, stream: TextIO | None = None) -> None:
    if (stream := stream or sys.stdout) is None:
        return
    encoding = stream.encoding or "utf-8"
    print(printable(text).encode(encoding, "backslashreplace").decode(encoding), file=stream, flush=True)


def is_standard_output(path: Path) -> bool:
    try:
        return str(path) == "-" or os.path.samestat(path.stat(), os.fstat(1))
    except OSError:
        return False


class Progress:
    """One line on a terminal, which tells what a long conversion is doing. In a pipe it shows nothing."""

    def __init__(self) -> None:
        self.activity = "reading"
        self.is_shown = sys.stderr is not None and sys.stderr.isatty()
        self._done = threading.Event()
        self._thread = threading.Thread(target=self._tick, daemon=True)
        self._drawn = False

    def tell(self, activity: str) -> None:
        self.activity = activity

    def __enter__(self) -> Progress:
        if self.is_shown:
            self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._done.set()
        if self.is_shown:
            self._thread.join()
        self.clear()

    def clear(self) -> None:
        if self._drawn:
            self._drawn = False
            print(end=_CLEAR_LINE, file=sys.stderr, flush=True)

    def _tick(self) -> None:
        start = time.monotonic()
        while not self._done.wait(0.25 if self._drawn else _QUIET_SECONDS):
            self._drawn = True
            print(end=f"{_CLEAR_LINE}[ {time.monotonic() - start:.0f} s ] {self.activity}", file=sys.stderr, flush=True)


class _Handler(logging.Handler):
    def __init__(self, progress: Progress) -> None:
        super().__init__()
        self._progress = progress

    def emit(self, record: logging.LogRecord) -> None:
        self._progress.clear()
        say(f"[ {record.levelname} ] {record.getMessage()}", sys.stderr)


@contextlib.contextmanager
def showing(level: str) -> Iterator[Progress]:
    """Show progress, and the log from this level up."""
    log = logging.getLogger("mo")
    with Progress() as progress:
        handler, before = _Handler(progress), log.level
        log.addHandler(handler)
        log.setLevel("DEBUG" if level == "NOTSET" else level)
        try:
            yield progress
        finally:
            log.removeHandler(handler)
            log.setLevel(before)
