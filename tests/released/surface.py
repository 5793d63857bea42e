"""Describes the public surface of the `mo` that is imported, as plain data."""

import dataclasses
import inspect
import types

import numpy as np

import mo
import mo.plugin
import mo.seedot
import mo.testing
from mo.cli.parser import COMMANDS
from mo.options.flags import FLAGS, Options
from mo.options.legacy import OLD_FLAGS
from mo.plugin import Op, ops
from mo.registry import Registry

MODULES = {module.__name__: module for module in (mo, mo.plugin, mo.testing, mo.seedot)}
REQUIRED = "<required>"


def spelled(value):
    """A default as text that is the same in every process, and on every system."""
    if value is inspect.Parameter.empty or type(value) is object:
        return REQUIRED
    if isinstance(value, type) or inspect.isfunction(value):
        return value.__name__
    if isinstance(value, np.dtype):
        return f"dtype {value.name}"
    return repr(value.as_posix() if hasattr(value, "as_posix") else value)


def parameters(function):
    """Each as "name kind default". The first of a method is left out, since no caller names it."""
    found = inspect.signature(function).parameters.values()
    return [
        f"{item.name} {item.kind.name} {spelled(item.default)}" for item in found if item.name not in ("self", "cls")
    ]


def resolve(name):
    """What a dotted name such as `mo.plugin.p.op` stands for."""
    module = max((prefix for prefix in MODULES if name.startswith(f"{prefix}.")), key=len)
    found = MODULES[module]
    for part in name.removeprefix(f"{module}.").split("."):
        found = getattr(found, part)
    return found


def kind_of(item):
    if isinstance(item, types.ModuleType):
        return "module"
    if inspect.isclass(item) and not isinstance(item, types.GenericAlias):
        return "class"
    return "function" if inspect.isroutine(item) else "value"


def public_bases(kind):
    """The public classes, and the built-in ones, that `except` and `isinstance` know this class by."""
    public = [getattr(module, name) for module in MODULES.values() for name in module.__all__]
    public += op_classes().values()
    bases = kind.__mro__[1:-1]
    return sorted(base.__name__ for base in bases if base.__module__ == "builtins" or any(base is x for x in public))


def op_classes():
    classes = {name: item for name, item in vars(ops).items() if inspect.isclass(item)}
    return {name: item for name, item in classes.items() if issubclass(item, Op)}


def op_attributes(kind):
    return {name: spelled(value) for name, value in kind._defaults.items()}


def flags():
    defaults = {field.name: spelled(field.default) for field in dataclasses.fields(Options)}
    own = Registry().flags
    defaults |= {name: spelled(flag.default) for name, flag in own.items()}
    found = {
        name: {"aliases": list(flag.aliases), "is_switch": not flag.metavar, "default": defaults.get(name)}
        for name, flag in (FLAGS | COMMANDS | own).items()
    }
    old = {name: {"aliases": [], "is_switch": flag.is_switch, "default": None} for name, flag in OLD_FLAGS.items()}
    return found | old


def passes():
    registry = Registry().schedule()
    return {
        id: {"phase": item.phase, "stages": list(item.stages()), "scope": registry.scope[item], "enabled": item.enabled}
        for id, item in registry.passes.items()
    }


def key_paths(content, prefix=""):
    """The keys of parsed JSON, as in `inputs[].name`."""
    if isinstance(content, list):
        return {path for item in content for path in key_paths(item, f"{prefix}[]")}
    if not isinstance(content, dict):
        return set()
    paths = {f"{prefix}.{key}".lstrip("."): value for key, value in content.items()}
    return set(paths).union(*(key_paths(value, path) for path, value in paths.items()))
