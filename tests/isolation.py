"""Runs a function in a process of its own, since a runtime may crash or hang. For a process that has no threads yet."""

import multiprocessing
import os

_SECONDS = 60


class Crash(Exception):
    pass


def isolated(function, *arguments):
    receiver, sender = multiprocessing.Pipe(duplex=False)

    def child():
        # A runtime that gives up prints pages.
        os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
        sender.send(function(*arguments))

    process = multiprocessing.get_context("fork").Process(target=child)
    process.start()
    sender.close()
    try:
        if not receiver.poll(_SECONDS):
            raise Crash("it hangs")
        return receiver.recv()
    except EOFError:
        process.join()
        raise Crash(f"it ends with status {process.exitcode}") from None
    finally:
        process.kill()
        process.join()
