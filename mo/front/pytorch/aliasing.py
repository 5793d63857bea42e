"""Which ATen ops write into an argument, and which give a result that shares an argument's memory."""

from __future__ import annotations

import enum
from collections.abc import Mapping
from typing import Any

from mo.front.pytorch.metadata import Meta
from mo.front.pytorch.program import Node, Reference

# Also those without an extractor: a write through one must not pass for a write into a new tensor.
VIEWS = frozenset(
    "_conj _neg_view _reshape_alias _unsafe_view adjoint as_strided broadcast_to chunk conj diagonal dsplit expand "
    "expand_as hsplit imag linalg_diagonal mH mT matrix_H moveaxis movedim narrow numpy_T permute real select slice "
    "slice_inverse split split_with_sizes squeeze swapaxes swapdims t tensor_split transpose unbind unflatten unfold "
    "unsafe_chunk unsafe_split unsafe_split_with_sizes unsqueeze view view_as view_as_complex view_as_real vsplit "
    "atleast_1d atleast_2d atleast_3d resize".split()
)
# The result is x itself, unless the type or the place in memory has to change.
IDENTITIES = frozenset(
    "alias alpha_dropout conj_physical contiguous detach dropout feature_alpha_dropout feature_dropout lift_fresh "
    "pin_memory positive requires_grad resolve_conj resolve_neg sum_to_size to type_as".split()
)
# The result is a view if the strides of x allow it.
RESHAPES = frozenset({"flatten", "ravel", "reshape", "reshape_as"})
# With a trailing underscore these change how x is seen, and none of its values.
_REINTERPRETING = VIEWS | {"detach", "requires_grad", "resize"}
_AUGMENTED = {f"__i{name}__": f"__{name}__" for name in ("and", "or", "xor", "lshift", "rshift")}


class Sharing(enum.Enum):
    SAME = enum.auto()
    VIEW = enum.auto()
    # The file does not tell, or the view cannot be followed.
    UNKNOWN = enum.auto()


def without_write(node: Node) -> tuple[Node, Any]:
    """The op that only computes the result, and the argument which that result is written into, or None."""
    namespace, _, name = node.op.partition(".")
    if namespace != "aten":
        return node, None
    if "out" in node.arguments:
        arguments = dict(node.arguments)
        return node._replace(arguments=arguments), arguments.pop("out")
    if name in _AUGMENTED or (name.endswith("_") and not name.endswith("__")):
        plain = _AUGMENTED.get(name, name[:-1])
        arguments, target = node.arguments, None if plain in _REINTERPRETING else node.arguments["x"]
        if plain == "bernoulli":
            # The plain op would take x for the probabilities.
            arguments = {"p": 0.5, **arguments}
        return node._replace(op=f"aten.{plain}", arguments=arguments), target
    return node, None


def shared_argument(node: Node, position: int, values: Mapping[str, Meta]) -> tuple[str, Sharing] | None:
    """The tensor whose memory the result at `position` uses."""
    name, x = node.op.removeprefix("aten."), node.arguments.get("x")
    if tensors := node.arguments.get("tensors"):
        is_view = name in ("broadcast_tensors", "meshgrid") or name in VIEWS
        if is_view or (name in ("einsum", "cartesian_prod") and len(tensors) == 1):
            return tensors[position].name, Sharing.UNKNOWN
    if not isinstance(x, Reference):
        return None
    if name in VIEWS:
        return x.name, Sharing.VIEW
    if name not in IDENTITIES and name not in RESHAPES:
        return None
    source, result = values[x.name], values[node.outputs[position]]
    if node.arguments.get("copy") or (source.element, source.device) != (result.element, result.device):
        return None
    if not (source.has_known_strides and result.has_known_strides):
        return x.name, Sharing.UNKNOWN
    if name in RESHAPES:
        is_copy = result.is_contiguous and not source.is_contiguous
        return None if is_copy else (x.name, Sharing.VIEW)
    return (x.name, Sharing.SAME) if (source.sizes, source.strides) == (result.sizes, result.strides) else None
