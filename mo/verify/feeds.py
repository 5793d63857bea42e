"""The inputs of a verification, as the written model takes them and as the source does."""

from __future__ import annotations

import functools
import zipfile
import zlib
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from mo.errors import OptionError
from mo.graph.graph import Graph, Node, Port
from mo.graph.types import Array, DType, Ints, TensorType, invert_order
from mo.rewrite.context import Adapter, Context
from mo.verify.values import Draw

# A mean or a scale this large means that the model is fed pixels.
_PIXEL_SIZED = 4


def source_inputs(fed: Sequence[Array], graph: Graph, context: Context) -> list[Array]:
    """Does in plain NumPy what the preprocessing flags ask for, so that the pass that inserts it is checked too."""
    pairs = enumerate(zip(fed, graph.inputs, strict=True))
    return [_preprocessed(x.astype(port.dtype), context.input_adapters.get(at, Adapter())) for at, (x, port) in pairs]


def _preprocessed(x: Array, adapter: Adapter) -> Array:
    dtype = x.dtype
    x = x.transpose(adapter.order) if adapter.order else x
    if adapter.reversed_axis is not None:
        x = np.flip(x, adapter.reversed_axis)
    if adapter.mean is not None:
        x = x - adapter.mean
    if adapter.scale is not None:
        x = x / adapter.scale
    return np.array(x, dtype, order="C")


def written_outputs(outputs: Sequence[Array | None], graph: Graph, context: Context) -> dict[str, Array]:
    """The source's outputs by name, in the axis order that was asked for. Those that are None are left out."""
    found = {}
    for position, (node, x) in enumerate(zip(graph.results, outputs, strict=True)):
        order = context.output_adapters.get(position, Adapter()).order
        if x is not None:
            found[node.name] = x.transpose(order) if order and len(order) == x.ndim else x
    return found


def settled_draws(graph: Graph, fed_types: Sequence[DType], context: Context) -> dict[Port, Draw]:
    """For the source's inputs that the flags show to be made of pixels."""
    found: dict[Port, Draw] = {}
    for position, (port, fed) in enumerate(zip(graph.inputs, fed_types, strict=True)):
        adapter = context.input_adapters.get(position, Adapter())
        is_large = any(part is not None and np.abs(part).max() > _PIXEL_SIZED for part in (adapter.mean, adapter.scale))
        if port.type.is_float and (is_large or fed == np.uint8):
            found[port] = functools.partial(_from_pixels, adapter)
    return found


def _from_pixels(adapter: Adapter, rng: np.random.Generator, shape: Ints) -> Array:
    return _preprocessed(np.asarray(rng.uniform(0, 255, shape)), Adapter(mean=adapter.mean, scale=adapter.scale))


def fed_inputs(inputs: Sequence[Array], fed_types: Sequence[DType], context: Context) -> list[Array]:
    """What the written model is fed so that the source's graph gets about these inputs."""
    pairs = enumerate(zip(inputs, fed_types, strict=True))
    return [_raw(x, context.input_adapters.get(position, Adapter()), dtype) for position, (x, dtype) in pairs]


def _raw(x: Array, adapter: Adapter, dtype: DType) -> Array:
    if adapter.scale is not None:
        x = x * adapter.scale
    if adapter.mean is not None:
        x = x + adapter.mean
    if adapter.reversed_axis is not None:
        x = np.flip(x, adapter.reversed_axis)
    if dtype.kind in "iu" and x.dtype.kind == "f":
        x = np.clip(np.rint(x), np.iinfo(dtype).min, np.iinfo(dtype).max)
    return np.array(x.transpose(invert_order(adapter.order)) if adapter.order else x, dtype, order="C")


def load_data(path: Path, parameters: Sequence[Node], results: Sequence[Node]) -> tuple[dict[str, Array], ...]:
    """The inputs in --verify_data, and its outputs if it has any, by the nodes' names."""
    try:
        with zipfile.ZipFile(path), np.load(path, allow_pickle=False) as file:
            arrays = dict(file)
    except (OSError, ValueError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise OptionError(f"--verify_data: cannot read '{path}' as an .npz file of plain arrays: {error}") from None
    inputs, outputs = ([_key(node, arrays) for node in side] for side in (parameters, results))
    # An output may have an input's name only by being that input.
    has_outputs = any(key not in (None, *inputs) for key in outputs)
    needed = zip((*parameters, *results), inputs + outputs * has_outputs, strict=False)
    missing, extra = [node.name for node, key in needed if key is None], arrays.keys() - {*inputs, *outputs}
    if missing or extra:
        expected = [", ".join(node.name for node in side) for side in (parameters, results)]
        raise OptionError(
            f"--verify_data: '{path}' holds {', '.join(arrays) or 'nothing'}. "
            f"It needs the inputs ({expected[0]}), and all or none of the outputs ({expected[1]})."
        )
    fed = {node.public_name: _fitted(arrays[str(key)], node) for key, node in zip(inputs, parameters, strict=True)}
    return fed, {node.name: arrays[str(key)] for key, node in zip(outputs, results, strict=True) if has_outputs}


def _key(terminal: Node, arrays: Mapping[str, Array]) -> str | None:
    names = terminal.op.attributes["names"]
    spellings = [*names, *(name.removesuffix(":0") for name in names), *(f"{name}:0" for name in names)]
    return next((name for name in spellings if name in arrays), None)


def _fitted(array: Array, parameter: Node) -> Array:
    type = parameter.output.type
    is_exact = array.dtype.kind in "fiub" and (type.is_float or np.array_equal(array.astype(type.dtype), array))
    if not is_exact or not type.may_equal(TensorType(type.dtype, array.shape)):
        found = TensorType(array.dtype, array.shape)
        raise OptionError(f"--verify_data: '{parameter.name}' is {found}, but the model takes {type}")
    return array.astype(type.dtype)
