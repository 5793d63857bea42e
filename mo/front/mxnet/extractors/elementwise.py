"""Element-wise ops and activations."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Literal

from mo import ops
from mo.builder import Builder
from mo.errors import ModelError, UnsupportedError
from mo.front.common import formulas
from mo.front.extractors import extractor
from mo.front.mxnet.operands import TypeName, Unread, element_type
from mo.front.mxnet.symbol import MISSING
from mo.front.source import SourceNode
from mo.graph.graph import Port
from mo.graph.types import BOOL

_UNARY: dict[str, type[ops.Op]] = {
    "abs": ops.Abs, "arccos": ops.Acos, "arccosh": ops.Acosh, "arcsin": ops.Asin, "arcsinh": ops.Asinh,
    "arctan": ops.Atan, "arctanh": ops.Atanh, "ceil": ops.Ceiling, "cos": ops.Cos, "cosh": ops.Cosh, "erf": ops.Erf,
    "exp": ops.Exp, "floor": ops.Floor, "log": ops.Log, "negative": ops.Negative, "sigmoid": ops.Sigmoid,
    "sign": ops.Sign, "_contrib_sign_ste": ops.Sign, "sin": ops.Sin, "sinh": ops.Sinh, "sqrt": ops.Sqrt, "tan": ops.Tan,
    "tanh": ops.Tanh, "softrelu": ops.SoftPlus, "mish": ops.Mish,
}  # fmt: skip


def _odd(b: Builder, x: Port, of_magnitude: Callable[[Port], Port]) -> Port:
    return b.apply(ops.Sign(), x) * of_magnitude(b.apply(ops.Abs(), x))


def cube_root(b: Builder, x: Port) -> Port:
    return _odd(b, x, lambda size: b.power(size, b.constant(1 / 3, x.dtype, precise=True)))


def _truncate(b: Builder, x: Port) -> Port:
    return _odd(b, x, lambda size: b.apply(ops.Floor(), size))


_FORMULAS: dict[str, Callable[[Builder, Port], Port]] = {
    "relu": Builder.relu,
    "softsign": formulas.softsign,
    "log1p": formulas.log1p,
    "expm1": formulas.expm1,
    "zeros_like": formulas.zeros_like,
    "ones_like": lambda b, x: formulas.zeros_like(b, x, 1),
    "square": lambda b, x: x * x,
    "reciprocal": lambda b, x: 1 / x,
    "rsqrt": lambda b, x: 1 / b.sqrt(x),
    "cbrt": cube_root,
    "rcbrt": lambda b, x: 1 / cube_root(b, x),
    "log2": lambda b, x: b.apply(ops.Log(), x) / math.log(2),
    "log10": lambda b, x: b.apply(ops.Log(), x) / math.log(10),
    "degrees": lambda b, x: x * math.degrees(1),
    "radians": lambda b, x: x * math.radians(1),
    "round": lambda b, x: b.apply(ops.Round(half_to_even=False), x),
    "_contrib_round_ste": lambda b, x: b.apply(ops.Round(half_to_even=False), x),
    # MXNet's halves go down, not to the even neighbour.
    "rint": lambda b, x: b.apply(ops.Ceiling(), x - 0.5),
    "fix": _truncate,
    "trunc": _truncate,
    "log_sigmoid": lambda b, x: -b.apply(ops.SoftPlus(), -x),
    "logical_not": lambda b, x: b.convert(b.elementwise(ops.Equal(), x, 0), x.dtype),
    "_contrib_div_sqrt_dim": lambda b, x: x / b.sqrt(b.convert(b.size_of(x, -1), x.dtype)),
}
_ONLY_ACTIVATIONS = {"softrelu", "mish", "log_sigmoid"}


def _function(b: Builder, name: str, x: Port) -> Port:
    return b.apply(_UNARY[name](), x) if name in _UNARY else _FORMULAS[name](b, x)


@extractor("mxnet", *sorted({*_UNARY, *_FORMULAS} - _ONLY_ACTIVATIONS))
def unary(b: Builder, node: SourceNode, x: Port, **_: Unread) -> Port:
    return _function(b, node.op, x)


@extractor("mxnet", "Activation")
def activation(
    b: Builder,
    node: SourceNode,
    x: Port,
    *,
    act_type: Literal["relu", "sigmoid", "tanh", "softrelu", "softsign", "mish", "log_sigmoid"],
) -> Port:
    return _function(b, act_type, x)


@extractor("mxnet", "LeakyReLU")
def leaky_relu(
    b: Builder,
    node: SourceNode,
    x: Port,
    gamma: Port | None = None,
    *,
    act_type: Literal["leaky", "prelu", "rrelu", "elu", "selu", "gelu"] = "leaky",
    slope: float = 0.25,
    lower_bound: float = 0.125,
    upper_bound: float = 0.334,
) -> Port:
    match act_type:
        case "prelu":
            if gamma is None:
                raise ModelError("a prelu lacks its slopes")
            return b.apply(ops.PRelu(), x, b.along_axis(gamma, 1, x.rank) if gamma.rank == 1 < x.rank else gamma)
        case "elu":
            return b.apply(ops.Elu(alpha=slope), x)
        case "selu":
            return formulas.selu(b, x)
        case "gelu":
            return b.apply(ops.Gelu(), x)
    return formulas.leaky_relu(b, x, slope if act_type == "leaky" else (lower_bound + upper_bound) / 2)


@extractor("mxnet", "clip")
def clip(b: Builder, node: SourceNode, x: Port, *, a_min: float, a_max: float) -> Port:
    return b.clamp(x, a_min, a_max)


@extractor("mxnet", "hard_sigmoid")
def hard_sigmoid(b: Builder, node: SourceNode, x: Port, *, alpha: float = 0.2, beta: float = 0.5) -> Port:
    return b.clamp(x * alpha + beta, 0, 1)


@extractor("mxnet", "smooth_l1")
def smooth_l1(b: Builder, node: SourceNode, x: Port, *, scalar: float = 1.0) -> Port:
    size, square = b.apply(ops.Abs(), x), b.constant(scalar * scalar, x.dtype)
    return b.select(b.apply(ops.Greater(), size, 1 / square), size - 0.5 / square, x * x * (square * 0.5))


_BINARY: dict[str, type[ops.Op]] = {
    "plus": ops.Add, "add": ops.Add, "minus": ops.Subtract, "sub": ops.Subtract, "mul": ops.Multiply, "div": ops.Divide,
    "mod": ops.FloorMod, "power": ops.Power, "maximum": ops.Maximum, "minimum": ops.Minimum, "equal": ops.Equal,
    "not_equal": ops.NotEqual, "greater": ops.Greater, "greater_equal": ops.GreaterEqual, "lesser": ops.Less,
    "lesser_equal": ops.LessEqual, "logical_and": ops.LogicalAnd, "logical_or": ops.LogicalOr,
    "logical_xor": ops.LogicalXor,
}  # fmt: skip
_OPERATIONS = (*_BINARY, "hypot")
_OF_TENSORS = {
    spelling: name
    for name in _OPERATIONS
    for spelling in (f"_{name}", f"broadcast_{name}", f"_{name.title()}")
    if spelling not in ("_Add", "_Sub")
} | {f"elemwise_{name}": name for name in ("add", "sub", "mul", "div")}
# With whether the scalar is the left operand.
_OF_SCALARS = {
    spelling: (name, bool(side))
    for name in _OPERATIONS
    for side in ("", "r")[: 1 + (name in ("minus", "div", "mod", "power"))]
    for spelling in (f"_{side}{name}_scalar", f"_{side.upper()}{name.title().replace('_', '')}Scalar")
    if name not in ("add", "sub")
}


def _combine(b: Builder, name: str, left: Port, right: Port) -> Port:
    """Comparisons give 0 or 1 in the type of their operands."""
    if name == "hypot":
        return b.sqrt(left * left + right * right)
    operands = [b.convert(x, BOOL) if name.startswith("logical") else x for x in (left, right)]
    result = b.convert(b.apply(_BINARY[name](), *operands), left.dtype)
    return b.select(b.elementwise(ops.Equal(), right, 0), 0, result) if name == "mod" else result


@extractor("mxnet", *_OF_TENSORS)
def binary(b: Builder, node: SourceNode, left: Port, right: Port, **_: Unread) -> Port:
    return _combine(b, _OF_TENSORS[node.op], left, right)


@extractor("mxnet", *_OF_SCALARS, ignore=["is_int"])
def with_scalar(b: Builder, node: SourceNode, x: Port, *, scalar: float = 1.0) -> Port:
    if not x.type.is_float and not (scalar.is_integer() and abs(scalar) < 2 ** (8 * x.dtype.itemsize - 1)):
        raise UnsupportedError(f"MXNet's releases disagree on how {x.dtype.name} values combine with {scalar}")
    (name, is_left), other = _OF_SCALARS[node.op], b.constant(scalar, x.dtype)
    return _combine(b, name, *((other, x) if is_left else (x, other)))


@extractor("mxnet", "add_n", "ElementWiseSum")
def add_n(b: Builder, node: SourceNode, first: Port, *others: Port) -> Port:
    return formulas.add_n(b, first, *others)


@extractor("mxnet", "where")
def where(b: Builder, node: SourceNode, condition: Port, then: Port, otherwise: Port, **_: Unread) -> Port:
    """A vector picks whole rows."""
    chosen = b.convert(condition, BOOL)
    return b.select(b.along_axis(chosen, 0, then.rank) if chosen.rank == 1 else chosen, then, otherwise)


@extractor("mxnet", "Cast", "cast", "amp_cast")
def cast(b: Builder, node: SourceNode, x: Port, *, dtype: TypeName) -> Port:
    return x if node.op == "amp_cast" and not x.type.is_float else b.convert(x, element_type(dtype))


@extractor("mxnet", "amp_multicast", ignore=["num_outputs", "cast_narrow"])
def multicast(b: Builder, node: SourceNode, *inputs: Port) -> tuple[Port, ...]:
    return inputs


@extractor(
    "mxnet",
    *("_copy", "identity", "BlockGrad", "stop_gradient", "make_loss", "MakeLoss", "_CrossDeviceCopy"),
    *("_contrib_gradientmultiplier", "LinearRegressionOutput", "MAERegressionOutput", "SVMOutput"),
)
def identity(b: Builder, node: SourceNode, x: Port, **_: Unread) -> Port:
    """The parameters that some of these have concern only training."""
    return x


@extractor("mxnet", "LogisticRegressionOutput", ignore=["grad_scale"])
def logistic_output(b: Builder, node: SourceNode, x: Port) -> Port:
    return b.apply(ops.Sigmoid(), x)


@extractor("mxnet", "Dropout", ignore=["axes"])
def dropout(
    b: Builder, node: SourceNode, x: Port, *, p: float = 0.5, mode: Literal["training", "always"] = "training"
) -> Port:
    if mode == "always" and p > 0:
        raise UnsupportedError("Dropout with mode 'always' is random at inference too")
    return x


@extractor("mxnet", MISSING)
def missing_weight(b: Builder, node: SourceNode, *, stored: tuple[str, ...]) -> Port:
    found = f"The stored names start with {', '.join(stored)}" if stored else "No weights are given"
    raise ModelError(
        f"the parameters have no array of this name. {found}. Use the .params file that `export` or "
        "`save_checkpoint` wrote with this symbol, or if this is an input, give its shape with --input"
    )
