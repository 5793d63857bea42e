"""Random numbers, in the targets that have them."""

from __future__ import annotations

import math

import numpy as np

from mo.plugin import (
    BackReplacementPattern,
    Builder,
    IrWriter,
    Layer,
    Match,
    OnnxWriter,
    Port,
    Value,
    emitter,
    ops,
    p,
)

# Far below the step between two draws.
_UNNOTICEABLE = 1e-30


class NormalFromUniform(BackReplacementPattern):
    """RandomNormal -> sqrt(-2 log(1 - u)) * cos(2 pi v) of uniform u and v, since IR has no normal noise."""

    target = "ir"
    pattern = p.op(ops.RandomNormal, p.any("shape"))

    def rewrite(self, b: Builder, m: Match) -> Port:
        op = m.root.op
        assert isinstance(op, ops.RandomNormal)
        # One draw for both, since two with the same seeds would be equal.
        pair = b.apply(ops.RandomUniform(dtype=np.dtype(np.float32), seeds=op.seeds), b.vector([2, m.shape]))
        radius = b.sqrt(b.apply(ops.Log(), 1 - b.gather(pair, 0)) * -2)
        return b.convert(radius * b.apply(ops.Cos(), b.gather(pair, 1) * (2 * math.pi)), op.dtype)


@emitter("ir", ops.RandomUniform)
def uniform_layer(w: IrWriter, op: ops.RandomUniform, *inputs: Port) -> Layer:
    low = 0.0
    if not any(op.seeds):
        # OpenVINO merges layers that are alike, and draws that should be independent would be one.
        draws = [other for other in w.node.graph.ordered() if isinstance(other.op, ops.RandomUniform)]
        low = draws.index(w.node) * _UNNOTICEABLE
    limits = np.array(low, op.dtype), np.array(1, op.dtype)
    global_seed, op_seed = (seed % 2**64 for seed in op.seeds)
    return Layer(
        "RandomUniform", 8, [inputs[0], *limits], output_type=op.dtype, global_seed=global_seed, op_seed=op_seed
    )


@emitter("onnx", ops.RandomUniform, ops.RandomNormal)
def random_like(w: OnnxWriter, op: ops.Random, shape: Port) -> Value:
    first, second = op.seeds
    # A float holds 24 bits. The seeds (1, n), which an ONNX source gets, give n again.
    seed = float(((first - 1) * 65599 + second) % 2**24) if any(op.seeds) else None
    return w.op(f"{op.kind}Like", w.op("Expand", np.array(0, op.dtype), w.typed(shape)), seed=seed)
