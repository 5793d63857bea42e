"""Every failure that mo reports is one of these."""

from collections.abc import Iterable, Sequence


class MoError(Exception):
    """Base of all errors. `node` is the name of the source node at fault, where there is one."""

    def __init__(self, message: str, node: str | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.node = node

    def __str__(self) -> str:
        return self.message if self.node is None else f"Node '{self.node}': {self.message}"


class OptionError(MoError):
    """An option is malformed, contradicts another, or does not fit the model."""


class ModelError(MoError):
    """The model's files are missing or damaged, or the graph in them is impossible."""


class FrameworkError(ModelError):
    """A Caffe or MXNet file cannot be read. Old scripts know these by a label of their own."""


class UnknownRankError(ModelError):
    """An op needs the rank of a tensor, and the model's inputs do not settle it."""


class UnsupportedError(MoError):
    """The model is valid, but mo cannot convert it exactly."""


class PluginError(MoError):
    """An extension, a pass or an extractor is itself at fault."""


class OutputError(MoError):
    """The result could not be written."""


class VerificationError(MoError):
    """The written model does not give the source's numbers."""


def nearest(name: str, candidates: Iterable[str]) -> str:
    """A hint for a misspelt name, to follow a sentence."""
    import difflib

    by_lower = {candidate.lower(): candidate for candidate in candidates}
    close = difflib.get_close_matches(name.lower(), by_lower, n=5, cutoff=0.5)
    close = close or [key for key in by_lower if name.lower() in key][:5] or list(by_lower)[:5]
    return f" Nearest names: {', '.join(by_lower[key] for key in close)}." if close else ""


def first_few(items: Sequence[str], count: int) -> str:
    shown = ", ".join(items[:count])
    return f"{shown} and {len(items) - count} more" if len(items) > count else shown


def unreadable(error: OSError) -> ModelError:
    return ModelError(f"Cannot read '{error.filename}': {error.strerror}")
