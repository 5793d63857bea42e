"""Turns the nodes of a GraphDef into a flat list, with each call replaced by the nodes of its function."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from mo.errors import ModelError, UnsupportedError
from mo.front.importer import MAX_DEPTH
from mo.front.source import IDENTITY, SourceNode, most_nodes
from mo.front.tf.attributes import Attributes, FunctionName
from mo.front.tf.outputs import CALLS, RESULT_NAMES, node_name, output_count, tensor_name
from mo.graph.files import MappedFile

_MAX_OUTPUTS = 1 << 16


class Body(NamedTuple):
    nodes: list[SourceNode]
    results: list[str]
    # The nodes that run for their effects.
    effects: list[str]


class Library:
    """The functions of a GraphDef. Most are never called, so each is decoded only where it is needed."""

    def __init__(self, graph_def: Any, file: MappedFile, definitions: Iterable[Any] = ()) -> None:
        self._file = file
        self._functions = {function.signature.name: function for function in graph_def.library.function}
        # A MetaGraph describes the ops that it uses, custom ones too.
        self._definitions = {item.name: item for item in definitions}
        self._definitions |= {name: function.signature for name, function in self._functions.items()}
        self._inlined = 0
        self._limit = most_nodes(len(graph_def.node) + sum(len(item.node_def) for item in self._functions.values()))

    def nodes(self, messages: Iterable[Any]) -> list[SourceNode]:
        """The nodes of the main graph, with their calls still in them."""
        nodes = []
        for message in messages:
            reads = list(message.input)
            inputs = [tensor_name(name) for name in reads if not name.startswith("^")]
            controls = [name[1:] for name in reads if name.startswith("^")]
            attributes = Attributes(message.attr, self._file)
            nodes.append(SourceNode(message.op, inputs, attributes, message.name, controls=controls))
        return nodes

    def is_call(self, node: SourceNode) -> bool:
        return node.op in CALLS or node.op in self._functions

    def arguments(self, name: str) -> list[str]:
        return [argument.name for argument in self._function(name).signature.input_arg]

    def _function(self, name: object) -> Any:
        if not isinstance(name, str) or name not in self._functions:
            raise ModelError(f"the function '{name}' is called, but the graph's library lacks it")
        return self._functions[name]

    def instantiate(self, name: str, arguments: Sequence[str], prefix: str, controls: Sequence[str] = ()) -> Body:
        """A function's nodes on these tensors. Inside it a tensor is an argument's name, or `node:result:index`."""
        function, parameters = self._function(name), self.arguments(name)
        if len(parameters) != len(arguments):
            raise ModelError(f"the function '{name}' takes {len(parameters)} input(s), but is given {len(arguments)}")
        self._inlined += len(function.node_def) + len(arguments) + 1
        if self._inlined > self._limit:
            raise ModelError(f"The graph's function calls expand to more than {self._limit} nodes")
        given = dict(zip(parameters, arguments, strict=True))
        kinds = {message.name: message.op for message in function.node_def}
        sole_results: dict[str, str] = {}

        def resolve(text: str) -> str:
            if text in given:
                return given[text]
            node, result, index = [*text.split(":", 2), "", ""][:3]
            if node not in kinds or not (index.isascii() and index.isdigit() and len(index) < 10):
                raise ModelError(f"the function '{name}' reads '{text}', which it does not define")
            names = self._result_names(kinds[node])
            if result not in names and (names or sole_results.setdefault(node, result) != result):
                raise UnsupportedError(f"the position of the result '{result}' of {kinds[node]} is unknown", node)
            return f"{prefix}{node}:{int(index) + (names.index(result) if names else 0)}"

        nodes = []
        for message in function.node_def:
            reads = list(message.input)
            inputs = [resolve(text) for text in reads if not text.startswith("^")]
            earlier = [text[1:] for text in reads if text.startswith("^")]
            earlier = [node_name(given[text]) if text in given else prefix + text for text in earlier]
            attributes = Attributes(message.attr, self._file)
            nodes.append(
                SourceNode(message.op, inputs, attributes, prefix + message.name, controls=[*earlier, *controls])
            )
        returned = {entry.key: entry.value for entry in function.ret}
        results = [resolve(returned.get(result.name, "")) for result in function.signature.output_arg]
        return Body(nodes, results, [prefix + entry.value for entry in function.control_ret])

    def _result_names(self, op: str) -> Sequence[str]:
        if op in self._definitions:
            return [result.name for result in self._definitions[op].output_arg]
        return RESULT_NAMES.get(op, ())

    def flatten(self, nodes: Sequence[SourceNode], results: Iterable[str] = ()) -> list[SourceNode]:
        """Inlines the calls, as TensorFlow names them (`call/node`), and gives each node its outputs."""
        flat: list[SourceNode] = []
        taken = {node.name for node in nodes}
        pending = [(node, 0) for node in reversed(nodes)]
        while pending:
            node, depth = pending.pop()
            if not self.is_call(node):
                flat.append(node)
                continue
            if depth >= MAX_DEPTH:
                raise ModelError(f"calls are nested more than {MAX_DEPTH} deep, or a function calls itself", node.name)
            called = node.attributes.get("f") if node.op in CALLS else FunctionName(node.op)
            name, prefix = called.name if isinstance(called, FunctionName) else "", f"{node.name}/"
            while any(prefix + message.name in taken for message in self._function(name).node_def):
                prefix += "_"
            body = self.instantiate(name, node.inputs, prefix, node.controls)
            taken.update(inner.name for inner in body.nodes)
            # Its readers run after the call's inputs, even those that the function does not read.
            earlier = [*body.effects, *node.controls, *map(node_name, node.inputs)]
            pending.append((SourceNode(IDENTITY, body.results, name=node.name, controls=earlier), depth))
            pending += [(inner, depth + 1) for inner in reversed(body.nodes)]
        _name_outputs(flat, results)
        return flat


def _name_outputs(nodes: Sequence[SourceNode], results: Iterable[str]) -> None:
    read: dict[str, int] = {}
    for tensor in (*(tensor for node in nodes for tensor in node.inputs), *results):
        name, _, port = tensor.rpartition(":")
        read[name] = max(read.get(name, 0), int(port) + 1)
    for node in nodes:
        count = max(len(node.inputs) if node.op == IDENTITY else output_count(node), read.get(node.name, 0))
        if count > _MAX_OUTPUTS:
            raise ModelError(f"it would have {count} outputs", node.name)
        node.outputs = [f"{node.name}:{port}" for port in range(count)]


def ancestors(nodes: Mapping[str, SourceNode], names: Iterable[str]) -> set[str]:
    """These nodes and all that run before them, by data or by control edges."""
    found: set[str] = set()
    pending = list(names)
    while pending:
        if (name := pending.pop()) not in found and name in nodes:
            found.add(name)
            pending += [*map(node_name, nodes[name].inputs), *nodes[name].controls]
    return found
