"""cuDNN's recurrent layers."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal

from mo.builder import Builder
from mo.errors import ModelError, UnknownRankError, UnsupportedError
from mo.front.common import cudnn
from mo.front.extractors import extractor
from mo.front.source import SourceNode
from mo.graph.graph import Port


@extractor("tf", "CudnnRNN", "CudnnRNNV2", "CudnnRNNV3", ignore=["seed", "seed2"])
def layers(
    b: Builder,
    node: SourceNode,
    x: Port,
    hidden: Port,
    cell: Port,
    parameters: Port,
    lengths: Port | None = None,
    *,
    rnn_mode: cudnn.Mode = "lstm",
    input_mode: Literal["linear_input"] = "linear_input",
    direction: Literal["unidirectional", "bidirectional"] = "unidirectional",
    dropout: float = 0,
    is_training: bool = True,
    time_major: bool = True,
    num_proj: Literal[0] = 0,
) -> Sequence[Port]:
    """Without `time_major`, the states have the batch first too. The results that serve training are refused."""
    order = (0, 1, 2) if time_major else (1, 0, 2)
    states = [b.transpose(state, order) for state in ([hidden, cell] if rnn_mode == "lstm" else [hidden])]
    count, _, size = states[0].shape
    if not (isinstance(count, int) and isinstance(size, int)):
        raise UnknownRankError(f"the number and the size of the layers are unknown, as the state is {hidden.type}")
    is_both = direction == "bidirectional"
    depth = count // 2 if is_both else count
    if is_training and dropout and depth > 1:
        raise UnsupportedError("dropout between the layers is not supported; export the model with is_training=False")
    results = cudnn.stacked_layers(
        b, b.transpose(x, order), parameters, rnn_mode, size, depth, is_both, initial=states, lengths=lengths
    )
    return [b.transpose(result, order) for result in results]


@extractor(
    "tf",
    "CudnnRNNCanonicalToParams",
    "CudnnRNNCanonicalToParamsV2",
    ignore="num_params num_params_weights num_params_biases rnn_mode direction dropout seed seed2".split(),
)
def joined_parameters(
    b: Builder,
    node: SourceNode,
    depth: Port,
    size: Port,
    input_size: Port,
    *parts: Port,
    input_mode: Literal["linear_input"] = "linear_input",
    num_proj: Literal[0] = 0,
) -> Port:
    """The matrices and then the biases, which come in the order that the layers read them in."""
    if not parts:
        raise ModelError("it has no weights")
    return b.concat([b.reshape(part, [-1]) for part in parts], 0)
