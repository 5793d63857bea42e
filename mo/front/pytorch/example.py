"""The value of `example_input`."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from mo.errors import OptionError


class Example:
    """The arguments of a module's `forward`. Unlike the arrays in it, it can be compared with a flag's default."""

    def __init__(self, positional: tuple[Any, ...], named: dict[str, Any]) -> None:
        self.positional = positional
        self.named = named

    def __repr__(self) -> str:
        return f"<{len(self.positional) + len(self.named)} argument(s)>"

    @classmethod
    def parse(cls, value: Any) -> Example:
        """From a tensor, a sequence of arguments, or a dict of them by name."""
        if isinstance(value, str):
            raise OptionError("it takes tensors, for a torch.nn.Module in convert_model. For a file give --input_shape")
        if isinstance(value, Mapping):
            return cls((), dict(value))
        return cls(tuple(value) if isinstance(value, tuple | list) else (value,), {})
