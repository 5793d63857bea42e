"""The base of all ops, and the ops that the graph itself knows."""

from __future__ import annotations

import inspect
from collections.abc import Hashable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self, dataclass_transform

import numpy as np

from mo.declarations import Origin, declare
from mo.errors import ModelError, UnsupportedError
from mo.graph.tensors import Region, Tensor
from mo.graph.types import SMALL, Array, Ints, TensorType

if TYPE_CHECKING:
    from mo.graph.graph import Graph

_REQUIRED = object()


class Moved(NamedTuple):
    """How `op(Transpose(x, order))` is written as `Transpose(moved.op(x), moved.order)`."""

    op: Op
    order: Ints
    # Inputs whose axes are reordered. One of a lower rank is first widened as broadcasting would.
    data: Sequence[int] = (0,)
    # Inputs that hold one entry for each axis.
    per_axis: Sequence[int] = ()


@dataclass_transform(kw_only_default=True, frozen_default=True)
class Op:
    """An immutable operation. Annotated class attributes are its attributes, given by keyword.

    Not a dataclass, because making a hundred of those would be a large part of a conversion's time.
    """

    # The first two operands may be swapped, so patterns try both orders.
    commutative: ClassVar[bool] = False
    # False for an op that must stay in the graph even if all its operands are constant.
    foldable: ClassVar[bool] = True
    # False for an op of which two equal calls give different results.
    deterministic: ClassVar[bool] = True
    # True for an op whose result sizes depend on its operands' values, yet are bounded by their sizes.
    data_dependent: ClassVar[bool] = False
    # True for an op whose result is its first operand's elements, in their order.
    only_reshapes: ClassVar[bool] = False
    # True for an op whose result is some of its first operand's elements, in any order.
    only_moves: ClassVar[bool] = False
    # True for an op each of whose results sums up many elements.
    reduces: ClassVar[bool] = False
    # Which operands `evaluate` also takes as object arrays of symbolic dimensions.
    symbolic_inputs: ClassVar[slice] = slice(0)

    # True for a plugin's op, whose attributes may be anything and whose inference is checked.
    is_foreign: ClassVar[bool] = False
    origin: ClassVar[Origin]
    _defaults: ClassVar[dict[str, Any]] = {}

    def __init_subclass__(cls) -> None:
        cls.is_foreign = not cls.__module__.startswith("mo.")
        if cls.is_foreign:
            cls.origin = declare(cls)
        own = [name for name, hint in inspect.get_annotations(cls).items() if "ClassVar" not in str(hint)]
        cls._defaults = cls._defaults | {name: getattr(cls, name, _REQUIRED) for name in own}

    def __init__(self, **attributes: Any) -> None:
        if not attributes and not self._defaults:
            return
        values = self._defaults | attributes
        if len(values) != len(self._defaults):
            raise TypeError(f"{self.kind} has no attribute {sorted(values.keys() - self._defaults.keys())}")
        for name, value in values.items():
            if value is _REQUIRED:
                raise TypeError(f"{self.kind} needs the attribute '{name}'")
            if type(value) is list:
                values[name] = tuple(value)
        object.__setattr__(self, "__dict__", values)

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"{self.kind} is immutable; use replace()")

    def __eq__(self, other: object) -> bool:
        if type(other) is not type(self):
            return False
        return self._identity() == other._identity() if self.is_foreign else self.__dict__ == other.__dict__

    def __hash__(self) -> int:
        return hash((type(self), *(self._identity() if self.is_foreign else self.__dict__.values())))

    def _identity(self) -> tuple[Hashable, ...]:
        return tuple(map(_hashable, self.__dict__.values()))

    def __repr__(self) -> str:
        changed = [f"{name}={value}" for name, value in self.__dict__.items() if value is not self._defaults[name]]
        return f"{self.kind}<{', '.join(changed)}>" if changed else self.kind

    @property
    def kind(self) -> str:
        return type(self).__name__

    @property
    def attributes(self) -> dict[str, Any]:
        return dict(self.__dict__)

    @property
    def bodies(self) -> tuple[Graph, ...]:
        """The closed sub-graphs that this op owns."""
        return ()

    @property
    def is_evaluable(self) -> bool:
        """Whether `evaluate` is there, and its operands settle its results."""
        own = self.deterministic and type(self).evaluate is not Op.evaluate
        return own and all(
            node.op.is_evaluable for body in self.bodies for node in body.ordered() if node.inputs and node.outputs
        )

    def replace(self, **changes: Any) -> Self:
        return type(self)(**self.__dict__ | changes)

    def require(self, condition: object, problem: str) -> None:
        if not condition:
            raise ModelError(f"{self.kind}: {problem}")

    # Each op has its own number of operands, and `*inputs: Any, **_: Any` is the one way to tell a type checker so.

    def infer(self, *inputs: Any, **_: Any) -> TensorType | Sequence[TensorType]:
        """The result types, from one `TensorType` per operand."""
        raise NotImplementedError

    def evaluate(self, *inputs: Any, **_: Any) -> Array | Sequence[Array]:
        """The results, from one array per operand. The caller casts them to the inferred element types."""
        raise UnsupportedError(f"{self.kind} has no NumPy evaluation")

    def work(self, *inputs: Any, **_: Any) -> int:
        """From operands of fixed shapes, about how much work `evaluate` is, if that can far exceed their sizes."""
        return 0

    def evaluate_region(self, region: Region, shape: Ints, *inputs: Any, **_: Any) -> Array | None:
        """One box of a result of this shape, from one `Tensor` per operand; None where it takes all to get a part."""
        return None

    def before_transpose(self, order: Ints, *inputs: Any, **_: Any) -> Moved | None:
        """From one `TensorType` per operand, the op that does this one's work ahead of a Transpose, if there is one."""
        return None


def _hashable(value: Any) -> Hashable:
    if isinstance(value, np.ndarray):
        return value.dtype, value.shape, value.tobytes()
    if isinstance(value, Mapping):
        return tuple((key, _hashable(item)) for key, item in value.items())
    if isinstance(value, list | tuple):
        return tuple(map(_hashable, value))
    return value if isinstance(value, Hashable) else id(value)


class Parameter(Op):
    """An input of a graph. The first name is the main one."""

    type: TensorType
    names: tuple[str, ...] = ()
    layout: str | None = None
    # What the model takes when the input is not fed, on a target that has such a thing.
    default: Tensor | None = None

    deterministic = False

    def infer(self) -> TensorType:
        return self.type


class Result(Op):
    """An output of a graph. Its names are pinned here, whatever comes to produce the value."""

    names: tuple[str, ...] = ()
    layout: str | None = None
    # What the source calls each axis, with "" for one that it does not name.
    axis_names: tuple[str, ...] = ()

    foldable = False
    deterministic = False

    def infer(self, x: TensorType) -> Sequence[TensorType]:
        return ()


class Assign(Result):
    """(value): what the `ReadValue` of this variable gives in the model's next call. It is no output of the model."""

    variable: str


class ReadValue(Op):
    """(initial) -> what the last call assigned to the variable, or `initial` in the first call."""

    variable: str
    # It holds for the values of all calls.
    type: TensorType

    foldable = False

    def infer(self, initial: TensorType) -> TensorType:
        self.require(self.type.may_equal(initial), f"'{self.variable}' is {self.type}, but starts as {initial}")
        return self.type.plain()

    def evaluate(self, initial: Array) -> Array:
        return initial


class Constant(Op):
    """() -> its tensor."""

    tensor: Tensor
    # Never stored in a narrower type, nor is anything that is folded from it.
    precise: bool = False

    def infer(self) -> TensorType:
        return constant_type(self.tensor)

    def evaluate(self) -> Array:
        return self.tensor.numpy()


def constant_type(tensor: Tensor) -> TensorType:
    return TensorType(tensor.dtype, tensor.shape, tensor.numpy() if tensor.size <= SMALL else None)
