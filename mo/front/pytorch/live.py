"""Turns PyTorch's objects into the bytes of a .pt2 archive, with the caller's own PyTorch."""

from __future__ import annotations

import io
from collections.abc import Mapping
from typing import Any

import numpy as np

from mo.errors import OptionError, UnsupportedError
from mo.extras import import_extra


def archive_of(model: Any, example_input: Any) -> bytes:
    """`model` is an ExportedProgram, or a module that `example_input` is a tensor, a sequence or a dict for."""
    torch = import_extra("torch", "Converting a PyTorch object")
    if isinstance(model, torch.export.ExportedProgram):
        if example_input is not None:
            raise OptionError("An ExportedProgram takes no example_input")
    elif not isinstance(model, torch.nn.Module) or isinstance(model, torch.jit.ScriptModule):
        raise OptionError(f"A {type(model).__name__} is not a model that mo reads; pass the torch.nn.Module")
    elif example_input is None:
        raise OptionError("A torch.nn.Module needs example_input: a tensor, a tuple of them, or a dict by name")
    buffer = io.BytesIO()
    try:
        torch.export.save(model if example_input is None else _exported(torch, model, example_input), buffer)
    except Exception as error:  # The model's own code runs here, and may raise anything.
        raise UnsupportedError(f"torch.export cannot export the model: {type(error).__name__}: {error}") from error
    return buffer.getvalue()


def _exported(torch: Any, module: Any, example: Any) -> Any:
    def tensor(value: Any) -> Any:
        return torch.tensor(value) if isinstance(value, np.ndarray) else value

    positional, named = [], {}
    if isinstance(example, Mapping):
        named = {name: tensor(value) for name, value in example.items()}
    else:
        positional = [tensor(value) for value in (example if isinstance(example, tuple | list) else [example])]
    modes = {part: part.training for part in module.modules()}
    try:
        for part in modes:
            part.training = False
        return torch.export.export(module, tuple(positional), named)
    finally:
        for part, training in modes.items():
            part.training = training
