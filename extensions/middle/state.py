"""Turns what a caller would hand from one call to the next into state: --transform and --stateful."""

from __future__ import annotations

import re
from collections.abc import Sequence

import numpy as np

from mo.plugin import Builder, MiddleReplacementPattern, Node, OptionError, Port, TensorType, ops, unknown

from .recurrent import is_full_length, when_empty

_PAST = re.compile(r"past(?:_key_values)?([._].+)")
_PRESENT = re.compile(r"(?:present|past)(?:_key_values)?([._].+?)(?::0)?")
_BEAMS, _HAS_CACHE = "beam_idx", "use_cache_branch"


def _find(terminals: Sequence[Node], name: str) -> Node | None:
    spellings = {name, name.removesuffix(":0"), f"{name}:0"}
    exact = [node for node in terminals if name in node.op.attributes["names"]]
    return next(iter(exact or [node for node in terminals if spellings & {*node.op.attributes["names"]}]), None)


def _listed(terminals: Sequence[Node]) -> str:
    return ", ".join(node.public_name for node in terminals)


class _Hiding(MiddleReplacementPattern):
    stage = "prepare"
    preserves_values = False
    run_after = ("InsertPreprocessing",)

    def hide(self, b: Builder, parameter: Node, result: Node, value: Port, update: Port | None = None) -> None:
        """`value` takes the place of the input."""
        self.context.carried[parameter.public_name] = result.public_name
        b.write_state(_variable(parameter, result), update or result.inputs[0])
        b.graph.remove_terminal(result)
        b.graph.replace(parameter.output, value)
        b.graph.remove_terminal(parameter)
        if not b.graph.results:
            raise OptionError("All outputs of the model would become state; keep one, or add one with --output")


def _variable(parameter: Node, result: Node) -> str:
    """As OpenVINO's own transformation calls it, for applications that look their states up."""
    return parameter.public_name + result.public_name


class MakeStateful(_Hiding):
    """For --transform MakeStateful: an input and an output -> a state that starts as zeros."""

    def run(self, b: Builder) -> None:
        transform = self.context.options.transform
        if transform is None or not self.context.is_main(b.graph):
            return
        if transform.prunes:
            self.context.warn("--transform Pruning is accepted, but removes no channel. The model computes the same.")
        for names in transform.pairs:
            parameter, result = self._ends(b, *names)
            type, b.scope = parameter.output.type, parameter.name
            if type.static_shape is None:
                raise OptionError(f"MakeStateful: '{names[0]}' is {type}; give it a fixed shape with --input")
            if not type.may_equal(given := result.inputs[0].type):
                raise OptionError(f"MakeStateful: '{names[0]}' is {type}, but '{names[1]}' is {given}")
            state = b.read_state(_variable(parameter, result), b.fill(type.static_shape, 0, type.dtype))
            self.hide(b, parameter, result, state)

    def _ends(self, b: Builder, input: str, output: str) -> tuple[Node, Node]:
        graph = b.graph
        if (parameter := _find(graph.parameters, input)) is None:
            raise OptionError(f"MakeStateful: there is no input '{input}' among {_listed(graph.parameters)}")
        if (result := _find(graph.results, output)) is None:
            raise OptionError(f"MakeStateful: there is no output '{output}' among {_listed(graph.results)}")
        return parameter, result


class HideDecoderCache(_Hiding):
    """For --stateful: past_key_values.* and present.* -> states that start empty, and that beam_idx reorders."""

    run_after = ("MakeStateful",)

    def run(self, b: Builder) -> None:
        if not (self.context.options.stateful and self.context.is_main(b.graph)):
            return
        pairs = self._pairs(b.graph.parameters, b.graph.results)
        pasts = [parameter for parameter, _ in pairs]
        others = [port for port in b.graph.inputs if port.node not in pasts and port.type.dims]
        tokens = next((port for port in others if port.node.public_name in ("input_ids", "inputs_embeds")), None)
        if (tokens := tokens or next(iter(others), None)) is None:
            raise OptionError("--stateful: the model has no input beside its cache that tells the batch size")
        batch = tokens.shape[0]
        beams = b.input(TensorType(np.dtype(np.int32), [batch if isinstance(batch, int) else unknown("batch")]), _BEAMS)
        values = [b.gather(self._empty_state(b, *pair, tokens), beams) for pair in pairs]
        has_cache = self._replace_switch(b, pasts[0], values[0])
        for (parameter, result), value in zip(pairs, values, strict=True):
            _take_batch_from(b, tokens, parameter.output)
            b.scope, update = result.name, result.inputs[0]
            if has_cache and ".encoder." in parameter.public_name:
                update = _kept_after_first_call(b, has_cache, value, update)
            self.hide(b, parameter, result, value, update)

    def _pairs(self, parameters: Sequence[Node], results: Sequence[Node]) -> list[tuple[Node, Node]]:
        ends = [(node, match[1]) for node in parameters if (match := _PAST.fullmatch(node.public_name))]
        given = {_cache_entry(name): node for node in results for name in node.op.attributes["names"]}
        presents = [given.get(end.replace(".", "_")) for _, end in ends]
        pairs = [(node, present) for (node, _), present in zip(ends, presents, strict=True) if present]
        if not pairs:
            raise OptionError(
                "--stateful found no cache. It looks for inputs named past_key_values.* with outputs named present.*, "
                f"but the inputs are {_listed(parameters)} and the outputs {_listed(results)}. "
                "Name other pairs with --transform MakeStateful."
            )
        if _find(parameters, _BEAMS):
            raise OptionError(f"--stateful: the model has an input '{_BEAMS}' already")
        return pairs

    def _empty_state(self, b: Builder, parameter: Node, result: Node, tokens: Port) -> Port:
        b.scope, past = parameter.name, parameter.output
        type = _cache_type(parameter, result)
        axis = _time_axis(parameter, type)
        sizes = [0 if at == axis else type.fixed(at) for at in range(1, past.rank)]
        empty = b.fill([b.shape_of(tokens, [0]), *sizes], 0, past.dtype)
        batch = tokens.shape[0] if isinstance(tokens.shape[0], int) else unknown()
        return b.read_state(_variable(parameter, result), empty, type.with_shape([batch, *type.shape[1:]]))

    def _replace_switch(self, b: Builder, past: Node, value: Port) -> Port | None:
        """A merged decoder is told by an input whether this is its first call. The state shows that."""
        if (switch := _find(b.graph.parameters, _HAS_CACHE)) is None:
            return None
        b.scope = switch.name
        has_cache = b.elementwise(ops.Greater(), b.size_of(value, _time_axis(past, value.type)), 0)
        self.context.carried[switch.public_name] = ""
        b.graph.replace(switch.output, b.convert(b.to_rank(has_cache, switch.output.rank), switch.output.dtype))
        b.graph.remove_terminal(switch)
        return has_cache


def _take_batch_from(b: Builder, tokens: Port, past: Port) -> None:
    """OpenVINO fuses a cache into its attention only if little else reads it."""
    for shape in [node.output for node in past.readers if isinstance(node.op, ops.ShapeOf)]:
        for node in shape.readers:
            picks = node.inputs[1].type.known if isinstance(node.op, ops.Gather) else None
            if picks is not None and not picks.any():
                b.scope = node.name
                b.graph.replace(node.output, b.gather(b.apply(shape.op, tokens), node.inputs[1]))


def _cache_entry(output: str) -> str:
    """PyTorch names an input past_key_values_0_key, and the output that follows it past_key_values.0.key."""
    return match[1].replace(".", "_") if (match := _PRESENT.fullmatch(output)) else ""


def _cache_type(parameter: Node, result: Node) -> TensorType:
    """ONNX Runtime's model builder leaves the size of a head open, which the output then tells."""
    past, present = parameter.output.type, result.inputs[0].type
    if past.dims and present.dims and sum(not isinstance(size, int) for size in past.dims[1:]) > 1:
        return past.with_shape([*past.dims[:-1], present.dims[-1]])
    return past


def _time_axis(past: Node, type: TensorType) -> int:
    dims = type.dims or ()
    dynamic = [axis for axis in range(1, len(dims)) if not isinstance(dims[axis], int)]
    if len(dynamic) != 1:
        raise OptionError(
            f"--stateful: '{past.public_name}' is {past.output.type}, but a cache has one dynamic axis beside the "
            "batch, along which it grows. Give its shape with --input, as in name[?,12,?,64]."
        )
    return dynamic[0]


def _kept_after_first_call(b: Builder, has_cache: Port, old: Port, new: Port) -> Port:
    """A merged decoder gives the keys and values of the encoder's output once, and empty tensors afterwards."""
    return b.if_(has_cache, lambda: [old], lambda: [new])[0]


class LowLatency2(MiddleReplacementPattern):
    """For --transform LowLatency2: a recurrent layer or a loop goes on from where the last call left it."""

    stage = "layout"
    preserves_values = False
    run_before = ("SinkTransposes",)

    def run(self, b: Builder) -> None:
        transform = self.context.options.transform
        if transform is None or not transform.low_latency or not self.context.is_main(b.graph):
            return
        count = 0
        for node in b.graph.nodes_of(ops.RecurrentSequence, ops.Loop):
            b.scope = node.name
            for number, (position, last) in enumerate(self._states(node)):
                first, variable = node.inputs[position], f"{node.name}/{count}/variable_{number}"
                initial = b.fill(b.shape_of(first), 0, first.dtype) if transform.starts_at_zero else first
                state = b.read_state(variable, initial, first.type.plain())
                b.graph.set_input(node, position, state)
                if isinstance(node.op, ops.RecurrentSequence):
                    lengths = node.inputs[node.op.operands.index("lengths")]
                    last = last if is_full_length(b, lengths, node.inputs[0]) else when_empty(b, lengths, state, last)
                b.write_state(variable, last)
                count += 1
        if not count:
            raise OptionError("--transform LowLatency2: the model has no forward recurrent layer, and no such loop")

    def _states(self, node: Node) -> list[tuple[int, Port]]:
        """Each operand that is a first state, with the result that is the last."""
        if isinstance(node.op, ops.Loop):
            # Counters and buffers that grow belong to one call.
            pairs = [(2 + at, node.outputs[at], node.op.body.inputs[1 + at]) for at in range(node.op.carried)]
            return [(at, last) for at, last, inner in pairs if _is_recurrent(node.inputs[at], inner)]
        if node.op.attributes["direction"] != "forward":
            self.context.warn(f"LowLatency2: '{node.name}' also reads its sequence backwards, so it keeps no state")
            return []
        return list(enumerate(node.outputs[1:], 1))


def _is_recurrent(first: Port, inner: Port) -> bool:
    is_read = any(not isinstance(node.op, ops.Result | ops.ScatterND | ops.ScatterElements) for node in inner.readers)
    return first.type.is_float and is_read and inner.type.dims == first.type.dims
