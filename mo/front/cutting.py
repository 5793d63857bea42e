"""Applies --input, --output, --input_shape and frozen values to the source graph, for every format alike."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import networkx as nx
import numpy as np

from mo.errors import ModelError, OptionError
from mo.front.names import Names, find_endpoint
from mo.front.source import CONSTANT, INPUT, Endpoint, SourceGraph, SourceNode
from mo.graph.dims import Shape, unknown
from mo.graph.tensors import ArrayTensor, checked_shape
from mo.graph.types import F32, Array, DType, TensorType, format_shape
from mo.options.flags import Options
from mo.options.inputs import Bounds, InputSpec, ShapeSpec

# The types that tensors have in the graph as it stands, or None for those that cannot be inferred.
Inference = Callable[[Sequence[str]], Sequence[TensorType | None]]


class _Cut(NamedTuple):
    spec: InputSpec
    tensor: str
    # The one input port to cut; None replaces the tensor for all its readers.
    port: tuple[SourceNode, int] | None = None


def cut(graph: SourceGraph, options: Options, infer: Inference) -> None:
    if options.output:
        graph.outputs = _find_outputs(graph, options.output)
    if not graph.outputs:
        raise ModelError("The model has no outputs; name them with --output")
    specs = [*options.input, *options.freeze_placeholder_with_value]
    named = [spec for spec in specs if spec.name is not None]
    names = Names(graph, "--input") if named else None
    cuts = _merged([_find_cut(graph, names, spec) for spec in named if names])
    cuts = _with_shapes(cuts, options.input_shape) if any(spec.name for spec in options.input) else cuts
    inner = [item for item in cuts if item.port or find_endpoint(item.tensor, graph.inputs) is None]
    graph.is_cut_inside = bool(inner)
    inferred = dict(zip((item.tensor for item in inner), infer([item.tensor for item in inner]), strict=True))
    chosen = [endpoint for item in cuts if (endpoint := _apply(graph, item, inferred.get(item.tensor)))]

    live = graph.upstream(graph.wanted())
    for endpoint in chosen:
        if graph.producer(endpoint.tensor) not in live and (inner or options.output):
            raise OptionError(f"--input: no output depends on '{endpoint.aliases[0]}'")
    # Inputs that were not named survive, unless a cut left them unused.
    rest = [item for item in graph.inputs if item.tensor not in {endpoint.tensor for endpoint in chosen}]
    rest = [item for item in rest if _is_input(graph, item.tensor)]
    graph.inputs = chosen + [e for e in rest if graph.producer(e.tensor) in live or not (inner or options.output)]
    if not any(spec.name for spec in options.input):
        _apply_by_position(graph, options)
    graph.prune()


def _is_input(graph: SourceGraph, tensor: str) -> bool:
    node = graph.producer(tensor)
    return node is not None and node.op == INPUT


def _find_outputs(graph: SourceGraph, wanted: Sequence[str]) -> list[Endpoint]:
    names = Names(graph, "--output")
    outputs: dict[str, Endpoint] = {}
    for name in wanted:
        known = find_endpoint(name, graph.outputs)
        if known is not None and name in graph.outputs[known].names:
            found = [graph.outputs[known]]
        elif not graph.producer(name) and (node := names.node(name)):
            found = [Endpoint(tensor, (tensor,)) for tensor in node.outputs if tensor]
        elif tensor := names.tensor(name):
            found = [Endpoint(tensor, (tensor,))]
        elif port := names.input_port(name):
            found = [Endpoint(tensor := port[0].inputs[port[1]], (tensor,))]
        elif known is not None:
            found = [graph.outputs[known]]
        else:
            raise names.unknown(name)
        for endpoint in found:
            # A tensor that was an output anyway keeps its public name, and gains the one that was asked for.
            public = next((old.names for old in graph.outputs if old.tensor == endpoint.tensor), ())
            merged = endpoint.names if endpoint in graph.outputs else tuple(dict.fromkeys(public + endpoint.names))
            outputs.setdefault(merged[0], endpoint._replace(names=merged, aliases=(name,)))
    return list(outputs.values())


def _find_cut(graph: SourceGraph, names: Names, spec: InputSpec) -> _Cut:
    name = str(spec.name)
    position = find_endpoint(name, graph.inputs)
    if position is not None:
        return _Cut(spec, graph.inputs[position].tensor)
    node = names.node(name)
    # A value stands for the node's result, so there is nothing to keep in front of it.
    if node and spec.value is None and (ports := _variable_ports(graph, node)):
        if len(ports) > 1:
            choices = " or ".join(f"{port}:{name}" for port in ports)
            raise OptionError(f"--input: '{name}' has {len(ports)} inputs; write {choices}, or {name}:0 for its output")
        return _Cut(spec, node.inputs[ports[0]], (node, ports[0]))
    if tensor := names.tensor(f"{name}:0" if node else name):
        return _Cut(spec, tensor)
    if port := names.input_port(name):
        return _Cut(spec, port[0].inputs[port[1]], port)
    raise names.unknown(name)


def _variable_ports(graph: SourceGraph, node: SourceNode) -> list[int]:
    """The input positions of `node` that depend on an input of the model; failing that, those that are computed."""
    sources = [source for source in graph if not source.reads and "value" not in source.attributes]
    variable = {item for layer in nx.bfs_layers(graph, sources) for item in layer}
    computed = [at for at, tensor in enumerate(node.inputs) if tensor and graph.constant(tensor) is None]
    return [at for at in computed if graph.producer(node.inputs[at]) in variable] or computed


def _merged(cuts: Sequence[_Cut]) -> list[_Cut]:
    """An input may be both listed in --input and frozen by the other flag."""
    merged: dict[object, _Cut] = {}
    for item in cuts:
        key = item.port or item.tensor
        if key in merged and (merged[key].spec.value is not None or item.spec.value is None):
            raise OptionError(f"--input: '{item.spec.name}' is given twice")
        merged[key] = item._replace(spec=merged[key].spec._replace(value=item.spec.value)) if key in merged else item
    return list(merged.values())


def _with_shapes(cuts: list[_Cut], shapes: Sequence[ShapeSpec]) -> list[_Cut]:
    if not shapes:
        return cuts
    fed = [at for at, item in enumerate(cuts) if item.spec.value is None]
    if not len(fed) <= len(shapes) <= len(cuts):
        listed = ", ".join(str(cuts[at].spec.name) for at in fed)
        raise OptionError(f"--input_shape has {len(shapes)} shape(s) for the {len(fed)} input(s) of --input: {listed}")
    by_position = dict(zip(fed if len(shapes) == len(fed) else range(len(shapes)), shapes, strict=True))
    return [
        item._replace(spec=item.spec._replace(shape=by_position.get(at, item.spec.shape)))
        for at, item in enumerate(cuts)
    ]


def _apply_by_position(graph: SourceGraph, options: Options) -> None:
    specs = list(options.input) or [InputSpec()] * len(options.input_shape)
    if not specs:
        return
    if {len(specs), len(options.input_shape or specs)} != {len(graph.inputs)}:
        listed = ", ".join(endpoint.names[0] for endpoint in graph.inputs)
        raise OptionError(
            f"{len(options.input_shape or specs)} shape(s) are given for {len(graph.inputs)} input(s): {listed}. "
            "Give one for each, or name some with --input."
        )
    if options.input_shape:
        specs = [spec._replace(shape=shape) for spec, shape in zip(specs, options.input_shape, strict=True)]
    cuts = [_Cut(spec, endpoint.tensor) for spec, endpoint in zip(specs, graph.inputs, strict=True)]
    graph.inputs = [endpoint for item in cuts if (endpoint := _apply(graph, item, None))]


def _apply(graph: SourceGraph, item: _Cut, inferred: TensorType | None) -> Endpoint | None:
    """Make the input or the constant. Returns the endpoint of an input."""
    spec, tensor = item.spec, item.tensor
    source = graph.producer(tensor)
    if source is None:
        raise ModelError(f"the tensor '{tensor}' is needed, but no node gives it")
    own = source.attributes["type"] if source.op == INPUT else inferred or graph.declared.get(tensor)
    label = spec.name or tensor
    if own is None and spec.shape is None and spec.value is None:
        raise OptionError(f"--input: the shape of '{label}' cannot be inferred; give it, as in {label}[1,3,224,224]")
    fed = None if spec.dtype is None else np.dtype(spec.dtype)
    own_dims = own.dims if own else None
    dims = own_dims if spec.shape is None else _dims(spec.shape, own)
    position = None if item.port else find_endpoint(tensor, graph.inputs)
    endpoint = Endpoint(tensor, (tensor,)) if position is None else graph.inputs[position]

    if item.port and _is_needed_elsewhere(graph, tensor, item.port):
        tensor = graph.unique_name(f"{item.port[0].name}/placeholder_port_{item.port[1]}")
        graph.set_input(*item.port, tensor)
        graph.rewired.append((item.port[0].name, item.port[1], tensor))
        endpoint = Endpoint(tensor, (tensor,))
    else:
        graph.detach(tensor)
    name = source.name if position is not None else tensor.removesuffix(":0")
    if spec.value is not None:
        if fed is not None:
            _frozen(label, spec.value, fed, None)
        value = _frozen(label, spec.value, own.dtype if own else fed, dims)
        graph.frozen_values[tensor] = value
        graph.add(SourceNode(CONSTANT, (), {"value": ArrayTensor(value)}, name, (tensor,)))
        return None
    dtype = own.dtype if own else np.dtype(spec.dtype or F32)
    attributes = {"type": TensorType(dtype, dims), "fed_as": dtype if fed is None else fed}
    graph.add(SourceNode(INPUT, (), attributes, name, (tensor,)))
    # As in the old tool, `--input x` names the input x, where the model alone would call it x:0.
    spelled = (label,) if f"{label}:0" in endpoint.names else ()
    return Endpoint(tensor, spelled + endpoint.names, (label, *endpoint.aliases))


def _is_needed_elsewhere(graph: SourceGraph, tensor: str, port: tuple[SourceNode, int]) -> bool:
    outputs = graph.wanted()
    live = graph.upstream(outputs)
    return tensor in outputs or any(use != port and use[0] in live for use in graph.uses(tensor))


def _dims(spec: ShapeSpec, own: TensorType | None) -> Shape:
    """A dynamic axis keeps the name that the model gave it."""
    old = own.dims if own and own.dims is not None and len(own.dims) == len(spec) else (0,) * len(spec)
    labels = [getattr(getattr(dim, "unknown", None), "name", "") for dim in old]
    return tuple(
        unknown(label, *size) if isinstance(size, Bounds) else size for size, label in zip(spec, labels, strict=True)
    )


def _holds(array: Array, given: Array) -> bool:
    """Floats may be rounded, but not to infinity."""
    if array.dtype.kind == "f":
        return np.array_equal(np.isinf(array), np.isinf(given.astype(np.float64)))
    return np.array_equal(array, given)


def _frozen(name: str, value: object, dtype: DType | None, dims: Shape | None) -> Array:
    try:
        given = np.asarray(value)
        natural = F32 if given.dtype.kind == "f" else given.dtype
        with np.errstate(all="ignore"):
            array = given.astype(natural if dtype is None else dtype)
    except (ValueError, TypeError, OverflowError):
        raise OptionError(f"The value for '{name}' is not a tensor of numbers") from None
    if array.dtype.kind not in "fiub" or not _holds(array, given):
        raise OptionError(f"The value {value} does not fit '{name}', which is {array.dtype.name}")
    if dims is None:
        return array
    sizes = [dim if isinstance(dim, int) else -1 for dim in dims]
    if array.size == 1:
        return np.broadcast_to(array.reshape(()), checked_shape([abs(size) for size in sizes], stored=False))
    if array.ndim == len(sizes) and all(size in (-1, have) for size, have in zip(sizes, array.shape, strict=True)):
        return array
    fixed = abs(math.prod(sizes))
    if array.ndim == 1 and (array.size == fixed or (sizes.count(-1) == 1 and fixed and array.size % fixed == 0)):
        return array.reshape([1 if size == -1 and array.size == fixed else size for size in sizes])
    raise OptionError(f"{array.size} values do not fit '{name}', whose shape is {format_shape(dims)}")
