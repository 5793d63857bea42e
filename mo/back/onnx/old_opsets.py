"""Op sets 11 and 12. Emitters write the forms of op set 13, and those that differ are restated here."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, TypeVar

import numpy as np

T = TypeVar("T")

# The attribute that these had before their second input took its place.
_ATTRIBUTES = {"Squeeze": "axes", "Unsqueeze": "axes", "ReduceSum": "axes", "Split": "split"}


def restated(kind: str, inputs: Sequence[T], attributes: dict[str, Any]) -> tuple[Sequence[Any], dict[str, Any]] | None:
    """The inputs and attributes of a node before op set 13, or None if it has no such form."""
    if kind in _ATTRIBUTES and len(inputs) > 1:
        if not isinstance(values := inputs[1], np.ndarray):
            return None
        return inputs[:1], {**attributes, _ATTRIBUTES[kind]: values.tolist()}
    if kind == "Resize":
        return [np.empty(0, np.float32) if item is None else item for item in inputs], attributes
    return inputs, attributes
