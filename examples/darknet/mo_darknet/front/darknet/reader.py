"""Builds the source graph. The weights have no names or sizes, so the reader follows the sizes from layer to layer."""

import math
import struct
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from mo.plugin import (
    Context,
    FileTensor,
    MappedFile,
    ModelError,
    OptionError,
    SourceGraph,
    SourceNode,
    TensorType,
    UnsupportedError,
)

from .cfg import Section, sections

_FLOAT = np.dtype(np.float32)
_KEEPING_SIZES = ("shortcut", "sam", "dropout", "softmax", "cost", "yolo")


class _Layer(NamedTuple):
    name: str
    channels: int
    height: int
    width: int


def read(context: Context) -> SourceGraph:
    given, cfg_path = context.options.input_model, context.options.input_cfg
    if not isinstance(given, Path):
        raise OptionError("A Darknet model is two files; give the path of its .weights as --input_model")
    model = MappedFile.open(given)
    if given.suffix.lower() == ".cfg":
        cfg, weights = model, model.open_companion(given.with_suffix(".weights").name)
    else:
        cfg, weights = (
            MappedFile.open(cfg_path) if cfg_path else model.open_companion(given.with_suffix(".cfg").name),
            model,
        )
    return _Network(cfg, _Weights(weights, cfg.name)).graph


class _Weights:
    def __init__(self, file: MappedFile, cfg: str) -> None:
        self._file = file
        self._cfg = cfg
        major, minor = struct.unpack_from("<2i", file.data) if len(file) >= 16 else (-1, -1)
        if not (0 <= major < 10 and 0 <= minor < 10):
            raise ModelError(f"'{file.name}' holds no Darknet weights: it does not start with a version")
        self._offset = 20 if 10 * major + minor >= 2 else 16

    def take(self, layer: str, *shape: int) -> FileTensor:
        start, self._offset = self._offset, self._offset + 4 * math.prod(shape)
        if self._offset > len(self._file):
            raise ModelError(
                f"'{self._file.name}' ends here: it is cut short, or does not belong to '{self._cfg}'", layer
            )
        return FileTensor(self._file, start, self._offset - start, _FLOAT, shape)

    def check_end(self) -> None:
        if rest := len(self._file) - self._offset:
            raise ModelError(f"'{self._file.name}' does not belong to '{self._cfg}': {rest} bytes are left over")


def _size(section: Section, key: str, default: int | None = None, *, least: int = 1) -> int:
    value = section.values.get(key, default)
    if not isinstance(value, int) or value < least:
        raise ModelError(f"[{section.kind}] needs a whole number from {least} up as its `{key}`, not {value}")
    return value


class _Network:
    def __init__(self, cfg: MappedFile, weights: _Weights) -> None:
        net, *layers = sections(cfg)
        self.graph = graph = SourceGraph()
        self._weights = weights
        self._layers: list[_Layer] = []
        image = _Layer("data", *(_size(net, key) for key in ("channels", "height", "width")))
        graph.add_input(image.name, TensorType(_FLOAT, (1, *image[1:])))
        for number, section in enumerate(layers):
            before = self._layers[-1] if number else image
            try:
                self._layers.append(self._add(section, before._replace(name=f"{section.kind}_{number}"), before.name))
            except ModelError as error:
                raise ModelError(error.message, f"{section.kind}_{number}") from None
        weights.check_end()
        for name in dict.fromkeys(layer.name for layer in self._layers):
            if not graph.is_read(name):
                graph.add_output(name)

    def _add(self, section: Section, layer: _Layer, before: str) -> _Layer:
        """`layer` has the new name, and the sizes of the layer before it."""
        kind, values, inputs = section.kind, dict(section.values), [before]
        if kind == "cost":
            return layer._replace(name=before)
        if kind in ("convolutional", "connected"):
            layer, stored = self._weighted(section, layer, values)
            inputs += [self.graph.add_constant(f"{layer.name}/{part}", tensor) for part, tensor in stored.items()]
        elif kind == "maxpool":
            size = values["size"] = _size(section, "size", _size(section, "stride", 1))
            layer = _windowed(
                section, layer, size, values.setdefault("padding", _size(section, "padding", size - 1, least=0))
            )
        elif kind == "route":
            joined = self._referred(values.pop("layers", ()))
            inputs, channels = [other.name for other in joined], sum(other.channels for other in joined)
            layer = joined[0]._replace(name=layer.name, channels=channels // _size(section, "groups", 1))
        elif kind == "upsample":
            stride = _size(section, "stride", 2)
            layer = layer._replace(height=layer.height * stride, width=layer.width * stride)
        elif kind == "avgpool":
            layer = layer._replace(height=1, width=1)
        elif kind not in (*_KEEPING_SIZES, "scale_channels"):
            raise UnsupportedError(f"the layer [{kind}] is not supported", layer.name)
        if kind in ("shortcut", "sam", "scale_channels"):
            others = self._referred(values.pop("from", ()))
            inputs += [other.name for other in others]
            layer = others[0]._replace(name=layer.name) if kind == "scale_channels" else layer
        if kind == "yolo":
            inputs.append("data")
        self.graph.add(SourceNode(kind, inputs, values, layer.name, [layer.name]))
        return layer

    def _referred(self, given: Any) -> list[_Layer]:
        numbers, count = given if isinstance(given, tuple) else (given,), len(self._layers)
        if not numbers or not all(isinstance(number, int) and -count <= number < count for number in numbers):
            raise ModelError(f"it refers to the layer(s) {given}, and has {count} in front of it")
        return [self._layers[number] for number in numbers]

    def _weighted(
        self, section: Section, layer: _Layer, values: dict[str, Any]
    ) -> tuple[_Layer, dict[str, FileTensor]]:
        """The result's sizes, and the weights in the order in which the extractors take them."""
        statistics = ["scale", "mean", "variance"] if values.pop("batch_normalize", 0) else []
        if section.kind == "connected":
            count = _size(section, "output", 1)
            kernel: tuple[int, ...] = (count, math.prod(layer[1:]))
            layer, order = _Layer(layer.name, count, 1, 1), ["bias", "kernel", *statistics]
        else:
            count, size = _size(section, "filters", 1), _size(section, "size", 1)
            kernel = (count, layer.channels // _size(section, "groups", 1), size, size)
            dilation = values["dilation"] = _size(section, "dilation", 1) if size > 1 else 1
            padding = size // 2 if values.pop("pad", 0) else _size(section, "padding", 0, least=0)
            values["padding"] = padding * dilation
            layer = _windowed(
                section, layer._replace(channels=count), (size - 1) * dilation + 1, 2 * padding * dilation
            )
            order = ["bias", *statistics, "kernel"]
        stored = {part: self._weights.take(layer.name, *(kernel if part == "kernel" else [count])) for part in order}
        return layer, {part: stored[part] for part in ("kernel", "bias", *statistics)}


def _windowed(section: Section, layer: _Layer, span: int, padding: int) -> _Layer:
    stride = _size(section, "stride", 1)
    height, width = ((size + padding - span) // stride + 1 for size in (layer.height, layer.width))
    return layer._replace(height=height, width=width)
