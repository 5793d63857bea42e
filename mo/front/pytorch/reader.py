"""Reads a .pt2 archive into a source graph."""

from __future__ import annotations

import json
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from mo.errors import OptionError, UnsupportedError
from mo.front.formats import open_model
from mo.front.pytorch.archive import Archive
from mo.front.pytorch.calls import STATED, Input, Stated
from mo.front.pytorch.graphs import GraphReader, Variable
from mo.front.pytorch.live import archive_of
from mo.front.pytorch.metadata import Meta, expect
from mo.front.pytorch.program import Program, Reference, decode_graph
from mo.front.pytorch.weights import Weights
from mo.front.source import ASSIGN, STATE, Endpoint, SourceGraph, SourceNode
from mo.graph.dims import Dim, unknown
from mo.graph.files import MappedFile
from mo.graph.types import TensorType
from mo.options.flags import Options
from mo.rewrite.context import Context

_SCHEMA = 8
_STORED = ("parameter", "buffer", "tensor_constant")
_WITH_KNOWN_WRITES = ("aten.", "operator.", "higher_order.", "prims.", "quantized_decomposed.", "torchvision.", "mo.")
# What JSON of another structure than the schema's leads to.
_MALFORMED = (LookupError, TypeError, ValueError, AttributeError, OverflowError, RecursionError, StopIteration)


def read(context: Context) -> SourceGraph:
    archive = Archive(_open(context.options))
    name = archive.program_name()
    model = archive.json(f"models/{name}.json")
    try:
        if (major := model["schema_version"]["major"]) != _SCHEMA:
            raise UnsupportedError(f"'{archive.file.name}' has version {major} of the schema, and mo reads {_SCHEMA}")
        return _ModelReader(model, Weights(archive, name), context).read()
    except _MALFORMED as error:
        raise archive.damaged(f"its JSON does not describe a program ({type(error).__name__}: {error})") from None


def _open(options: Options) -> MappedFile:
    if not isinstance(options.input_model, Path | bytes | None):
        return MappedFile(archive_of(options))
    if options.example_input is not None:
        raise OptionError("example_input is for a torch.nn.Module. For a file, give --input_shape")
    return open_model(options)


class _ModelReader:
    def __init__(self, model: Any, weights: Weights, context: Context) -> None:
        self._module = model["graph_module"]
        self._ranges = model["range_constraints"]
        self._weights = weights
        self._context = context
        self._program: Program = decode_graph(self._module["graph"])
        self._nodes = GraphReader()
        self._graph = self._nodes.graph
        self._sizes: dict[str, Dim] = {}
        # The weights by their names in the module.
        self._stored: dict[str, Variable] = {}

    def read(self) -> SourceGraph:
        specs = self._module["signature"]["input_specs"]
        inputs = [self._input(item, spec) for item, spec in zip(self._program.inputs, specs, strict=True)]
        outputs = self._nodes.run(self._program, inputs)
        for name, variable in self._stored.items():
            if variable.is_written:
                self._make_state(name, variable)
        for variable in filter(None, inputs):
            if variable.is_written and variable not in self._stored.values():
                self._warn_of_write(variable.name)
        self._add_outputs(outputs)
        self._check_custom_ops()
        self._warn_of_types_and_sizes()
        return self._graph

    def _input(self, item: Any, spec: Any) -> Variable | None:
        ((kind, details),) = spec.items()
        if kind == "constant_input" or (kind == "user_input" and not isinstance(item, Reference)):
            return None
        if kind != "user_input" and kind not in _STORED:
            raise UnsupportedError(f"The program has an input of the kind '{kind}', which is not supported")
        meta, variable = self._program.values[item.name], Variable.fresh(item.name)
        if kind in _STORED:
            name = expect(details[f"{kind}_name"], str)
            self._add_weight(item.name, name, meta)
            self._stored[name] = variable
        elif meta.is_complex:
            raise UnsupportedError(f"The input '{item.name}' is complex; pass it as torch.view_as_real gives it")
        else:
            self._graph.add_input(item.name, TensorType(meta.dtype, map(self._size, meta.sizes)))
        return variable

    def _add_weight(self, tensor: str, name: str, meta: Meta) -> None:
        if meta.is_complex:
            pairs = self._graph.add_constant(f"{tensor}/pairs", self._weights.tensor(name))
            stated = Stated({"x": Input(0)}, (meta,))
            self._graph.add(SourceNode("aten.view_as_complex", (pairs,), {STATED: stated}, tensor, (tensor,)))
        else:
            self._graph.add_constant(tensor, self._weights.tensor(name))

    def _make_state(self, name: str, last: Variable) -> None:
        """The weight's stored values become the first of a state, and each call leaves `last` for the next."""
        graph, tensor = self._graph, self._stored[name].name
        if self._program.values[tensor].is_complex:
            raise UnsupportedError(f"The model updates '{name}', and a state cannot be complex")
        if other := self._weights.sharer(name, self._stored):
            raise UnsupportedError(f"The model updates '{name}', which shares its memory with '{other}'; clone() one")
        first = graph.add_constant(f"{tensor}/first", self._weights.tensor(name))
        graph.replace(expect(graph.producer(tensor), SourceNode), SourceNode(STATE, [first], {"variable": name}))
        assigned = f"{tensor}/assigned"
        graph.add(SourceNode(ASSIGN, [self._nodes.current(last)], {"variable": name}, assigned, [assigned]))
        graph.unnamed.update((first, assigned))

    def _size(self, size: int | str) -> Dim:
        if isinstance(size, int):
            if not 0 <= size < 2**63:
                raise ValueError(f"an input has the size {size}")
            return size
        if size not in self._sizes:
            symbol = re.fullmatch(r"Symbol\('(\w+)'[^()]*\)", size)
            name = symbol[1] if symbol else ""
            bounds = self._ranges.get(name, {})
            low, high = expect(bounds.get("min_val") or 0, int), expect(bounds.get("max_val") or 0, int)
            # The exporter takes every dynamic size to be at least 2, though the program runs on 1 as well.
            self._sizes[size] = unknown(name, low if 2 < low < 2**31 else 0, high if low < high < 2**31 else None)
        return self._sizes[size]

    def _add_outputs(self, outputs: list[Variable | None]) -> None:
        returned = []
        for variable, spec in zip(outputs, self._module["signature"]["output_specs"], strict=True):
            ((kind, details),) = spec.items()
            if kind == "user_output":
                returned.append(variable)
            elif kind == "user_input_mutation":
                self._warn_of_write(details["user_input_name"])
            elif kind in ("buffer_mutation", "parameter_mutation"):
                self._make_state(details[kind.replace("mutation", "name")], expect(variable, Variable))
            else:
                raise UnsupportedError(f"The program has an output of the kind '{kind}', which is not supported")
        taken, seen = set(self._program.values), Counter[str]()
        for variable, key in zip(returned, self._keys(len(returned)), strict=True):
            if variable is not None:
                # A tensor that is returned again must not get a name that another has, such as add_1 after add.
                name = f"{variable.name}/{seen[variable.name]}" if seen[variable.name] else variable.name
                names = (name, key) if key and key not in taken else (name,)
                self._graph.outputs.append(Endpoint(self._nodes.current(variable), names))
                taken.add(key)
                seen[variable.name] += 1

    def _keys(self, count: int) -> list[str]:
        """For each returned value, its path in the dict that held it, or ""."""
        signature = self._module["module_call_graph"][0]["signature"]
        keys = list(_leaf_paths(json.loads(signature["out_spec"])[1], "")) if signature else []
        return keys if len(keys) == count else [""] * count

    def _check_custom_ops(self) -> None:
        """The file does not say which arguments a custom op writes into, so one is never dropped as unused."""
        needed = self._graph.upstream(self._graph.wanted())
        for node in self._graph:
            if node not in needed and not node.op.startswith(_WITH_KNOWN_WRITES):
                message = f"{node.op} may write into its arguments; save the program after run_decompositions()"
                raise UnsupportedError(message, node.name)

    def _warn_of_write(self, name: str) -> None:
        self._context.warn(f"The model writes into its input '{name}'. The written model leaves its inputs as they are")

    def _warn_of_types_and_sizes(self) -> None:
        if any(meta.element == "bfloat16" for meta in self._program.values.values()):
            self._context.warn("Values that are bfloat16 in the source are float32, without that rounding")
        options = self._context.options
        is_resized = options.input_shape or options.batch or any(spec.shape is not None for spec in options.input)
        if is_resized and not self._sizes:
            self._context.warn(
                "The program was exported for fixed sizes, which its ops may rely on. "
                "For other sizes, export it with dynamic_shapes"
            )


def _leaf_paths(spec: Any, path: str) -> Iterator[str]:
    if spec["type"] is None:
        yield path
        return
    children, keys = spec["children_spec"], spec["context"]
    if isinstance(keys, str) and keys.startswith("["):
        keys = json.loads(keys)
    has_keys = isinstance(keys, list) and len(keys) == len(children) and all(isinstance(key, str) for key in keys)
    for position, child in enumerate(children):
        if has_keys:
            yield from _leaf_paths(child, f"{path}.{keys[position]}" if path else keys[position])
        else:
            yield from _leaf_paths(child, f"{path}.{position}" if path else "")
