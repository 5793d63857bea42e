"""The entry point: parses flags without importing the engine, and turns errors into exit statuses."""

from __future__ import annotations

import contextlib
import gc
import signal
import sys
import threading
from collections.abc import Iterator, Sequence

from mo.cli.parser import COMMANDS, parse_arguments
from mo.cli.terminal import say
from mo.collector import resting_collector
from mo.errors import FrameworkError, MoError, VerificationError, unreadable

FAILED, MISMATCH = 1, 3


def main(arguments: Sequence[str] | None = None) -> int:
    """Returns the exit status. Usage errors, --help and --version raise SystemExit."""
    try:
        with _as_a_command(owns_process=arguments is None):
            _run(sys.argv[1:] if arguments is None else arguments)
    except MoError as error:
        for line in getattr(error, "__notes__", ()):
            say(f"[ EXPLAIN ] {line}")
        label = "FRAMEWORK ERROR" if isinstance(error, FrameworkError) else "ERROR"
        say(f"[ {label} ] {error}", sys.stderr)
        return MISMATCH if isinstance(error, VerificationError) else FAILED
    except KeyboardInterrupt:
        # After SIGHUP the terminal is gone.
        with contextlib.suppress(OSError):
            say("[ ERROR ] Interrupted. No file is left half written.", sys.stderr)
    except MemoryError:
        say("[ ERROR ] The conversion ran out of memory.", sys.stderr)
    except BrokenPipeError:
        # Whoever read the output has left, as `head` does. Python would complain when it flushes at exit.
        sys.stdout = None
    except OSError as error:
        is_of_stdout = error.filename is None
        sys.stdout = None if is_of_stdout and arguments is None else sys.stdout
        with contextlib.suppress(OSError):
            say(
                f"[ ERROR ] Cannot write to standard output: {error.strerror}"
                if is_of_stdout
                else f"[ ERROR ] {unreadable(error)}",
                sys.stderr,
            )
    else:
        return 0
    return FAILED


def _run(arguments: Sequence[str]) -> None:
    values, registry = parse_arguments(arguments)
    commands = {name: values.pop(name) for name in COMMANDS if name in values}
    if "data_type" not in values and registry.parse(values).target == "ir":
        values.setdefault("compress_to_fp16", True)
    options = registry.parse(values)
    from mo.cli import commands as run

    run.execute(options, registry, has_target="target" in values, **commands)


@contextlib.contextmanager
def _as_a_command(*, owns_process: bool) -> Iterator[None]:
    """SIGTERM and SIGHUP unwind as Ctrl-C does, unless they are ignored, as under nohup."""
    is_main = threading.current_thread() is threading.main_thread()
    numbers = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if is_main and hasattr(signal, name)]
    handlers = {
        x: signal.signal(x, signal.default_int_handler) for x in numbers if signal.getsignal(x) != signal.SIG_IGN
    }
    try:
        with resting_collector():
            try:
                yield
            finally:
                if owns_process:
                    # Otherwise Python spends a tenth of the run in freeing the graph just before it exits.
                    gc.freeze()
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
