"""Reads the objects of a running TensorFlow: Keras models, functions, modules, graphs and sessions."""

from __future__ import annotations

import importlib
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from mo.errors import OptionError, UnsupportedError
from mo.front.source import SourceGraph, SourceNode
from mo.front.tf import hash_tables, variables
from mo.front.tf.attributes import element_type
from mo.front.tf.graphs import GraphReader, Signature, SignatureInput
from mo.front.tf.schema import SCHEMA
from mo.graph.dims import unknown
from mo.graph.files import MappedFile
from mo.graph.tensors import ArrayTensor
from mo.graph.types import F32, Array
from mo.rewrite.context import Context


class _Table(NamedTuple):
    keys: Any
    values: Any


def read_object(model: Any, context: Context) -> SourceGraph:
    tf = importlib.import_module("tensorflow")
    if isinstance(model, tf.compat.v1.Session):
        return _read(model.graph, None, _session_values(model), context)
    if isinstance(model, tf.Graph):
        return _read(model, None, {}, context)
    function = _concrete(tf, model, context)
    return _read(function.graph, _signature(tf, function, model), _captured_values(tf, function), context)


def _read(graph: Any, signature: Signature | None, values: Mapping[str, Any], context: Context) -> SourceGraph:
    def give_values(nodes: Sequence[SourceNode]) -> None:
        for node in nodes:
            value = values.get(node.name)
            if isinstance(value, _Table):
                node.op = hash_tables.CAPTURED
                node.attributes = {"keys": ArrayTensor(value.keys), "values": ArrayTensor(_widened(value.values))}
            elif value is not None and (array := _widened(value)).dtype.kind in "biuf":
                variables.set_value(node, ArrayTensor(array))
        variables.restore(nodes, "pass the Session that holds it", {})

    file = MappedFile(graph.as_graph_def().SerializeToString())
    return GraphReader(SCHEMA.parse("GraphDef", file), file, context).read(signature, give_values)


def _widened(value: Any) -> Array:
    array = np.asarray(value)
    return array.astype(F32) if array.dtype.name == "bfloat16" else array


def _session_values(session: Any) -> dict[str, Any]:
    listed = session.graph.get_collection("variables")
    values: dict[str, Any] = session.run({variable.op.name: variable for variable in listed})
    return values


def _captured_values(tf: Any, function: Any) -> dict[str, Any]:
    """A function takes its variables, and the tensors around it, as further placeholders."""
    by_handle = {id(variable.handle): variable for variable in function.variables}
    values = {}
    for outer, inner in zip(function.captured_inputs, _captures(function), strict=True):
        if id(outer) in by_handle or outer.dtype.name not in ("resource", "variant"):
            values[inner.op.name] = by_handle.get(id(outer), outer).numpy()
        elif outer.dtype.name == "resource" and (table := _exported_table(tf, outer, function)):
            values[inner.op.name] = table
    return values


def _lookup_types(function: Any) -> list[tuple[Any, Any]]:
    """The types of the keys and the values in each look-up in a table."""
    graph = function.graph.as_graph_def()
    nodes = [*graph.node, *(node for called in graph.library.function for node in called.node_def)]
    numbers = {(node.attr["Tin"].type, node.attr["Tout"].type) for node in nodes if node.op == "LookupTableFindV2"}
    pairs = [(element_type(keys), element_type(values)) for keys, values in sorted(numbers)]
    return [pair for pair in pairs if not any(isinstance(dtype, str) for dtype in pair)]


def _exported_table(tf: Any, handle: Any, function: Any) -> _Table | None:
    """A handle does not tell its types. A look-up under the wrong ones is an error, where an export would abort."""
    for keys, values in _lookup_types(function):
        try:
            tf.raw_ops.LookupTableFindV2(
                table_handle=handle, keys=np.zeros(0, keys), default_value=np.zeros((), values)
            )
        except tf.errors.OpError:
            continue
        contents = tf.raw_ops.LookupTableExportV2(table_handle=handle, Tkeys=keys, Tvalues=values)
        return _Table(*(tensor.numpy() for tensor in contents))
    return None


def _captures(function: Any) -> Sequence[Any]:
    return list(function.inputs[len(function.inputs) - len(function.captured_inputs) :])


def _concrete(tf: Any, model: Any, context: Context) -> Any:
    key = context.options.signature
    if signatures := getattr(model, "signatures", None):
        key = key or (next(iter(signatures)) if len(signatures) == 1 else "serving_default")
        if key not in signatures:
            raise OptionError(f"--signature: the model has no '{key}'. It has: {', '.join(sorted(signatures))}")
        return signatures[key]
    if key:
        raise OptionError(f"--signature: a {type(model).__name__} has no signatures")
    if hasattr(model, "structured_outputs"):
        return model
    for function in (model, model.__call__) if callable(model) else ():
        if getattr(function, "input_signature", None) is not None:
            return function.get_concrete_function()
    if not callable(model):
        raise OptionError(f"A {type(model).__name__} is not a model that mo reads")
    specs = _keras_inputs(tf, model) or _given_inputs(tf, model, context)
    is_keras = hasattr(model, "trainable_weights")

    def call(*inputs: Any) -> Any:
        if not is_keras:
            return model(*inputs)
        structure = getattr(model, "input", None) if len(inputs) > 1 and _keras_inputs(tf, model) else None
        packed = inputs[0] if len(inputs) == 1 else list(inputs)
        return model(packed if structure is None else tf.nest.pack_sequence_as(structure, inputs), training=False)

    return tf.function(call, autograph=not is_keras).get_concrete_function(*specs)


def _keras_inputs(tf: Any, model: Any) -> list[Any]:
    """A subclassed model, or one that is not built, has none."""
    inputs = getattr(model, "inputs", None) or ()
    return [tf.TensorSpec(x.shape, x.dtype, x.name.partition(":")[0]) for x in inputs]


def _given_inputs(tf: Any, model: Any, context: Context) -> list[Any]:
    options = context.options
    shapes = options.input_shape or [spec.shape for spec in options.input]
    if not shapes or None in shapes:
        raise OptionError(
            f"This {type(model).__name__} does not declare its inputs; give their shapes with input_shape"
        )
    specs = []
    for at, shape in enumerate(shapes):
        name, dtype = (options.input[at].name, options.input[at].dtype) if at < len(options.input) else (None, None)
        sizes = [size if isinstance(size, int) else None for size in shape or ()]
        specs.append(tf.TensorSpec(sizes, dtype or "float32", name or f"input_{at}"))
    return specs


def _signature(tf: Any, function: Any, model: Any) -> Signature:
    inputs = {
        x.op.get_attr("_user_specified_name").decode() if "_user_specified_name" in x.op.node_def.attr else x.op.name: x
        for x in function.inputs[: len(function.inputs) - len(function.captured_inputs)]
    }
    if len(inputs) + len(function.captured_inputs) < len(function.inputs):
        inputs = {x.op.name: x for x in function.inputs[: len(function.inputs) - len(function.captured_inputs)]}
    results = function.structured_outputs
    flat = [result for result in tf.nest.flatten(results) if result is not None]
    if not flat or len(flat) > len(function.outputs) or not all(isinstance(x, tf.Tensor | tf.TensorSpec) for x in flat):
        raise UnsupportedError("The model must return dense tensors")
    keyed = isinstance(results, Mapping) and len(results) == len(flat)
    names = sorted(results) if keyed else list(getattr(model, "output_names", None) or ())
    if len(set(names)) != len(flat):
        names = [f"output_{at}" for at in range(len(flat))]
    return Signature(
        {name: _described(x) for name, x in inputs.items()},
        {str(name): x.name for name, x in zip(names, function.outputs, strict=False)},
    )


def _described(x: Any) -> SignatureInput:
    dims = None if x.shape.rank is None else tuple(unknown() if size is None else size for size in x.shape)
    return SignatureInput(x.name, element_type(x.dtype.as_datatype_enum), dims)
