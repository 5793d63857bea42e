"""Recurrent sequences."""

from __future__ import annotations

from mo import ops
from mo.back.emitting import emitter
from mo.back.ir.layer import Layer, Weights
from mo.graph.graph import Node


@emitter("ir", ops.RNNSequence, ops.GRUSequence, ops.LSTMSequence)
def sequence(op: ops.RecurrentSequence, node: Node) -> Layer:
    *data, w, r, bias = node.inputs
    unused = {"activations_alpha": "", "activations_beta": ""}
    return Layer(op.kind, 5, [*data, Weights(w), Weights(r), bias], hidden_size=r.shape[2], **op.attributes, **unused)
