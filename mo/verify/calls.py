"""The inputs of several calls in a row, for a model that has state."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

import numpy as np

from mo.graph.graph import Graph, Port
from mo.graph.types import Array, Ints
from mo.verify.inputs import Chooser

# How many tokens each call brings: a prompt, and then one at a time.
_TOKENS = (3, 1, 1)
_PER_TOKEN = ("input_ids", "inputs_embeds", "position_ids", "token_type_ids")


def successive_inputs(graph: Graph, chooser: Chooser, carried: Mapping[str, str]) -> Iterator[list[Array]]:
    """For the stateless source. An input that is `carried` has its first value in all of them."""
    grows = any(port.type.static_shape is None for port in graph.inputs if port.node.public_name in carried)
    outputs = {node.public_name: node.inputs[0] for node in graph.results}
    past = 0
    for round, tokens in enumerate(_TOKENS):
        shapes = list(chooser.shapes[0])
        if grows:
            pairs = zip(graph.inputs, shapes, strict=True)
            shapes = [
                _empty_cache(port, shape, outputs.get(carried[port.node.public_name]))
                if port.node.public_name in carried
                else _decoding(port, shape, past, tokens)
                for port, shape in pairs
            ]
        inputs = chooser.inputs(shapes, round=round)
        for at, (port, shape) in enumerate(zip(graph.inputs, shapes, strict=True)):
            if (name := port.node.public_name) in carried:
                inputs[at] = np.zeros(shape, port.dtype)
            elif grows and name in ("position_ids", "cache_position"):
                inputs[at] = np.broadcast_to(past + np.arange(shape[-1]), shape).astype(port.dtype)
        yield inputs
        past += next(
            (x.shape[1] for x, node in zip(inputs, graph.parameters, strict=True) if node.name in _PER_TOKEN), 0
        )


def _empty_cache(past: Port, shape: Ints, present: Port | None) -> Ints:
    """A size of the heads that the input leaves open is the output's."""
    sizes = [dim if isinstance(dim, int) else 0 for dim in past.shape[1:]]
    if sizes.count(0) > 1 and present and present.type.dims and isinstance(depth := present.shape[-1], int):
        sizes[-1] = depth
    return (*shape[:1], *sizes)


def _decoding(port: Port, shape: Ints, past: int, tokens: int) -> Ints:
    name, wanted = port.node.public_name, list(shape)
    if name in _PER_TOKEN and len(shape) > 1:
        wanted[1] = tokens
    elif name == "attention_mask":
        wanted[-1] = past + tokens
    elif name == "cache_position":
        wanted[-1] = tokens
    return tuple(dim if isinstance(dim, int) else size for dim, size in zip(port.shape, wanted, strict=True))
