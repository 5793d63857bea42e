"""Works out, from the flags and the model's inputs, what batch, layout, mean, scale and reversal each one gets."""

from __future__ import annotations

import contextlib
from collections.abc import Sequence
from typing import TypeVar

import numpy as np

from mo import ops
from mo.errors import OptionError, nearest
from mo.front.names import find_endpoint
from mo.front.source import Endpoint, SourceGraph
from mo.graph.dims import may_equal
from mo.graph.graph import Graph
from mo.graph.types import Array, Ints, TensorType, format_shape, invert_order
from mo.options.flags import Options
from mo.options.preprocessing import Layout, LayoutMap, PerTensor
from mo.options.preprocessing import layouts as parse_layouts
from mo.rewrite.context import Adapter, Context

T = TypeVar("T")


def _assign(
    flag: str, entries: PerTensor[T], inputs: Sequence[Endpoint], outputs: Sequence[Endpoint] = ()
) -> dict[int, T]:
    """Entries by position among the inputs and then the outputs."""
    endpoints = [*inputs, *outputs]
    if entries and entries[0][0] is None:
        # Inputs that --input names come first, and it is they that have an alias.
        if len(entries) not in (len(inputs), sum(bool(endpoint.aliases) for endpoint in inputs)):
            listed = ", ".join(endpoint.names[0] for endpoint in inputs)
            raise OptionError(f"{flag} has {len(entries)} entries for {len(inputs)} input(s): {listed}. Name them.")
        return {position: value for position, (_, value) in enumerate(entries)}
    assigned = {}
    for name, value in entries:
        position = find_endpoint(str(name), endpoints)
        if position is None:
            hint = nearest(str(name), (endpoint.names[0] for endpoint in endpoints))
            kind = "input or output" if outputs else "input"
            raise OptionError(f"{flag}: the model has no {kind} '{name}'.{hint}")
        if position in assigned:
            raise OptionError(f"{flag}: '{name}' is given twice")
        assigned[position] = value
    return assigned


def _stated_layouts(source: SourceGraph) -> dict[int, Layout]:
    """Those of the file. One that a flag could not spell is only a label, and is left out."""
    stated = {}
    for position, endpoint in enumerate([*source.inputs, *source.outputs]):
        for name in source.layouts.keys() & endpoint.names:
            with contextlib.suppress(OptionError):
                stated[position] = parse_layouts([source.layouts[name]])[0][1]
    return stated


def _layouts(source: SourceGraph, options: Options) -> dict[int, LayoutMap]:
    ends = source.inputs, source.outputs
    sources = _assign("--source_layout", options.source_layout, *ends)
    targets = _assign("--target_layout", options.target_layout, *ends)
    sources = _stated_layouts(source) | sources
    pairs = {position: LayoutMap(sources.get(position), targets.get(position)) for position in sources | targets}
    return pairs | _assign("--layout", options.layout, *ends)


def _labels(layout: Layout, type: TensorType, name: str) -> list[str]:
    """One label per axis. Unnamed axes are numbered, so that they pair up in order."""
    if type.dims is None:
        raise OptionError(f"A layout for '{name}' needs its rank; give a shape with --input_shape")
    hidden = type.rank - len(layout) + 1
    labels = [part for label in layout for part in (["?"] * hidden if label == "..." else [label])]
    if len(labels) != type.rank:
        raise OptionError(
            f"The layout {_spelled(layout)} does not fit '{name}', whose shape is {format_shape(type.dims)}"
        )
    return [f"?{labels[:axis].count('?')}" if label == "?" else label for axis, label in enumerate(labels)]


def _spelled(layout: Layout) -> str:
    return f"[{','.join(layout)}]"


def _axis_of(label: str, change: LayoutMap, type: TensorType, name: str) -> int | None:
    labels = _labels(change.source_layout or change.target_layout, type, name)
    return labels.index(label) if label in labels else None


def set_batch(source: SourceGraph, options: Options) -> None:
    if options.batch is None:
        return
    layouts = _layouts(source, options)
    for position, endpoint in enumerate(source.inputs):
        node, name = source.producer(endpoint.tensor), endpoint.names[0]
        assert node is not None
        type: TensorType = node.attributes["type"]
        if type.dims is None:
            raise OptionError(f"--batch: the rank of '{name}' is unknown; use --input_shape instead")
        axis = _axis_of("N", layouts[position], type, name) if position in layouts else 0
        if axis is None or not type.dims:
            continue
        if position not in layouts and isinstance(size := type.dims[0], int) and size not in (0, 1, options.batch):
            raise OptionError(
                f"--batch: the first axis of '{name}' is fixed at {size}, so it may not be the batch. "
                "Use --input_shape, or mark the batch axis with --layout."
            )
        dims = (*type.dims[:axis], options.batch, *type.dims[axis + 1 :])
        node.attributes = {**node.attributes, "type": type.with_shape(dims)}


def warn_of_fixed_batch(graph: Graph, context: Context) -> None:
    """A model that was exported for one sample may have that size written into it."""
    batch = context.options.batch
    for node in graph.nodes_of(ops.Reshape) if batch and batch > 1 else ():
        (x, shape), result = node.inputs, node.output
        if shape.constant and (x.type.dims or ())[:1] == (batch,) and (result.type.dims or ())[:1] == (1,):
            context.warn(
                f"--batch {batch}: the Reshape '{node.name}' has a batch of 1 written into it, so it turns {x.type} "
                f"into {result.type} and mixes the samples. Export the model with a dynamic batch."
            )


def _order(change: LayoutMap, type: TensorType, name: str) -> Ints | None:
    """The Transpose from the source layout to the target layout."""
    labels = [_labels(layout, type, name) for layout in change if layout is not None]
    if labels[0] == labels[-1]:
        return None
    if sorted(labels[0]) != sorted(labels[1]):
        raise OptionError(f"The layouts {' and '.join(map(_spelled, change))} of '{name}' have different axes")
    return tuple(labels[0].index(label) for label in labels[1])


def _channel_axis(type: TensorType, change: LayoutMap | None, count: int, name: str) -> int | str:
    """The axis that holds `count` channels, or why there is no such axis."""
    if type.dims is None:
        return f"the rank of '{name}' is unknown. Give its shape with --input_shape."
    described = f"'{name}', whose shape is {format_shape(type.dims)}"
    if change is not None:
        axis = _axis_of("C", change, type, name)
        if axis is None:
            return f"the layout of '{name}' has no C axis."
        return axis if may_equal(type.dims[axis], count) else f"{count} channels do not fit axis {axis} of {described}."
    # Sizes alone never settle a tie, and an axis in the middle is no place for channels.
    places = {0: [], 1: [0], 2: [1], 3: [0, 1, 2]}.get(type.rank, [1, type.rank - 1])
    fitting = [axis for axis in places if type.dims[axis] == count]
    if len(fitting) == 1:
        return fitting[0]
    if not fitting and all(isinstance(type.dims[axis], int) for axis in places):
        return f"{count} channels do not fit {described}."
    example = "--layout nchw or --layout nhwc" if type.rank == 4 else "--layout, as in --layout ...c"
    return f"which axis of {described} holds the {count} channels? Say so with {example}."


def _per_channel(flag: str, values: Sequence[float], type: TensorType, change: LayoutMap | None, name: str) -> Array:
    if len(values) == 1:
        return np.array(values[0])
    axis = _channel_axis(type, change, len(values), name)
    if isinstance(axis, str):
        if len(set(values)) == 1 and axis.startswith("which"):
            return np.array(values[0])
        raise OptionError(f"{flag}: {axis}")
    return np.reshape(values, (-1,) + (1,) * (type.rank - axis - 1))


def _cropped_mean(image: Array, type: TensorType, offsets: tuple[int, int] | None) -> Array:
    size = type.with_shape((type.dims or ())[1:]).static_shape
    if size is not None and len(size) == 3 and size[0] == image.shape[0]:
        row, column = offsets or ((image.shape[1] - size[1]) // 2, (image.shape[2] - size[2]) // 2)
        crop = image[:, row : row + size[1], column : column + size[2]]
        if min(row, column) >= 0 and crop.shape == size:
            return crop
    where = f" at {offsets}" if offsets else ""
    raise OptionError(f"--mean_file: an image of {format_shape(image.shape)} cannot be cropped{where} to fit {type}")


def plan_adapters(source: SourceGraph, graph: Graph, context: Context) -> None:
    """Fill in the context's adapters, which a pass then inserts."""
    options = context.options
    layouts = _layouts(source, options)
    means = _assign("--mean_values", options.mean_values, source.inputs)
    scales = _assign("--scale_values", options.scale_values, source.inputs)
    if options.scale is not None and abs(options.scale) < 1:
        context.warn(f"--scale divides, so {options.scale} makes the input larger")
    if source.mean_image is not None and len(source.inputs) != 1:
        raise OptionError(f"--mean_file needs a model with one input, but this has {len(source.inputs)}")
    inputs, refusals = {}, []
    for position, endpoint in enumerate(source.inputs):
        node, name, change = source.producer(endpoint.tensor), endpoint.names[0], layouts.get(position)
        assert node is not None
        type: TensorType = node.attributes["type"]
        mean, scale = (
            _per_channel(flag, lists[position], type, change, name) if position in lists else None
            for flag, lists in (("--mean_values", means), ("--scale_values", scales))
        )
        if source.mean_image is not None:
            mean = _cropped_mean(source.mean_image, type, options.mean_file_offsets)
        if options.scale is not None:
            scale = np.array(options.scale)
        if not type.is_float and (mean is not None or scale is not None):
            raise OptionError(
                f"A mean or a scale needs a float input, but the model reads '{name}' as {type.dtype.name}"
            )
        axis = _reversed_axis(type, change, name) if options.reverse_input_channels else None
        if isinstance(axis, str):
            refusals.append(axis)
            axis = None
        order = change and _order(change, type, name)
        inputs[position] = Adapter(
            invert_order(order) if order else None, axis, mean, scale, _label(change), type.dtype
        )
    if options.reverse_input_channels:
        # An input that is skipped for being ambiguous would be fed the wrong colours without a word.
        doubts = [reason for reason in refusals if reason.startswith("which")]
        if doubts or len(refusals) == len(inputs):
            raise OptionError(f"--reverse_input_channels: {' '.join(doubts or refusals) or 'the model has no input.'}")
    context.input_adapters = {at: item for at, item in inputs.items() if any(part is not None for part in item[:-1])}
    context.output_adapters = {
        at: Adapter(_order(change, port.type, endpoint.names[0]), layout=_label(change))
        for at, (endpoint, port) in enumerate(zip(source.outputs, graph.outputs, strict=True))
        if (change := layouts.get(len(source.inputs) + at))
    }


def _reversed_axis(type: TensorType, change: LayoutMap | None, name: str) -> int | str:
    # A [1,3] input beside an image is its size, as in Faster R-CNN, not a pixel.
    if change is None and type.dims is not None and type.rank < 3:
        return f"'{name}', whose shape is {format_shape(type.dims)}, is no image; --layout can mark a C axis."
    return _channel_axis(type, change, 3, name)


def _label(change: LayoutMap | None) -> str | None:
    return change and _spelled(change.target_layout or change.source_layout)
