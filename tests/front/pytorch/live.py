"""Compares conversions with eager PyTorch, which must be installed."""

import io

import numpy as np
import torch
from torch.utils import _pytree as pytree

import mo
from tests.support import assert_close, run

torch.set_num_threads(1)
TARGETS = ("ir", "onnx")


class Function(torch.nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, *inputs):
        return self.function(*inputs)


def saved(program):
    torch.export.save(program, file := io.BytesIO())
    return file.getvalue()


def eager(module, inputs):
    with torch.no_grad():
        results = pytree.tree_leaves(module(*(x.clone() for x in inputs)))
    return [torch.as_tensor(result).resolve_conj().numpy() for result in results if result is not None]


def assert_like_eager(archive, module, feeds, tolerance=1e-4, targets=TARGETS):
    wanted = [eager(module, inputs) for inputs in feeds]
    for target in targets:
        model = mo.convert_model(archive, target=target, compress_to_fp16=False)
        for inputs, want in zip(feeds, wanted, strict=True):
            got = run(model, [x.detach().numpy() for x in inputs])
            for position, (ours, theirs) in enumerate(zip(got, want, strict=True)):
                where = f"output {position} on {target}"
                assert (ours.dtype, ours.shape) == (theirs.dtype, theirs.shape), where
                if theirs.dtype.kind != "f":
                    np.testing.assert_array_equal(ours, theirs, where)
                    continue
                try:
                    assert_close([ours], [theirs], tolerance)
                except AssertionError as error:
                    raise AssertionError(f"{where}: {error}") from None
