"""Recurrent sequences."""

from __future__ import annotations

from mo import ops
from mo.back.emitting import emitter
from mo.back.ir.layer import IrWriter, Layer, Weights
from mo.graph.graph import Port


@emitter("ir", ops.RNNSequence, ops.GRUSequence, ops.LSTMSequence)
def sequence(w: IrWriter, op: ops.RecurrentSequence, *inputs: Port) -> Layer:
    *data, kernel, r, bias = inputs
    unused = {"activations_alpha": "", "activations_beta": ""}
    return Layer(
        op.kind, 5, [*data, Weights(kernel), Weights(r), bias], hidden_size=r.shape[2], **op.attributes, **unused
    )
