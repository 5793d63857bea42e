"""Model files, mapped into memory without staying resident."""

from __future__ import annotations

import gc
import mmap
import os
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

from mo.errors import ModelError

_RESIDENT_BYTES = 8 << 20
# The kernel maps this much around each page that is touched.
FAULT_BYTES = 128 << 10


class Sources:
    """The files that one conversion has opened."""

    def __init__(self) -> None:
        # No output may take the place of these.
        self.paths: set[Path] = set()
        self.size = 0
        self._mapped: weakref.WeakKeyDictionary[MappedFile, os.stat_result] = weakref.WeakKeyDictionary()

    @contextmanager
    def recording(self) -> Iterator[None]:
        """Note each file that this thread opens meanwhile."""
        token = _recorder.set(self)
        try:
            yield
        finally:
            _recorder.reset(token)

    def add(self, file: MappedFile, path: Path, status: os.stat_result) -> None:
        self.size += status.st_size
        self.paths.add(path.absolute())
        self._mapped[file] = status
        file.mapped_from = path.absolute()

    def check_unchanged(self) -> None:
        """A file that is rewritten shows through its mapping. One that is replaced or deleted does not."""
        if self._changed():
            # It does not matter if only garbage still refers to it.
            gc.collect()
        if names := self._changed():
            raise ModelError(
                f"'{names[0]}' has changed since it was converted, and holds the weights; convert it again"
            )

    def _changed(self) -> list[str]:
        return [file.name for file, status in self._mapped.items() if file.has_changed_since(status)]


_recorder: ContextVar[Sources | None] = ContextVar("recorder", default=None)


class MappedFile:
    """The bytes of a file, or of a model that was handed over in memory (`path` is then None)."""

    __slots__ = ("__weakref__", "_resident", "data", "mapped_from", "name", "path")

    def __init__(self, data: bytes | mmap.mmap, path: Path | None = None) -> None:
        self.data = data
        self.path = path
        self.name = str(path or "<model in memory>")
        self._resident = 0
        # As an absolute path, since the working folder may change.
        self.mapped_from: Path | None = None

    @classmethod
    def open(cls, path: Path) -> MappedFile:
        try:
            if path.exists() and not path.is_file():
                raise ModelError(f"'{path}' is not a file")
            with path.open("rb") as file:
                status = os.fstat(file.fileno())
                data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) if status.st_size else b""
        except OSError as error:
            raise ModelError(f"Cannot read '{path}': {error.strerror}") from None
        mapped = cls(data, path)
        if (sources := _recorder.get()) is not None:
            sources.add(mapped, path, status)
        return mapped

    def has_changed_since(self, then: os.stat_result) -> bool:
        if isinstance(self.data, mmap.mmap) and self.data.size() != then.st_size:
            return True
        try:
            now = Path(str(self.mapped_from)).stat()
        except OSError:
            return False
        return os.path.samestat(now, then) and now.st_mtime_ns != then.st_mtime_ns

    def __len__(self) -> int:
        return len(self.data)

    def text(self) -> str:
        try:
            return str(self.data, "utf-8-sig")
        except UnicodeDecodeError as error:
            raise ModelError(f"'{self.name}' is not UTF-8 text (byte {error.start}); save it as UTF-8") from None

    def note_read(self, size: int) -> None:
        """Call after reading `size` bytes: mapped pages count as resident until they are given back."""
        self._resident += size + FAULT_BYTES
        if self._resident > _RESIDENT_BYTES and isinstance(self.data, mmap.mmap) and hasattr(mmap, "MADV_DONTNEED"):
            self._resident = 0
            self.data.madvise(mmap.MADV_DONTNEED)

    def open_companion(self, name: str) -> MappedFile:
        """Open a file that this one names. Neither the name nor a link may lead out of the model's folder."""
        if self.path is None:
            raise ModelError(f"the model keeps data in '{name}', so it must be given as a path, not in memory")
        path = self.path.parent / name.replace("\\", "/")
        # A model cache links every file of a folder into one store, so the model's real folder counts too.
        folders = (self.path.parent.resolve(), self.path.resolve().parent)
        if "\0" in name or not any(Path(os.path.realpath(path)).is_relative_to(folder) for folder in folders):
            raise ModelError(f"'{self.name}' refers to '{name}', which is outside its folder")
        return MappedFile.open(path)
