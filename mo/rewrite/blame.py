"""Turns an exception inside a pass, an extractor, an emitter or a plugin file into an error that says whose it is."""

from __future__ import annotations

import traceback

from mo.errors import MoError, PluginError


def blame(error: Exception, what: str, file: str, node: str | None = None) -> MoError:
    """`what` names the culprit, which is defined in `file`."""
    place = _place(error, file)
    if isinstance(error, MoError):
        return type(error)(f"{error.message} (in {what}, {place})", error.node or node)
    return PluginError(f"{what} ({place}) failed with {type(error).__name__}: {error}", node)


def _place(error: Exception, file: str) -> str:
    """The last line that ran in `file`, or in another file of the same plugin."""
    place, package = file, None
    for frame, line in traceback.walk_tb(error.__traceback__):
        own = frame.f_globals.get("__name__", "").partition(".")[0]
        if frame.f_code.co_filename == file or own == package != "mo":
            place, package = f"{frame.f_code.co_filename}, line {line}", own
    return place
