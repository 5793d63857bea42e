"""The layers of a prototxt, in one form for both generations of the format."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, TypeVar

from mo.errors import ModelError, UnsupportedError
from mo.front.prototxt import Message, listed

T = TypeVar("T")

# The block that each of BVLC Caffe's types reads. It ignores the blocks of the others, and so do we.
_BLOCKS = {
    **{kind: kind.lower() for kind in (
        "AbsVal Accuracy ArgMax Bias BNLL Clip Concat Convolution Crop Data Dropout Eltwise ELU Embed Exp Filter "
        "Flatten Input Log LRN MVN Parameter Pooling Power PReLU Reduction ReLU Reshape Scale Sigmoid Silence Slice "
        "Softmax Split SPP Swish TanH Threshold Tile"
    ).split()},
    "BatchNorm": "batch_norm", "BatchReindex": "batch_reindex", "Deconvolution": "convolution",
    "DummyData": "dummy_data", "HDF5Data": "hdf5_data", "Im2col": "convolution", "ImageData": "image_data",
    "InnerProduct": "inner_product", "LSTM": "recurrent", "MemoryData": "memory_data", "RNN": "recurrent",
    "WindowData": "window_data",
}  # fmt: skip
_KNOWN_BLOCKS = frozenset(_BLOCKS.values())
_V1_TYPES = {kind.upper(): kind for kind in _BLOCKS} | {"SOFTMAXLOSS": "SoftmaxWithLoss", "HDF5OUTPUT": "HDF5Output"}
# An enum's value may be written as its number.
_ENUMS = {
    ("pooling", "pool"): ("MAX", "AVE", "STOCHASTIC"),
    ("pooling", "round_mode"): ("CEIL", "FLOOR"),
    ("spp", "pool"): ("MAX", "AVE", "STOCHASTIC"),
    ("eltwise", "operation"): ("PROD", "SUM", "MAX"),
    ("reduction", "operation"): ("", "SUM", "ASUM", "SUMSQ", "MEAN"),
    ("lrn", "norm_region"): ("ACROSS_CHANNELS", "WITHIN_CHANNEL"),
}
_TEST = ("TEST", 1)


@dataclass
class Layer:
    name: str
    type: str
    bottoms: tuple[str, ...]
    tops: tuple[str, ...]
    # The fields of its `*_param` blocks.
    attributes: Message
    # For each blob, the name under which layers share it, or "".
    shared_as: tuple[str, ...]
    transform: Message
    # Whether the rules keep it in the test phase.
    is_active: bool


def values_of(message: Message, name: str, kind: type[T]) -> tuple[T, ...]:
    """A repeated field whose values must have one type."""
    values = listed(message, name)
    for value in values:
        if not isinstance(value, kind):
            wanted = {str: "text", int: "a whole number", dict: "a block in braces"}[kind]
            raise ModelError(f"the field '{name}' must be {wanted}, but is {value!r:.60}")
    return values


def value_of(message: Message, name: str, default: T) -> T:
    values = values_of(message, name, type(default))
    if len(values) > 1:
        raise ModelError(f"the field '{name}' is given {len(values)} times")
    return values[0] if values else default


def read_layers(net: Message) -> list[Layer]:
    if "layer" in net and "layers" in net:
        raise ModelError("it mixes `layer` and `layers`, which Caffe refuses too")
    stages = set(values_of(value_of(net, "state", Message()), "stage", str))
    layers = []
    for message in values_of(net, "layers" if "layers" in net else "layer", dict):
        if "layer" in message:
            raise UnsupportedError("it is in the V0 format of 2013; rewrite it with Caffe's upgrade_net_proto_text")
        name = value_of(message, "name", "")
        try:
            layers.append(_layer(message, name, stages, is_v1="layers" in net))
        except ModelError as error:
            raise ModelError(error.message, name) from None
    return layers


def _layer(message: Message, name: str, stages: set[str], *, is_v1: bool) -> Layer:
    kind = value_of(message, "type", "")
    if not kind:
        raise ModelError("the layer has no type")
    if "blobs" in message:
        raise ModelError("weights inside the prototxt are not read; save them in the caffemodel")
    if is_v1:
        kind = _V1_TYPES.get(kind.replace("_", ""), kind.title().replace("_", ""))
        shared_as = values_of(message, "param", str)
    else:
        shared_as = tuple(value_of(spec, "name", "") for spec in values_of(message, "param", dict))
    include, exclude = ([_holds(rule, stages) for rule in values_of(message, f, dict)] for f in ("include", "exclude"))
    attributes = _attributes(message, kind)
    # A layer may be told to behave as in training.
    if message.get("phase", "TEST") not in _TEST and kind in ("BatchNorm", "Dropout"):
        attributes = {"use_global_stats": False, **attributes} if kind == "BatchNorm" else {"phase": "TRAIN"}
    return Layer(
        name,
        kind,
        values_of(message, "bottom", str),
        values_of(message, "top", str),
        attributes,
        shared_as,
        value_of(message, "transform_param", Message()),
        any(include) if include else not any(exclude),
    )


def _holds(rule: Message, stages: set[str]) -> bool:
    return (
        rule.get("phase", "TEST") in _TEST
        and value_of(rule, "min_level", 0) <= 0 <= value_of(rule, "max_level", 0)
        and stages.issuperset(values_of(rule, "stage", str))
        and stages.isdisjoint(values_of(rule, "not_stage", str))
    )


def _attributes(message: Message, kind: str) -> Message:
    attributes: dict[str, Any] = {}
    for field in message:
        block = field.removesuffix("_param")
        if block in (field, "transform", "loss"):
            continue
        if kind in _BLOCKS and block != _BLOCKS[kind]:
            # A fork's block on a standard layer may change its meaning, so the extractor is shown it and refuses.
            attributes |= {} if block in _KNOWN_BLOCKS else {field: message[field]}
            continue
        for name, value in value_of(message, field, Message()).items():
            labels = _ENUMS.get((block, name), ())
            value = labels[value] if isinstance(value, int) and 0 <= value < len(labels) else value
            if attributes.setdefault(name, value) is not value and attributes[name] != value:
                raise ModelError(f"two of its parameter blocks disagree on '{name}'")
    return attributes
