"""The released names, with their parameters and members, and the ops."""

import inspect

import numpy as np
import pytest

import mo
from mo.plugin import Match, SourceGraph, SourceNode, ops
from mo.testing import RandomBuilder
from tests.released import surface
from tests.released.commands import WRITTEN
from tests.released.recorded import RELEASED

_POSITIONAL = ("POSITIONAL_ONLY", "POSITIONAL_OR_KEYWORD", "VAR_POSITIONAL")


def parameter_faults(released, current):
    """What would break a call that the release took."""
    old, new = ([tuple(item.split(" ", 2)) for item in side] for side in (released, current))
    faults = []
    for at, (name, kind, default) in enumerate(old):
        now = next((item for item in new if item[0] == name), None)
        if now is None or now[1] != kind or default not in (now[2], surface.REQUIRED):
            faults.append(f"{name} was {kind} with {default}, and is {now}")
        elif kind in _POSITIONAL and new.index(now) != at:
            faults.append(f"{name} has moved")
    for name, kind, default in new:
        if default == surface.REQUIRED and not kind.startswith("VAR_") and all(item[0] != name for item in old):
            faults.append(f"{name} is new and has no default")
    return faults


def faults_of(item, released):
    if released["kind"] not in ("value", surface.kind_of(item)):
        return [f"it was a {released['kind']}"]
    faults = parameter_faults(released["parameters"], surface.parameters(item)) if "parameters" in released else []
    if "bases" in released:
        faults += [f"it is no longer a {base}" for base in set(released["bases"]) - set(surface.public_bases(item))]
    if "value" in released and surface.spelled(item) != released["value"]:
        faults.append(f"it was {released['value']}, and is {item!r}")
    return faults


@pytest.fixture(scope="module")
def instances():
    """For the members that a class does not show."""
    b = RandomBuilder()
    x = b.parameter("x", (2,))
    y = x + b.random(2)
    model = mo.convert_model(WRITTEN / "onnx/frozen.onnx", target="onnx")
    verification = model.verify()
    objects = [b, b.graph, y, y.node, y.type, b.random(2).constant, Match(y.node, {}), SourceNode("Op"), SourceGraph()]
    return [*objects, model, verification, mo.MoError("message")]


@pytest.mark.parametrize("name", RELEASED["names"])
def test_name_and_its_members(name, instances):
    module, _, short = name.rpartition(".")
    assert short in surface.MODULES[module].__all__
    item = surface.resolve(name)
    faults = {name: faults_of(item, RELEASED["names"][name])}
    for path, released in RELEASED["members"].items():
        owner, _, member = path.rpartition(".")
        if owner == name:
            holder = item if hasattr(item, member) else next((x for x in instances if isinstance(x, item)), None)
            faults[path] = faults_of(getattr(holder, member), released) if hasattr(holder, member) else ["it is gone"]
    assert {path: found for path, found in faults.items() if found} == {}


def test_items_of_a_verification(instances):
    (output, *_) = next(item for item in instances if isinstance(item, mo.Verification)).outputs
    assert (output.name, output.shape[1:], output.passed) == ("scores:0", (10,), True)
    assert output.error <= output.tolerance


@pytest.mark.parametrize("name", RELEASED["ops"])
def test_op_keeps_its_attributes(name):
    released, current = RELEASED["ops"][name], surface.op_attributes(getattr(ops, name))
    old, new = ([f"{key} KEYWORD_ONLY {default}" for key, default in side.items()] for side in (released, current))
    assert parameter_faults(old, new) == []


@pytest.mark.parametrize(
    ("changed", "is_compatible"),
    [
        (lambda x, axis=0, *, exact=False: None, True),
        (lambda x, axis=0, more=1, *, exact=False, other=np.float32, **rest: None, True),
        (lambda x=None, axis=0, *, exact=False: None, True),
        (lambda y, axis=0, *, exact=False: None, False),
        (lambda x, axis=1, *, exact=False: None, False),
        (lambda x, axis, *, exact=False: None, False),
        (lambda x, axis=0: None, False),
        (lambda x, *, axis=0, exact=False: None, False),
        (lambda x, more=1, axis=0, *, exact=False: None, False),
        (lambda x, axis=0, *, exact=False, more: None, False),
    ],
    ids=lambda value: str(inspect.signature(value)) if callable(value) else None,
)
def test_only_additions_pass(changed, is_compatible):
    released = surface.parameters(lambda x, axis=0, *, exact=False: None)
    assert (parameter_faults(released, surface.parameters(changed)) == []) == is_compatible
