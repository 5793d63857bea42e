"""Reads a prototxt and its weights into a source graph."""

from __future__ import annotations

import collections
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from mo.errors import ModelError, MoError, OptionError
from mo.front import prototxt
from mo.front.caffe.blobs import read_mean, read_weights
from mo.front.caffe.layers import Layer, read_layers, value_of, values_of
from mo.front.caffe.sharing import OVERWRITTEN, with_overwrites
from mo.front.detection import check_not_impostor
from mo.front.formats import open_model
from mo.front.prototxt import Message
from mo.front.source import SourceGraph, SourceNode
from mo.graph.dims import Dim, Shape, unknown
from mo.graph.files import MappedFile
from mo.graph.tensors import Tensor, checked_shape
from mo.graph.types import F32, TensorType
from mo.options.flags import Options
from mo.rewrite.context import Context

_DATA_LAYERS = ("Data", "ImageData", "HDF5Data", "MemoryData", "WindowData", "AnnotatedData", "ImageSegData")
_METRICS = ("Accuracy", "SegAccuracy", "DetectionEvaluate", "HDF5Output")
_TEXT_SUFFIXES = (".prototxt", ".pt", ".txt")


def read(context: Context) -> SourceGraph:
    text, binary = _open_files(context.options)
    check_not_impostor(text)
    net = prototxt.parse(text)
    weights = read_weights(binary) if binary else {}
    try:
        graph = _build(net, weights, context)
    except MoError as error:
        error.message = f"'{text.name}': {error.message}"
        raise
    if context.options.mean_file:
        graph.mean_image = read_mean(MappedFile.open(context.options.mean_file))
    return graph


def _open_files(options: Options) -> tuple[MappedFile, MappedFile | None]:
    """The prototxt, and the weights if there are any."""
    model, proto = options.input_model, options.input_proto
    if proto is None and isinstance(model, Path) and model.suffix.lower() in _TEXT_SUFFIXES:
        model, proto = None, model
    if model is None:
        if proto is None:
            raise OptionError("No model is given. Name the caffemodel with --input_model.")
        beside = proto.with_suffix(".caffemodel")
        return MappedFile.open(proto), MappedFile.open(beside) if beside.exists() else None
    binary = open_model(options)
    proto = proto or (binary.path and binary.path.with_suffix(".prototxt"))
    if proto is None or not (options.input_proto or proto.exists()):
        missing = f", and there is no '{proto}'" if proto else ""
        raise ModelError(f"'{binary.name}' holds only weights{missing}. Name the prototxt with --input_proto.")
    return MappedFile.open(proto), binary


def _is_input(layer: Layer) -> bool:
    return layer.type == "Input" or layer.type in _DATA_LAYERS


def _is_metric(layer: Layer) -> bool:
    return layer.type in _METRICS or layer.type.endswith("Loss")


def _build(net: Message, weights: Mapping[str, Sequence[Tensor]], context: Context) -> SourceGraph:
    layers = list(with_overwrites(_test_layers(net)))
    graph, current, ends = SourceGraph(), dict[str, str](), _Ends()
    optional_inputs: set[str] = set()
    names = _tensor_names(layers, context.options.output)
    for layer, tops, blobs in zip(layers, names, _blobs(layers, weights), strict=True):
        if missing := [bottom for bottom in layer.bottoms if bottom not in current]:
            raise ModelError(f"no earlier layer gives the blob '{missing[0]}'", layer.name)
        inputs = [current[bottom] for bottom in layer.bottoms]
        current.update(zip(layer.tops, tops, strict=True))
        ends.note(layer, inputs, tops)
        if _is_input(layer):
            _add_inputs(graph, layer, tops, context)
            optional_inputs.update(tops if layer.type != "Input" else ())
        elif _is_metric(layer):
            context.warn(f"The {layer.type} layer '{layer.name}' only scores the net, and is left out")
        elif tops:
            stored = [_add_blob(graph, f"{layer.name}/blob{at}", blob) if blob else "" for at, blob in enumerate(blobs)]
            attributes = {**layer.attributes, "bottoms": len(inputs)}
            graph.add(SourceNode(layer.type, inputs + stored, attributes, layer.name or tops[0], tops))
    for tensor, blob in ends.outputs():
        graph.add_output(tensor, blob if current[blob] == tensor else tensor)
    live = graph.upstream(output.tensor for output in graph.outputs)
    graph.inputs = [e for e in graph.inputs if e.tensor not in optional_inputs or graph.producer(e.tensor) in live]
    _warn_of_overwritten_outputs(graph, current, context)
    return graph


class _Ends:
    """Finds the outputs: the tensors that only a metric reads, and those that nothing reads."""

    def __init__(self) -> None:
        # Tensors, with the names of their blobs.
        self._scored: dict[str, str] = {}
        self._unread: dict[str, str] = {}
        self._computed_with: set[str] = set()
        # For a tensor that replaces an overwritten one, the one that it replaces.
        self._earlier: dict[str, str] = {}

    def note(self, layer: Layer, inputs: Sequence[str], tops: Sequence[str]) -> None:
        if _is_input(layer):
            return
        if layer.type == OVERWRITTEN:
            self._earlier[tops[0]] = inputs[1]
            return
        for tensor in inputs:
            self._unread.pop(self._earlier.get(tensor, tensor), None)
        if _is_metric(layer):
            self._scored.update(zip(inputs[:1], layer.bottoms, strict=False))
        elif tops:
            self._computed_with.update(inputs)
            self._unread.update(zip(tops, layer.tops, strict=True))

    def outputs(self) -> list[tuple[str, str]]:
        """Each tensor, with the name of its blob."""
        later = {old: new for new, old in self._earlier.items()}
        scored = [(tensor, blob) for tensor, blob in self._scored.items() if tensor not in self._computed_with]
        return scored + [(later.get(tensor, tensor), blob) for tensor, blob in self._unread.items()]


def _add_blob(graph: SourceGraph, name: str, blob: Tensor) -> str:
    tensor = graph.add_constant(graph.unique_name(name), blob)
    if blob.dtype == F32:
        return tensor
    converted = graph.unique_name(f"{name}/float")
    graph.add(SourceNode("mo.Float", [tensor], {}, converted, [converted]))
    return converted


def _warn_of_overwritten_outputs(graph: SourceGraph, final: Mapping[str, str], context: Context) -> None:
    public = {name for output in graph.outputs for name in output.names}
    for name in context.options.output:
        if final.get(name, name) != name and name not in public:
            context.warn(
                f"--output {name} is that layer's own result. Later layers overwrite the blob in place; "
                f"for what it finally holds, write --output {final[name]}"
            )


def _test_layers(net: Message) -> list[Layer]:
    """The layers that run at test time, the net's own inputs first."""
    every = read_layers(net)
    if not every:
        raise ModelError("it has no layers" + ("; a solver's `net` field names the prototxt" if "net" in net else ""))
    layers = [layer for layer in every if layer.is_active]
    if names := values_of(net, "input", str):
        sizes = values_of(net, "input_dim", int)
        shapes = [{"dim": sizes[at : at + 4]} for at in range(0, len(sizes), 4)] or values_of(net, "input_shape", dict)
        if sizes and len(sizes) != 4 * len(names):
            raise ModelError(f"{len(names)} input(s) need four input_dim each, but there are {len(sizes)}")
        layers.insert(0, Layer("", "Input", (), names, {"shape": tuple(shapes)}, (), {}, True))
    # A training prototxt may feed its net in the training phase only.
    given = {top for layer in layers for top in layer.tops if top not in layer.bottoms}
    feeders = [layer for layer in every if layer.type in _DATA_LAYERS and given.isdisjoint(layer.tops)]
    return feeders[:1] + layers


def _tensor_names(layers: Sequence[Layer], outputs: Sequence[str]) -> Iterator[list[str]]:
    """For each layer, its tops as unique names.

    The values of a blob that is overwritten in place go by their layers' names. The blob's own name means the last
    value, unless an input or a layer has that name: in flags, a layer's name has always meant that layer's result.
    What reaches a blob through shared memory takes its name only if that is among `outputs`, so --input can cut there.
    """
    writers = collections.defaultdict(list)
    for layer in layers:
        for top in layer.tops:
            if layer.type != OVERWRITTEN or top in outputs:
                writers[top].append(layer)
    owners = {
        top: next((one for one in found if one.name == top or not one.bottoms), found[-1])
        for top, found in writers.items()
    }
    taken, repeats = set(writers), collections.Counter[str]()
    for layer in layers:
        names = []
        for top in layer.tops:
            name = top if owners[top] is layer else (stem := layer.name or top)
            while owners[top] is not layer and name in taken:
                repeats[stem] += 1
                name = f"{stem}_{repeats[stem]}"
            taken.add(name)
            names.append(name)
        yield names


def _blobs(layers: Sequence[Layer], weights: Mapping[str, Sequence[Tensor]]) -> Iterator[list[Tensor | None]]:
    """For each layer, its stored blobs. As in Caffe, they go to the first layer of their name."""
    first = {layer.name: layer for layer in reversed(layers)}
    # Shared blobs are one memory, so the one that is loaded last holds.
    shared = {
        label: blob
        for name, blobs in weights.items()
        for label, blob in zip(first[name].shared_as if name in first else (), blobs, strict=False)
        if label
    }
    for layer in layers:
        own = dict(enumerate(weights.get(layer.name, ()) if first[layer.name] is layer else ()))
        own |= {at: shared[label] for at, label in enumerate(layer.shared_as) if label in shared}
        yield [own.get(at) for at in range(max(own, default=-1) + 1)]


def _add_inputs(graph: SourceGraph, layer: Layer, tops: Sequence[str], context: Context) -> None:
    shapes: list[Shape | None]
    if layer.type == "Input":
        declared = values_of(layer.attributes, "shape", dict)
        if len(declared) not in (0, 1, len(tops)):
            raise ModelError(f"{len(declared)} shapes do not fit the inputs {', '.join(tops)}")
        shapes = [_input_shape(values_of(shape, "dim", int)) for shape in declared] or [None]
        shapes *= len(tops) if len(shapes) == 1 else 1
    else:
        shapes = [None if layer.type == "HDF5Data" else _image_shape(layer), *[None] * len(tops)]
        if steps := sorted({"mean_file", "mean_value", "scale"} & {*layer.transform, *layer.attributes}):
            context.warn(
                f"The data layer '{layer.name}' becomes an input, without its {' and '.join(steps)}. "
                "To build them in, use --mean_file or --mean_values, and --scale (which divides)"
            )
    for tensor, shape in zip(tops, shapes, strict=False):
        graph.add_input(tensor, TensorType(F32, shape))


def _input_shape(sizes: Sequence[int]) -> Shape:
    checked_shape([max(size, 0) for size in sizes], stored=True)
    return tuple(size if size > 0 else unknown() for size in sizes)


def _image_shape(layer: Layer) -> Shape:
    def size(*names: str) -> Dim:
        found = [value_of(message, name, 0) for name in names for message in (layer.transform, layer.attributes)]
        return next((size for size in found if size > 0), unknown())

    return 1, size("channels"), size("crop_size", "new_height", "height"), size("crop_size", "new_width", "width")
