"""Reads a symbol and its weights into a source graph."""

from __future__ import annotations

import collections
import re
from collections.abc import Mapping, Sequence

from mo.errors import ModelError
from mo.front.mxnet.arrays import DTYPES
from mo.front.mxnet.files import open_parts
from mo.front.mxnet.open_sizes import close_open_sizes
from mo.front.mxnet.symbol import MISSING, VARIABLE, Edge, Entry, Symbol, read_symbol
from mo.front.source import IDENTITY, Endpoint, SourceGraph, SourceNode
from mo.graph.dims import Shape, unknown, unknown_shape
from mo.graph.tensors import Tensor, checked_shape
from mo.graph.types import F32, TensorType
from mo.rewrite.context import Context

BATCH_NORMS = ("BatchNorm", "BatchNorm_v1", "CuDNNBatchNorm", "_contrib_SyncBatchNorm", "_contrib_BatchNormWithReLU")
# Their second input is a label, which only training reads.
_TRAINING_HEADS = (
    "SoftmaxOutput", "Softmax", "SVMOutput", "LinearRegressionOutput", "LogisticRegressionOutput",
    "MAERegressionOutput",
)  # fmt: skip
_WEIGHT_NAME = re.compile(r".*[_.](?:weight|bias|gamma|beta|alpha|parameters|(?:moving|running)_(?:mean|var))")
_KEEPS_SHAPE = re.compile(r".*BatchNorm.*|_.*[sS]calar|_copy|identity|Cast|cast|amp_cast|BlockGrad|Dropout|Activation")


def read(context: Context) -> SourceGraph:
    file, weights = open_parts(context.options)
    symbol = read_symbol(file)
    graph, tensors = SourceGraph(), _tensor_names(symbol)
    variables = {entry.name: entry for entry in symbol.nodes if entry.op == VARIABLE}
    for entry, outputs in zip(symbol.nodes, tensors, strict=True):
        if entry.op != VARIABLE:
            inputs = [tensors[node][output] for node, output in entry.inputs]
            if entry.op in BATCH_NORMS and len(inputs) == 3:
                # JSON from before 0.9 leaves the statistics out.
                inputs += [f"{entry.name}_moving_mean", f"{entry.name}_moving_var"]
                variables |= {name: Entry(VARIABLE, name, {}, []) for name in inputs[3:]}
            inputs = inputs[:1] if entry.op in _TRAINING_HEADS else inputs
            graph.add(SourceNode(entry.op, inputs, entry.attributes, outputs[0], outputs))
    _add_outputs(graph, symbol.heads, tensors, context.options.output)
    _add_variables(graph, variables, weights)
    specs = (*context.options.input, *context.options.freeze_placeholder_with_value)
    close_open_sizes(graph, {str(spec.name).removesuffix(":0") for spec in specs})
    live = graph.upstream(output.tensor for output in graph.outputs)
    graph.inputs = [endpoint for endpoint in graph.inputs if graph.producer(endpoint.tensor) in live]
    return graph


def _tensor_names(symbol: Symbol) -> list[list[str]]:
    """`node`, `node:1`, ... Ops may share a name; then variables and outputs have the first claim to it."""
    counts = [1] * len(symbol.nodes)
    for node, output in (*symbol.heads, *(edge for entry in symbol.nodes for edge in entry.inputs)):
        counts[node] = max(counts[node], output + 1)
    names = {at: entry.name or f"variable{at}" for at, entry in enumerate(symbol.nodes) if entry.op == VARIABLE}
    taken, stated = set(names.values()), {entry.name for entry in symbol.nodes}
    repeats = collections.Counter[str]()
    for at in (*(head.node for head in symbol.heads), *range(len(counts))):
        name = stem = symbol.nodes[at].name or symbol.nodes[at].op
        while at not in names and (name in taken or (name != stem and name in stated)):
            repeats[stem] += 1
            name = f"{stem}_{repeats[stem]}"
        taken.add(names.setdefault(at, name))
    return [[names[at], *(f"{names[at]}:{output}" for output in range(1, count))] for at, count in enumerate(counts)]


def _add_outputs(
    graph: SourceGraph, heads: Sequence[Edge], tensors: Sequence[Sequence[str]], requested: Sequence[str]
) -> None:
    distinct = dict.fromkeys(heads)
    per_node = collections.Counter(head.node for head in distinct)
    for node, output in distinct:
        tensor = tensors[node][output]
        names = (tensors[node][0], tensor) if output and per_node[node] == 1 else (tensor,)
        graph.outputs.append(Endpoint(tensor, names))
    # MXNet's own name for a node's result, as `get_internals` lists it.
    for name in dict.fromkeys(requested):
        match = re.fullmatch(r"(.+)_output([0-9]{0,5})", name)
        if match and not graph.producer(name) and (source := graph.producer(match[1])):
            for tensor in source.outputs[int(match[2] or 0) :][:1]:
                graph.add(SourceNode(IDENTITY, [tensor], {}, name, [name]))


def _add_variables(graph: SourceGraph, variables: Mapping[str, Entry], weights: Mapping[str, Tensor]) -> None:
    fed = [name for name in variables if name not in weights and not _is_weight(graph, variables[name])]
    # Some training scripts save their last batch among the weights.
    if "data" in variables and not any(map(graph.is_read, fed)):
        fed.append("data")
    for name in variables:
        if name in fed:
            continue
        if name not in weights:
            graph.add(SourceNode(MISSING, (), {"stored": tuple(weights)[:3]}, name, [name]))
        elif weights[name].dtype.kind == "f" and weights[name].dtype != F32:
            stored = graph.add_constant(graph.unique_name(f"{name}/stored"), weights[name])
            graph.add(SourceNode("Cast", [stored], {"dtype": "float32"}, name, [name]))
        else:
            graph.add_constant(name, weights[name])
    for name in fed:
        flag = variables[name].attributes.get("__dtype__", 0)
        dtype = DTYPES.get(flag, F32)
        shape = _declared_shape(variables[name]) or _implied_shape(graph, name)
        graph.add_input(name, TensorType(F32 if dtype.kind == "f" else dtype, shape))


def _is_weight(graph: SourceGraph, variable: Entry) -> bool:
    """Gluon gives a learning rate to parameters only, and the Module API names them after their op."""
    is_operand = any(position for _, position in graph.uses(variable.name))
    is_state = "state" in variable.name
    has_rate = "__lr_mult__" in variable.attributes and not is_state
    return has_rate or (is_operand and bool(_WEIGHT_NAME.fullmatch(variable.name)))


def _declared_shape(variable: Entry) -> Shape | None:
    sizes = variable.attributes.get("__shape__") or ()
    if not isinstance(sizes, tuple) or not all(isinstance(size, int) for size in sizes):
        raise ModelError(f"its shape is {sizes!r:.80}", variable.name)
    checked_shape([max(size, 0) for size in sizes], stored=True)
    return tuple(size if size > 0 else unknown() for size in sizes) or None


def _implied_shape(graph: SourceGraph, name: str) -> Shape | None:
    """The file gives an input no shape, but a convolution that reads it tells its rank and its channels."""
    pending = [name]
    while pending:
        for node in (node for node, position in graph.uses(pending.pop()) if position == 0):
            kernel = graph.constant(node.inputs[1]) if node.op == "Convolution" and len(node.inputs) > 1 else None
            groups, layout = node.attributes.get("num_group", 1), str(node.attributes.get("layout"))
            if kernel and len(kernel.shape) > 2 and isinstance(groups, int) and groups > 0:
                sizes = list(unknown_shape(len(kernel.shape)))
                axis = -1 if layout.endswith("C") else 1
                sizes[axis] = kernel.shape[axis] * groups
                return tuple(sizes)
            if _KEEPS_SHAPE.fullmatch(node.op):
                pending.append(node.outputs[0])
    return None
