"""Reads a TFLite file into a source graph.

A quantized op becomes three steps: Dequantize for each input, the op on real numbers, and Quantize for each result.
The file's tensors so keep their names and their integer types, wherever the graph is cut. `kernels` tells which ops
read their integers in another way.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np

from mo.errors import ModelError, MoError, OptionError, UnsupportedError
from mo.front.formats import open_model
from mo.front.source import Endpoint, SourceGraph, SourceNode
from mo.front.tflite import kernels, schema, variables
from mo.front.tflite.flatbuffer import Buffer, Table
from mo.front.tflite.flex import FLEX, tensorflow_op
from mo.front.tflite.kernels import Reading, Scales
from mo.front.tflite.tensors import Blocks, Quantization, TensorEntry
from mo.rewrite.context import Context

T = TypeVar("T")

# The reader's own ops.
TO_REAL, TO_INTEGERS, UNREADABLE = "tflite.Dequantize", "tflite.Quantize", "tflite.Unreadable"
FROM_BLOCKS = "tflite.DequantizeBlocks"
_BODIES = ("then_subgraph", "else_subgraph", "cond_subgraph", "body_subgraph", "decomposition_subgraph")


class _Signature(NamedTuple):
    subgraph: int
    # The keys of the inputs and outputs, by tensor.
    keys: list[tuple[int, str]]


def read(context: Context) -> SourceGraph:
    buffer = Buffer(open_model(context.options))
    if buffer.file.data[4:8] != b"TFL3":
        raise ModelError(f"'{buffer.file.name}' is not a TFLite model: it lacks the mark TFL3")
    return _Model(Table(buffer, buffer.follow(0)), context).read(context.options.signature)


class _Model:
    def __init__(self, root: Table, context: Context) -> None:
        self.root, self.context = root, context
        self.buffers, self.subgraphs = root.tables(4), root.tables(2)
        self.op_names = [_op_name(code) for code in root.tables(1)]
        self._graphs: dict[int, SourceGraph] = {}
        self._unread: list[int] = []
        self.initializers: set[int] = set()

    def pick(self, items: Sequence[T], index: int, what: str) -> T:
        if not 0 <= index < len(items):
            raise self.root.buffer.damaged(f"it refers to {what} {index} of {len(items)}")
        return items[index]

    def graph(self, index: int) -> SourceGraph:
        """The graph is filled later, so that nesting takes no recursion."""
        if index not in self._graphs:
            self._graphs[index] = SourceGraph()
            self._unread.append(index)
        return self._graphs[index]

    def read(self, key: str | None) -> SourceGraph:
        signature = self._signature(key)
        main = self.graph(signature.subgraph)
        held: dict[int, variables.Variables] = {}
        while self._unread:
            index = self._unread.pop()
            graph, is_main = self._graphs[index], index == signature.subgraph
            if is_main or index in self.initializers:
                held[index] = variables.Variables(graph)
            subgraph = _Subgraph(self, self.pick(self.subgraphs, index, "subgraph"), graph, held.get(index))
            subgraph.read(signature.keys if is_main else [], is_main=is_main)
        for index, own in held.items():
            if index != signature.subgraph:
                own.give_as_outputs()
            elif any(node.op == "ASSIGN_VARIABLE" for node in main.walk()):
                own.refuse(SourceNode(UNREADABLE, (), {"reason": "a branch or a loop assigns to a variable"}))
            else:
                own.keep_for_next_call()
        return main

    def _signature(self, key: str | None) -> _Signature:
        found = {
            table.text(2): _Signature(
                table.number(4, "I"),
                [(item.number(1, "I"), item.text(0)) for item in table.tables(0) + table.tables(1)],
            )
            for table in self.root.tables(7)
        }
        if key is not None and key not in found:
            raise OptionError(f"--signature: the model has no '{key}'. It has: {', '.join(found) or 'none'}")
        first = next((item for item in found.values() if item.subgraph == 0), _Signature(0, []))
        return found.get(key or "serving_default", first)


def _op_name(code: Table) -> str:
    number = max(code.number(0, "b"), code.number(3, "i"))
    name = schema.OPERATORS[number] if 0 <= number < len(schema.OPERATORS) else f"builtin op {number}"
    if name != "CUSTOM":
        return name
    # A custom op must not pass for a built-in one, or for one of ours.
    name = code.text(1)
    return f"custom {name}" if name in schema.OPERATORS or name.startswith(("mo.", "tflite.")) else name


def _options(table: Table | None, fields: str) -> dict[str, Any]:
    if table is None:
        return {}
    described = fields.split()
    # A field from a later version of the format is passed on, so that the op is refused.
    options: dict[str, Any] = {f"field {slot}": None for slot in table.fields if slot >= len(described)}
    for slot, field in enumerate(described):
        match field.split(":"):
            case name, "s":
                options[name] = table.text(slot)
            case name, code if code.startswith("["):
                options[name] = table.numbers(slot, code[1])
            case name, code, *default:
                options[name] = table.number(slot, code, int(default[0]) if default else 0)
    return options


class _Subgraph:
    def __init__(self, model: _Model, table: Table, graph: SourceGraph, held: variables.Variables | None) -> None:
        self.model, self.table, self.graph = model, table, graph
        # None in a branch or a loop, where the ops of variables are not supported.
        self._variables = held
        tables = table.tables(0)
        self.entries = [TensorEntry(item, model.buffers) for item in tables]
        self._taken: set[str] = set()
        given = [item.text(3) for item in tables]
        # Names may be missing or repeat. Inputs and outputs have the first claim to theirs.
        public = [index for index in (*table.numbers(1), *table.numbers(2)) if 0 <= index < len(given)]
        names = dict.fromkeys((*public, *range(len(given))), "")
        self._reserved = set(given)
        for index in names:
            name = given[index]
            names[index] = name if name and name not in self._taken else self._fresh(f"{name or 'tensor'}_{index}")
            self._taken.add(names[index])
        self.names = [names[index] for index in range(len(given))]
        self._real: dict[int, str] = {}
        self._reads: Counter[int] = Counter()
        # The variables that a recurrent op changes in place.
        self._states: set[int] = set()

    def _fresh(self, name: str) -> str:
        while name in self._taken or name in self._reserved:
            name += f"_{len(self._taken)}"
        self._taken.add(name)
        return name

    def _tensors(self, table: Table, slot: int) -> list[int]:
        indices = list(table.numbers(slot))
        for index in indices:
            if index != -1 or table is self.table:
                self.model.pick(self.entries, index, "tensor")
        return indices

    def read(self, keys: Sequence[tuple[int, str]], *, is_main: bool) -> None:
        graph = self.graph
        inputs, outputs = self._tensors(self.table, 1), self._tensors(self.table, 2)
        for index in inputs:
            if not isinstance(self.entries[index].dtype, str):
                graph.add_input(self.names[index], self.entries[index].type)
            elif is_main:
                self._add_stored(index)
            else:
                # A body may be given a list or a complex tensor, for which there is no input node.
                graph.inputs.append(Endpoint(self.names[index], (self.names[index],)))
        for operator in self.table.tables(3):
            self._add_operator(operator)
        self._reads.update(outputs)
        assigned = self._variables.assigned.values() if self._variables else ()
        given, kept = set(inputs), {*(self.names[index] for index in outputs), *assigned}
        for index, name in enumerate(self.names):
            if index not in given and graph.producer(name) is None and (graph.is_read(name) or name in kept):
                self._add_stored(index)
        aliases = {self.model.pick(self.names, index, "tensor"): (key,) for index, key in keys}
        graph.inputs = [item._replace(aliases=aliases.get(item.tensor, ())) for item in graph.inputs]
        graph.outputs = [Endpoint(name := self.names[index], (name,), aliases.get(name, ())) for index in outputs]

    def _add_stored(self, index: int) -> None:
        name = self.names[index]
        try:
            if index in self._states and self._reads[index] > 1:
                raise UnsupportedError("a recurrent op changes this state, and it is read elsewhere too")
            self.graph.add_constant(name, self.entries[index].value())
        except UnsupportedError as error:
            self.graph.add(SourceNode(UNREADABLE, (), {"reason": error.message}, name, (name,)))
        except MoError as error:
            file = self.table.buffer.file.name
            raise ModelError(f"The tensor '{name}' in '{file}' is unusable: {error.message}") from None

    def _conversion(self, op: str, index: int, source: str, result: str) -> bool:
        """Adds the step between a tensor's integers and its real values, if it is quantized."""
        name = f"{self.names[index]}/{op.partition('.')[2]}"
        try:
            if quantization := self.entries[index].quantization:
                self.graph.add(SourceNode(op, (source,), {"quantization": quantization}, name, (result,)))
            return quantization is not None
        except UnsupportedError as error:
            self.graph.add(SourceNode(UNREADABLE, (), {"reason": error.message}, name, (result,)))
            return True

    def _real_input(self, index: int) -> str:
        if index not in self._real:
            name, real = self.names[index], self._fresh(f"{self.names[index]}/dequantized")
            if blocks := self.entries[index].blocks:
                self._add_block_conversion(name, blocks, real)
                self._real[index] = real
            else:
                self._real[index] = real if self._conversion(TO_REAL, index, name, real) else name
        return self._real[index]

    def _add_block_conversion(self, source: str, blocks: Blocks, result: str) -> None:
        name, scales = f"{source}/Dequantize", self.model.pick(self.names, blocks.scales, "tensor")
        # Writers that know no zero points leave the field at 0, which is then some unrelated tensor.
        zeros = self.model.pick(self.entries, blocks.zero_points, "tensor") if blocks.zero_points >= 0 else None
        if zeros and (blocks.zero_points or (zeros.is_integer and zeros.is_stored and not zeros.blocks)):
            reason = "block-wise quantization with zero points is not supported"
            self.graph.add(SourceNode(UNREADABLE, (), {"reason": reason}, name, (result,)))
        else:
            attributes = {"block_size": blocks.size, "block_shape": blocks.shape}
            self.graph.add(SourceNode(FROM_BLOCKS, (source, scales), attributes, name, (result,)))

    def _input_as(self, index: int, quantization: Quantization | None) -> str:
        """The real values of a tensor under another scale and zero point than its own."""
        if quantization is None or quantization.equals(self.entries[index].quantization):
            return self._real_input(index)
        real = self._fresh(f"{self.names[index]}/reinterpreted")
        self.graph.add(SourceNode(TO_REAL, (self.names[index],), {"quantization": quantization}, real, (real,)))
        return real

    def _input(self, index: int, reading: Reading, outputs: Sequence[int]) -> str:
        entry = self.entries[index]
        if reading is Reading.HYBRID and entry.type_name in ("int8", "uint8") and (own := entry.quantization):
            return self._input_as(index, own._replace(zero_points=np.zeros_like(own.zero_points, np.int8)))
        if reading is Reading.AS_RESULT and entry.dtype == self.entries[outputs[0]].dtype:
            return self._input_as(index, self.entries[outputs[0]].quantization)
        return self._real_input(index) if reading in (Reading.REAL, Reading.HYBRID) else self.names[index]

    def _output(self, index: int, reading: Reading) -> str:
        return self.names[index] if reading in (Reading.STORED, Reading.WITH_SCALES) else self._real_output(index)

    def _scales(self, indices: Sequence[int]) -> list[Quantization | None]:
        return [self.entries[index].quantization if index >= 0 else None for index in indices]

    def _real_output(self, index: int) -> str:
        name, real = self.names[index], self._fresh(f"{self.names[index]}/unquantized")
        return real if self._conversion(TO_INTEGERS, index, real, name) else name

    def _add_variable_op(self, op: str, inputs: list[int], outputs: list[int], attributes: dict[str, Any]) -> None:
        assert self._variables
        if op == "CALL_ONCE":
            self.model.initializers.add(index := attributes.get("init_subgraph", 0))
            self._variables.initializer = self.model.graph(index)
            return
        self._reads.update(inputs)
        reads, gives = ([self.names[index] for index in side] for side in (inputs, outputs))
        self._variables.add(op, reads, gives, attributes, lambda: self.entries[outputs[0]].type)

    def _add_operator(self, table: Table) -> None:
        op = self.model.pick(self.model.op_names, table.number(0, "I"), "op code")
        inputs, outputs = self._tensors(table, 1), self._tensors(table, 2)
        attributes = _options(table.table(4), schema.OPTIONS.get(table.number(3, "B"), ""))
        attributes |= _options(table.table(12), schema.MORE_OPTIONS.get(table.number(11, "B"), ""))
        if op in variables.OPS and self._variables:
            self._add_variable_op(op, inputs, outputs, attributes)
            return
        if op not in schema.OPERATORS:
            large = table.number(9, "Q"), table.number(10, "Q")
            attributes["options"] = table.buffer.read(*(large if large[0] > 1 else table.span(5)))
        attributes["result_types"] = tuple(self.entries[index].dtype for index in outputs if index >= 0)
        bodies = [self.model.graph(attributes.pop(name)) for name in _BODIES if name in attributes]
        bodies += map(self.model.graph, attributes.pop("branch_subgraphs", ()))
        # Ops have no names. These differ from the tensors', so that --input with a tensor's name cuts at the tensor.
        name = f"{self.names[outputs[0]]}/{op}" if outputs else op
        if carried := tensorflow_op(op, self.model.context):
            op, attributes["op"] = FLEX, carried
        present = [[index for index in side if index >= 0] for side in (inputs, outputs)]
        try:
            scales = Scales(self._scales(inputs), self._scales(outputs), self._scales(self._tensors(table, 8)))
            reading = kernels.reading(op, *([self.entries[index] for index in side] for side in present))
            if reading is Reading.WITH_SCALES:
                attributes["scales"] = scales
        except UnsupportedError:
            reading = Reading.REAL  # The tensor's conversion is then what is refused.
        self._reads.update(present[0])
        if op in kernels.RECURRENT:
            self._states.update(index for index in present[0] if self.entries[index].is_variable)
        reads = [self._input(index, reading, present[1]) if index >= 0 else "" for index in inputs]
        gives = [self._output(index, reading) if index >= 0 else "" for index in outputs]
        self.graph.add(SourceNode(op, reads, attributes, name, gives, bodies=bodies))
