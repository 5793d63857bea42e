"""Compares conversions with eager PyTorch. Importing this skips a test module where PyTorch is not installed."""

import io

import numpy as np
import pytest

import mo
from mo.graph.samples import relative_error
from tests.support import compiled, run_onnxruntime

torch = pytest.importorskip("torch")
pytree = torch.utils._pytree
torch.set_num_threads(1)
TARGETS = ("ir", "onnx")


class Function(torch.nn.Module):
    def __init__(self, function, **layers):
        super().__init__()
        self.function = function
        for name, layer in layers.items():
            setattr(self, name, layer)

    def forward(self, *inputs):
        return self.function(*inputs)


def saved(program):
    torch.export.save(program, file := io.BytesIO())
    return file.getvalue()


def exported(module, first, second=None):
    """The axes on which the two sets of inputs differ are dynamic."""
    shapes = torch.export.ShapesCollection()
    for x, y in zip(first, second or first, strict=True):
        shapes[x] = {axis: torch.export.Dim.AUTO for axis in range(x.dim()) if x.shape[axis] != y.shape[axis]}
    return torch.export.export(module, tuple(first), dynamic_shapes=shapes if second else None)


def arrays(values):
    leaves = [torch.as_tensor(leaf) for leaf in pytree.tree_leaves(values) if leaf is not None]
    return [leaf.detach().resolve_neg().numpy() for leaf in leaves]


def eager(module, inputs):
    with torch.no_grad():
        return arrays(module(*(x.clone() for x in inputs)))


def runner(model):
    if model.target == "ir":
        return compiled(model.to_openvino())
    content = model.to_onnx().SerializeToString()
    return lambda inputs: run_onnxruntime(content, inputs)


def difference(ours, theirs, tolerance):
    """In words, or "" if there is none. Integers must be equal."""
    if (ours.dtype, ours.shape) != (theirs.dtype, theirs.shape):
        return f"{ours.dtype}{list(ours.shape)} is not {theirs.dtype}{list(theirs.shape)}"
    if theirs.dtype.kind != "f":
        return "" if np.array_equal(ours, theirs) else f"{np.sum(ours != theirs)} of {ours.size} values differ"
    error = relative_error(ours, theirs)
    return "" if error <= tolerance else f"the error is {error:.2g}"


def assert_like_eager(source, module, feeds, tolerance=1e-4, targets=TARGETS, **options):
    wanted = [eager(module, inputs) for inputs in feeds]
    for target in targets:
        run = runner(mo.convert_model(source, target=target, **options))
        for number, (inputs, want) in enumerate(zip(feeds, wanted, strict=True)):
            for position, pair in enumerate(zip(run(arrays(inputs)), want, strict=True)):
                found = difference(*pair, tolerance)
                assert not found, f"output {position} for the inputs {number} on {target}: {found}"
