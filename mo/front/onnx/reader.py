"""Reads an ONNX model from a file, from bytes or from a ModelProto."""

from __future__ import annotations

import dataclasses
import graphlib
from collections.abc import Iterator, Mapping
from typing import Any

from mo.errors import ModelError
from mo.front.formats import open_model
from mo.front.onnx.elements import BFLOAT16
from mo.front.onnx.graphs import FunctionKey, GraphReader, opset_versions, tensor_type
from mo.front.onnx.schema import SCHEMA
from mo.front.onnx.tensors import TensorDecoder
from mo.front.source import SourceGraph, most_nodes
from mo.graph.metadata import path_of
from mo.options.flags import OPSETS, SourceOpset
from mo.rewrite.context import Context

NEWEST_OPSET = 29


def read(context: Context) -> SourceGraph:
    file = open_model(context.options)
    model = SCHEMA.parse("ModelProto", file)
    opsets = opset_versions(model.opset_import)
    if not model.graph.output or not opsets:
        missing = "op set" if model.graph.output else "graph with outputs"
        raise ModelError(f"'{file.name}' holds no ONNX {missing}: it is cut short, or is another kind of file")
    if opsets.get("", 0) > NEWEST_OPSET:
        context.warn(f"The model has op set {opsets['']}; its ops are read as op set {NEWEST_OPSET} defines them")
    functions = {(item.domain, item.name, item.overload): item for item in model.functions}
    in_functions = _check_calls(functions, model.graph) if functions else 0
    graph = GraphReader(TensorDecoder(file), opsets, functions).graph(model.graph, main=True)
    graph.nodes_in_functions = in_functions
    for info in (*model.graph.input, *model.graph.output):
        if info.type.tensor_type.elem_type == BFLOAT16 and graph.constant(info.name) is None:
            context.warn(f"'{info.name}' is bfloat16 in the source, and float32 in the written model")
    graph.outputs = [
        endpoint._replace(axis_names=tuple(dim.dim_param for dim in info.type.tensor_type.shape.dim))
        for endpoint, info in zip(graph.outputs, model.graph.output, strict=True)
    ]
    for entry in model.metadata_props:
        graph.metadata[path_of(entry.key.decode(errors="replace"))] = entry.value.decode(errors="replace")
    options = context.options
    if options.input or (options.target == "onnx" and len(opsets) > 1):
        stated = (*model.graph.value_info, *model.graph.output)
        graph.declared = {info.name: type for info in stated if (type := tensor_type(info))}
    if options.keeps_source_ops and "" in opsets:
        context.options = dataclasses.replace(options, opset=SourceOpset(min(max(opsets[""], OPSETS[0]), OPSETS[-1])))
    return graph


def _check_calls(functions: Mapping[FunctionKey, Any], main: Any) -> int:
    """Refuse functions that would expand for ever, before any is expanded. Gives the number of their nodes."""
    bodies = {key: list(_ops(function)) for key, function in functions.items()}
    own, count = list(_ops(main)), sum(map(len, bodies.values()))
    limit, sizes = most_nodes(count + len(own)), dict[FunctionKey, int]()
    try:
        for key in graphlib.TopologicalSorter(bodies).static_order():
            sizes[key] = 1 + sum(sizes[op] for op in bodies.get(key, ()))
            if sizes[key] > limit:
                raise ModelError(f"the function {key[1]} expands to more than {limit} nodes")
    except graphlib.CycleError as error:
        raise ModelError(f"the function {error.args[1][0][1]} calls itself") from None
    if sum(sizes.get(op, 1) for op in own) > limit:
        raise ModelError(f"the model's functions expand to more than {limit} nodes")
    return count


def _ops(function: Any) -> Iterator[FunctionKey]:
    pending = list(function.node)
    while pending:
        node = pending.pop()
        pending += [inner for attribute in node.attribute for inner in attribute.g.node]
        yield node.domain, node.op_type, node.overload
