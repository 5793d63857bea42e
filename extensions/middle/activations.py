"""Fuses activation functions that the source spells out as formulas."""

from __future__ import annotations

import math

from mo.plugin import Builder, Match, MiddleReplacementPattern, Op, Port, Skip, ops, p

from .linear import feeds_step
from .scalars import AFFINE, Affine, affine_forms, are_close, polynomial

_TANH_SLOPE = math.sqrt(2 / math.pi)
_NOT_FLOAT = Skip("runtimes have the fused op for float32 and float16 alone")


def _is_fusable(x: Port) -> bool:
    return x.type.is_float and x.dtype.itemsize <= 4


def _scaled(x: Port, scale: float) -> Port:
    return x if are_close([scale], [1], x) else x * scale


class FuseHSigmoid(MiddleReplacementPattern):
    """clamp(x + 3, 0, 6) -> HSigmoid(x) * 6, and clamp(x / 6 + 0.5, 0, 1) -> HSigmoid(x)."""

    pattern = p.op(ops.Clamp, p.op((ops.Add, ops.Multiply, ops.Divide), name="inner"), name="clamped")

    def rewrite(self, b: Builder, m: Match) -> Port | Skip:
        op = m.op("clamped", ops.Clamp)
        if not _is_fusable(m.inner):
            return _NOT_FLOAT
        if op.low == 0 < op.high and not feeds_step(m.clamped):
            for x, scale, shift in affine_forms(m.inner):
                if are_close([scale * 6, shift * 2], [op.high] * 2, x):
                    return _scaled(b.apply(ops.HSigmoid(), x), op.high)
        return Skip("the ramp does not run from -3 to 3, or its result is rounded")


class _Gated(MiddleReplacementPattern):
    """x * gate(f(x)), with single numbers as factors and terms anywhere."""

    _gate = p.op((ops.Erf, ops.Tanh, ops.Sigmoid, ops.HSigmoid, *AFFINE), name="gate", shared=True)
    pattern = p.op(ops.Multiply, p.any("value"), _gate)
    gates: tuple[type[Op], ...]

    def rewrite(self, b: Builder, m: Match) -> Port | Skip:
        if not _is_fusable(m.value):
            return _NOT_FLOAT
        for gate in affine_forms(m.gate):
            if len(gate.base.uses) > 1:
                break
            if isinstance(gate.base.op, self.gates):
                for x, scale, shift in affine_forms(m.value):
                    if not shift and (fused := self.fused(x, gate, gate.base.node.inputs[0])):
                        return _scaled(b.apply(fused[0], x), scale * fused[1])
        return Skip("the factors are not x and this function's gate, or something else reads the gate")

    def fused(self, x: Port, gate: Affine, argument: Port) -> tuple[Op, float] | None:
        """The op and the factor that give x times the gate, which reads `argument`."""
        raise NotImplementedError


class FuseGelu(_Gated):
    """x * (1 + erf(x / sqrt(2))) / 2, or its approximation with tanh -> Gelu(x)."""

    gates = (ops.Erf, ops.Tanh)

    def fused(self, x: Port, gate: Affine, argument: Port) -> tuple[Op, float] | None:
        approximate = isinstance(gate.base.op, ops.Tanh)
        wanted = [0, _TANH_SLOPE, 0, _TANH_SLOPE * 0.044715] if approximate else [0, math.sqrt(0.5)]
        # Both functions are odd, so 1 - erf(-x) is the same gate.
        sign = math.copysign(1, gate.scale * gate.shift)
        found = [sign * value for value in (gate.scale, *(polynomial(argument, x) or ()))]
        return (
            (ops.Gelu(approximate=approximate), 2 * gate.shift) if are_close(found, [gate.shift, *wanted], x) else None
        )


class FuseSwish(_Gated):
    """x * sigmoid(beta * x) -> Swish(x)."""

    gates = (ops.Sigmoid,)

    def fused(self, x: Port, gate: Affine, argument: Port) -> tuple[Op, float] | None:
        match polynomial(argument, x):
            case [0, beta] if not gate.shift:
                return ops.Swish(beta=float(beta)), gate.scale
        return None


class FuseHSwish(_Gated):
    """x * HSigmoid(x) -> HSwish(x)."""

    gates = (ops.HSigmoid,)

    def fused(self, x: Port, gate: Affine, argument: Port) -> tuple[Op, float] | None:
        return (ops.HSwish(), gate.scale) if argument is x and not gate.shift else None


class FuseMish(_Gated):
    """x * tanh(softplus(x)), or x * tanh(log(1 + exp(x))) -> Mish(x)."""

    gates = (ops.Tanh,)

    def fused(self, x: Port, gate: Affine, argument: Port) -> tuple[Op, float] | None:
        if isinstance(argument.op, ops.Log):
            forms = affine_forms(argument.node.inputs[0])
            sources = [base for base, *numbers in forms if isinstance(base.op, ops.Exp) and numbers == [1, 1]]
        else:
            sources = [argument] if isinstance(argument.op, ops.SoftPlus) else []
        return (ops.Mish(), gate.scale) if not gate.shift and any(s.node.inputs[0] is x for s in sources) else None


class CancelActivationScales(MiddleReplacementPattern):
    """Gelu(x) * 2 * 0.5, HSwish(x) * 6 / 6 -> the activation. A fusion meets a formula before its last factor."""

    _operand = p.op((ops.Gelu, ops.HSigmoid, ops.HSwish, *AFFINE), shared=True)
    pattern = p.op((ops.Multiply, ops.Divide), _operand, p.const(), name="scaled")

    def rewrite(self, b: Builder, m: Match) -> Port | Skip:
        for x, scale, shift in affine_forms(m.scaled):
            if isinstance(x.op, ops.Gelu | ops.HSigmoid | ops.HSwish) and are_close([scale, shift], [1, 0], x):
                return x
        return Skip("no factors behind an activation cancel")
