"""Makes a failing case as small as it can be while it fails in the same way."""

import dataclasses

from mo.errors import MoError, UnsupportedError
from mo.graph.interpreter import evaluate_graph
from tests.isolation import Crash, isolated
from tests.random_graphs.cases import Failure

REFUSAL = "a refusal"


def verdict(case):
    """The case's failure or None, found in a process of its own."""

    def check():
        try:
            return case.check()
        except UnsupportedError as error:
            return Failure(REFUSAL, error.message)

    try:
        return isolated(check)
    except Crash as crash:
        return Failure("the runtime", str(crash))


def _size(case):
    return sum(bool(node.inputs) for node in case.graph.walk()) + len(case.feeds) + case.reshaped


def _smaller(case):
    """Makers of cases with fewer outputs, with inner values as inputs, with a node less, or with fixed sizes."""
    values = {}
    for feed in case.feeds:
        evaluate_graph(case.graph, feed, lambda port, array: values.setdefault(port, []).append(array))
    outputs = case.graph.outputs
    inner = [port for port in values if port.node.inputs and port.uses]
    for at in range(len(outputs)) if len(outputs) > 1 else ():
        yield lambda at=at: case.part([outputs[at]])
    for port in inner:
        yield lambda port=port: case.part([port])
    for port in reversed(inner):
        yield lambda port=port: case.part(outputs, {port: values[port]})
    for at in range(len(outputs)) if len(outputs) > 2 else ():
        yield lambda at=at: case.part(outputs[:at] + outputs[at + 1 :])
    for node in case.graph.walk():
        for at, source in enumerate(node.inputs if len(node.outputs) == 1 else ()):
            if source.node.op.kind != "Constant" and _has_same_type(source, node.output):
                yield lambda node=node, at=at: case.part(outputs, change=lambda n, x: x[at] if n is node else x)
    for feed in case.feeds if len(case.feeds) > 1 else ():
        one = dataclasses.replace(case, feeds=[feed], reshaped=False)
        yield lambda one=one: one.part(outputs, fixed=True)


def _has_same_type(first, second):
    return first.dtype == second.dtype and first.type.dims == second.type.dims


def shrunk(case, failure, check=verdict):
    """The smallest case found, and its failure."""
    start = 0
    while True:
        makers = list(_smaller(case))
        # What did not help before seldom helps now, so it is tried last.
        for at in [*range(start, len(makers)), *range(min(start, len(makers)))]:
            try:
                candidate = makers[at]()
            except (MoError, IndexError):
                continue
            if _size(candidate) < _size(case) and (found := check(candidate)) and found.culprit == failure.culprit:
                case, failure, start = candidate, found, at
                break
        else:
            return case, failure
