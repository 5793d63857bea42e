"""Where written files go: a folder, in which they appear together or not at all, or memory."""

from __future__ import annotations

import contextlib
import io
import os
import signal
import stat
import sys
from collections.abc import Callable, Collection, Iterator
from pathlib import Path
from typing import BinaryIO

from mo.back.targets import Destination
from mo.errors import OutputError


class InMemory:
    def __init__(self, stem: str) -> None:
        self.stem = stem
        self.files: dict[str, io.BytesIO] = {}

    def open(self, name: str) -> BinaryIO:
        return self.files.setdefault(name, io.BytesIO())


class _Staged:
    def __init__(self, folder: Path, stem: str, sources: Collection[Path]) -> None:
        self.stem = stem
        self.files: dict[Path, BinaryIO] = {}
        self._folder = folder
        self._sources = sources

    def open(self, name: str) -> BinaryIO:
        path = self._folder / name
        if path.is_dir():
            raise OutputError(f"Cannot write '{path}': it is a folder")
        if path.exists() and any(source.exists() and path.samefile(source) for source in self._sources):
            raise OutputError(f"'{path}' is the source model; choose another --output_dir or --model_name")
        self.files[path] = _temporary(path).open("xb")
        return self.files[path]

    def commit(self) -> None:
        """The old main file leaves first and the new one comes last, so it never sits beside another run's data."""
        for file in self.files.values():
            file.close()
        done = []
        with _locked(self._folder), _signals_held():
            old = [(path, _temporary(path)) for path in reversed(self.files) if os.path.lexists(path)]
            for path, _ in old:
                with contextlib.suppress(OSError):
                    Path(self.files[path].name).chmod(stat.S_IMODE(path.stat().st_mode))
            try:
                for source, target in [*old, *((Path(file.name), path) for path, file in self.files.items())]:
                    source.replace(target)
                    done.append((source, target))
            except OSError:
                for source, target in reversed(done):
                    target.replace(source)
                raise
            for _, kept in old:
                kept.unlink()

    def discard(self) -> None:
        for file in self.files.values():
            with contextlib.suppress(OSError):
                file.close()
            Path(file.name).unlink(missing_ok=True)


def _temporary(path: Path) -> Path:
    return path.with_name(f".mo-{os.urandom(8).hex()}.tmp")


@contextlib.contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """Runs that write to one folder take turns, where its file system has locks."""
    with contextlib.ExitStack() as stack:
        if sys.platform != "win32":
            import fcntl

            with contextlib.suppress(OSError):
                stack.callback(os.close, descriptor := os.open(folder, os.O_RDONLY))
                fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield


@contextlib.contextmanager
def _signals_held() -> Iterator[None]:
    if not hasattr(signal, "pthread_sigmask"):
        yield
        return
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT, signal.SIGTERM, signal.SIGHUP})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def write_files(
    folder: Path, stem: str, write: Callable[[Destination], None], sources: Collection[Path] = ()
) -> list[Path]:
    """Run `write` and return the absolute paths of its files, the main one first. `sources` are never overwritten."""
    staged = _Staged(folder, stem, sources)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        write(staged)
        staged.commit()
    except OSError as error:
        raise OutputError(f"Cannot write '{stem}' to '{folder}': {error.strerror or error}") from None
    finally:
        staged.discard()
    return [Path(os.path.abspath(path)) for path in reversed(staged.files)]


def write_file(path: Path, text: str, sources: Collection[Path] = ()) -> Path:
    """A pipe or a device is written to, and a link stays a link."""
    data = text.encode(errors="backslashreplace")
    try:
        if path.exists() and not (path.is_file() or path.is_dir()):
            path.write_bytes(data)
            return path
    except OSError as error:
        raise OutputError(f"Cannot write '{path}': {error.strerror}") from None
    real = Path(os.path.realpath(path)) if path.is_symlink() else path

    def write(destination: Destination) -> None:
        destination.open(real.name).write(data)

    write_files(real.parent, real.name, write, sources)
    return Path(os.path.abspath(path))
