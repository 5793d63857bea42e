"""What the file states of each tensor: its element type, sizes and place in memory."""

from __future__ import annotations

from typing import Any, NamedTuple, TypeVar

import numpy as np

from mo.errors import UnsupportedError
from mo.graph.types import DType

T = TypeVar("T")

_ELEMENTS = {
    1: "uint8", 2: "int8", 3: "int16", 4: "int32", 5: "int64", 6: "float16", 7: "float32", 8: "float64",
    9: "complex32", 10: "complex64", 11: "complex128", 12: "bool", 13: "bfloat16", 28: "uint16", 29: "float8_e4m3fn",
    30: "float8_e5m2", 31: "float8_e4m3fnuz", 32: "float8_e5m2fnuz", 33: "float8_e8m0fnu", 34: "uint32", 35: "uint64",
}  # fmt: skip
# What stands for a type that the targets lack. A complex tensor is two real ones.
_STAND_INS = {"bfloat16": "float32", "complex32": "float16", "complex64": "float32", "complex128": "float64"}
_DENSE = 7


def expect(value: Any, kind: type[T]) -> T:
    """A JSON value that must be of this type. The reader reports the TypeError as damage."""
    if type(value) is not kind:
        raise TypeError(f"expected {kind.__name__}, found {value!r:.40}")
    return value


def element_name(code: Any) -> str:
    return _ELEMENTS.get(expect(code, int), f"type {code}")


class Meta(NamedTuple):
    element: str
    # A dynamic size is the text of its expression, which only tells equal sizes apart.
    sizes: tuple[int | str, ...] = ()
    # As they were for the example inputs; None where that depends on data.
    example_sizes: tuple[int | None, ...] = ()
    strides: tuple[int | None, ...] = ()
    offset: int | None = 0
    device: str = ""

    @classmethod
    def decode(cls, entry: Any) -> Meta:
        sizes = expect(entry["sizes"], list)
        element = element_name(entry["dtype"]) if entry["layout"] == _DENSE else "a sparse layout"
        strides = tuple(map(_example, entry["strides"]))
        if len(strides) != len(sizes) and entry["layout"] == _DENSE:
            raise ValueError("the strides of a tensor do not fit its sizes")
        examples, offset = tuple(map(_example, sizes)), _example(entry["storage_offset"])
        return cls(element, tuple(map(_size, sizes)), examples, strides, offset, str(entry["device"]))

    @property
    def dtype(self) -> DType:
        if self.element not in _ELEMENTS.values() or self.element.startswith("float8"):
            raise UnsupportedError(f"tensors of {self.element} are not supported")
        return np.dtype(_STAND_INS.get(self.element, self.element))

    @property
    def rank(self) -> int:
        return len(self.sizes)

    @property
    def is_complex(self) -> bool:
        return self.element.startswith("complex")

    @property
    def has_known_strides(self) -> bool:
        return None not in self.strides and None not in self.example_sizes[1:]

    @property
    def is_contiguous(self) -> bool:
        return self.is_dense_in(list(range(self.rank)))

    def memory_order(self) -> list[int]:
        """The axes from the outermost in memory to the innermost."""
        order = sorted(range(self.rank), key=lambda axis: -(self.strides[axis] or 0))
        if not self.is_dense_in(order):
            raise UnsupportedError("it depends on the strides of a tensor that has gaps or repeats in memory")
        return order

    def is_dense_in(self, order: list[int]) -> bool:
        expected: int | None = 1
        for axis in reversed(order):
            size = self.example_sizes[axis]
            if size != 1 and (expected is None or self.strides[axis] != expected):
                return False
            expected = None if size is None or expected is None else expected * size
        return True


def _size(entry: Any) -> int | str:
    return expect(entry["as_int"], int) if "as_int" in entry else expect(entry["as_expr"]["expr_str"], str)


def _example(entry: Any) -> int | None:
    known = entry if "as_int" in entry else entry["as_expr"].get("hint")
    return None if known is None else expect(known["as_int"], int)
