"""Turns PyTorch's objects into the bytes of a .pt2 archive, with the caller's own PyTorch."""

from __future__ import annotations

import inspect
import io
from collections.abc import Mapping
from typing import Any

import numpy as np

from mo.errors import OptionError, UnsupportedError
from mo.extras import import_extra
from mo.front.pytorch.example import Example
from mo.options.flags import Options


def archive_of(options: Options) -> bytes:
    """`input_model` is an ExportedProgram, or a module that comes with `example_input`."""
    torch = import_extra("torch", "Converting a PyTorch object")
    model, example = options.input_model, options.example_input
    if isinstance(model, torch.export.ExportedProgram):
        if example is not None:
            raise OptionError("An ExportedProgram takes no example_input")
    elif not isinstance(model, torch.nn.Module) or isinstance(model, torch.jit.ScriptModule):
        raise OptionError(f"A {type(model).__name__} is not a model that mo reads; pass the torch.nn.Module")
    elif example is None:
        raise OptionError("A torch.nn.Module needs example_input: a tensor, a tuple of them, or a dict by name")
    buffer = io.BytesIO()
    try:
        torch.export.save(model if example is None else _exported(torch, model, example, options), buffer)
    except Exception as error:  # The model's own code runs here, and may raise anything.
        raise UnsupportedError(f"torch.export cannot export the model: {type(error).__name__}: {error}") from error
    return buffer.getvalue()


def _exported(torch: Any, module: Any, example: Example, options: Options) -> Any:
    """In evaluation mode. Where the flags give shapes, every axis that the model lets vary is dynamic."""
    positional, named = _with_tensors(torch, example.positional), _with_tensors(torch, example.named)
    # The written model's inputs follow forward's order, whatever the dict's.
    order = list(inspect.signature(module.forward).parameters)
    named = dict(sorted(named.items(), key=lambda item: order.index(item[0]) if item[0] in order else len(order)))
    dynamic = None
    if options.input_shape or options.batch or any(spec.shape is not None for spec in options.input):
        dynamic = torch.export.ShapesCollection()
        for x in torch.utils._pytree.tree_leaves((positional, named)):
            if isinstance(x, torch.Tensor):
                dynamic[x] = dict.fromkeys(range(x.dim()), torch.export.Dim.AUTO)
    modes = {part: part.training for part in module.modules()}
    try:
        for part in modes:
            part.training = False
        return torch.export.export(module, positional, named, dynamic_shapes=dynamic)
    finally:
        for part, training in modes.items():
            part.training = training


def _with_tensors(torch: Any, value: Any) -> Any:
    """Each tensor is a copy, since the exporter takes one that is passed twice for a single input."""
    if isinstance(value, np.ndarray):
        return torch.tensor(value)
    if isinstance(value, torch.Tensor):
        return value.detach().clone()
    if isinstance(value, Mapping):
        return {name: _with_tensors(torch, item) for name, item in value.items()}
    if type(value) in (tuple, list):
        return type(value)(_with_tensors(torch, item) for item in value)
    return value
