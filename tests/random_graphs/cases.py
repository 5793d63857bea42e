"""A graph with its inputs and the way that it is converted; how it is checked, and who is at fault if that fails."""

import dataclasses
import functools
from typing import NamedTuple

import numpy as np

from mo import ops
from mo.builder import Builder
from mo.errors import UnsupportedError
from mo.graph.graph import Graph, Port
from mo.graph.interpreter import evaluate_graph
from mo.graph.samples import relative_error
from mo.graph.types import TensorType
from mo.rewrite.context import Observer
from tests.random_graphs import idioms, steps  # noqa: F401
from tests.random_graphs.growing import RandomGraph
from tests.support import run_each, run_files, run_onnxruntime, run_reshaped, written

TOLERANCE, FP16_TOLERANCE = 2e-4, 1e-2
_LAYERS = (ops.Convolution, ops.ConvolutionTranspose, ops.MatMul, ops.Einsum, ops.Recurrent, ops.Gather)
_QUANTIZED = (ops.Quantize, ops.Dequantize, ops.FakeQuantize)


class Failure(NamedTuple):
    # "a pass", "FP16", "the runtime" or "the converter".
    culprit: str
    symptom: str


def replay(b, outputs, known, change):
    """Builds `outputs` again with `b`. `known` has the new port for an old one, where the copy starts.

    `change` takes an old node and its new operands, and gives other operands, or a port that stands for the node.
    """

    def body(graph, inputs):
        return replay(b, graph.outputs, dict(zip(graph.inputs, inputs, strict=True)), change)

    def copy(port):
        if port.constant is not None:
            return b.constant(port.constant)
        if port not in known:
            op, operands = port.op, change(port.node, list(map(copy, port.node.inputs)))
            b.scope = port.node.name
            if isinstance(operands, Port):
                results = [operands]
            elif isinstance(op, ops.If):
                results = b.if_(operands[0], *(functools.partial(body, graph, operands[1:]) for graph in op.bodies))
            elif isinstance(op, ops.Loop):

                def iterate(iteration, state):
                    again, *values = body(op.body, [iteration, *state, *operands[2 + op.carried :]])
                    return again, values[: op.carried], values[op.carried :]

                results = b.loop(*operands[:2], operands[2 : 2 + op.carried], iterate)
            else:
                results = b.apply_all(op, *operands)
            for old, new in zip(port.node.outputs, results, strict=True):
                known.setdefault(old, new)
        return known[port]

    return list(map(copy, outputs))


@dataclasses.dataclass(frozen=True)
class Case:
    """A `reshaped` one is converted at the sizes of its first feed, and given those of the second afterwards."""

    graph: Graph
    feeds: list
    options: dict
    reshaped: bool = False
    # With ONNX Runtime's default optimizations.
    optimized: bool = False

    @classmethod
    def drawn(cls, seed, target, generator=RandomGraph):
        rng = np.random.default_rng([seed, 1])
        d = generator(seed, dynamic=rng.random() < 0.5)
        feeds = [[d.runs[port][size][0] for port in d.graph.inputs] for size in range(len(d.sizes))]
        options = {"target": target, "compress_to_fp16": bool(rng.random() < 0.25)}
        if target == "onnx":
            options["opset"] = int(rng.choice([18, 21]))
        reshaped = target == "ir" and len(feeds) > 1 and rng.random() < 0.3
        case = cls(d.graph, feeds, options, reshaped=reshaped and not _loses_channels(d))
        # Its integer kernels round otherwise, by design.
        if target == "onnx" and rng.random() < 0.75 and not any(isinstance(x.op, _QUANTIZED) for x in d.graph.walk()):
            case = dataclasses.replace(case, optimized=True)
        return case.part(d.graph.outputs)

    def part(self, outputs, cuts=None, change=lambda node, operands: operands, *, fixed=False):
        """A copy with these outputs and no unused input. `cuts` has a value per feed for ports that become inputs."""
        values = {port: [feed[at] for feed in self.feeds] for at, port in enumerate(self.graph.inputs)} | (cuts or {})
        b = Builder()
        known = {
            port: b.input(TensorType(port.dtype, arrays[0].shape if fixed else port.shape), f"x{at}")
            for at, (port, arrays) in enumerate(values.items())
        }
        inputs = dict(known)
        for at, port in enumerate(replay(b, outputs, known, change)):
            b.output(port, f"y{at}")
        b.graph.remove_dead()
        for old, new in list(inputs.items()):
            if not new.uses:
                b.graph.remove_terminal(inputs.pop(old).node)
        feeds = [[values[port][size] for port in inputs] for size in range(len(self.feeds))]
        return dataclasses.replace(self, graph=b.graph, feeds=feeds)

    def copy(self):
        """The graph as the converter gets it."""
        return self.part(self.graph.outputs, fixed=self.reshaped).graph

    def wanted(self):
        return [evaluate_graph(self.graph, feed) for feed in self.feeds]

    def run(self, graph, observers=(), **changes):
        """Converts `graph` in place, and gives the runtime's outputs for each feed."""
        files = written(graph, observers=observers, **self.options | changes)
        if self.reshaped:
            return [run_files(files, self.feeds[0]), run_reshaped(files, self.feeds[1])]
        if self.optimized:
            return [run_onnxruntime(files["model.onnx"], feed, optimized=True) for feed in self.feeds]
        return run_each(files, self.feeds)

    def fp16_tolerance(self, wanted):
        """Ten times what the rounding of the source's own weights does. Infinite if that tips a comparison."""
        worst = 0.0
        for spoil in (_shaking(1e-3), _shaking(-1e-3), _with_eleven_bits):

            def rounded(node, operands, spoil=spoil):
                return [_spoiled(port, spoil) for port in operands] if isinstance(node.op, _LAYERS) else operands

            shaken = self.part(self.graph.outputs, change=rounded)
            worst = max(worst, _error(shaken.wanted(), wanted))
        return max(FP16_TOLERANCE, 10 * worst) if worst < 0.01 else np.inf

    def check(self):
        """None if the runtime gives the numbers of the NumPy evaluation. A refusal is raised."""
        wanted, graph = self.wanted(), self.copy()
        passes = _Passes(self, wanted)
        try:
            error = _error(self.run(graph, [passes], compress_to_fp16=False), wanted)
        except UnsupportedError:
            raise
        except Exception as problem:
            symptom = f"{type(problem).__name__}: {str(problem).strip().splitlines()[-1][:200]}"
            return passes.culprit() or Failure("the runtime" if passes.finished else "the converter", symptom)
        if error > TOLERANCE:
            return passes.culprit() or Failure("the runtime", f"an error of {error:.2g}")
        has_weights = any(isinstance(node.op, _LAYERS) for node in self.graph.walk())
        if self.options["compress_to_fp16"] and has_weights and (limit := self.fp16_tolerance(wanted)) < np.inf:
            try:
                error = _error(self.run(self.copy()), wanted)
            except RuntimeError as problem:
                return Failure("FP16", str(problem).strip().splitlines()[-1][:200])
            if error > limit:
                return Failure("FP16", f"an error of {error:.2g}")
        return None


def _loses_channels(d):
    """Whether an axis with a scale or a slope for each place shrinks to 1. The IR's ops rule that out, so such a graph
    is run with dynamic axes, where mo spells them out."""
    ports = [port for port in d.runs if isinstance(port.op, (ops.PRelu, *_QUANTIZED))]
    return any(d.evaluated(port.node.inputs[0])[1][0].shape != d.runs[port][1][0].shape for port in ports)


def _shaking(amount):
    rng = np.random.default_rng(0)
    return lambda values: values * (1 + amount * rng.choice([-1, 1], values.shape))


def _with_eleven_bits(values):
    """FP16's rounding without its narrow range, which the converter must guard against."""
    fractions, exponents = np.frexp(values)
    return np.ldexp(fractions.astype(np.float16).astype(values.dtype), exponents)


def _spoiled(port, spoil):
    if port.constant is None or not port.type.is_float:
        return port
    values = port.constant.numpy()
    return np.asarray(spoil(values), values.dtype)


def _error(got, wanted):
    """The largest relative error. Integers must be equal."""
    errors = [0.0]
    for ours, theirs in zip(got, wanted, strict=True):
        for a, b in zip(ours, theirs, strict=True):
            error = relative_error(np.asarray(a), b)
            errors.append(np.inf if error and b.dtype.kind != "f" else error)
    return max(errors)


class _Passes(Observer):
    """Notes whether the passes came to their end, and can find the first that changes the NumPy evaluation."""

    def __init__(self, case, wanted):
        self.case, self.wanted = case, wanted
        self.finished, self.watched, self.found = False, None, None

    def stage_finished(self, phase, stage, graph):
        self.finished |= (phase, stage) == ("back", "finish")

    def applied(self, rule, node):
        if self.watched is None or self.found:
            return
        try:
            error = _error([evaluate_graph(self.watched, feed) for feed in self.case.feeds], self.wanted)
        except Exception:
            error = np.inf
        if error > TOLERANCE:
            self.found = Failure("a pass", f"{rule.id} makes an error of {error:.2g}")

    def culprit(self):
        if self.finished:
            self.watched = self.case.copy()
            written(self.watched, observers=[self], **self.case.options)
        return self.found
