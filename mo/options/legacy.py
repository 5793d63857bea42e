"""Flags of the old Model Optimizer that mo does not need, or cannot honour."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

from mo.errors import UnsupportedError


class OldFlag(NamedTuple):
    # Why it is not needed or, if it is refused, what to do instead.
    note: str
    refused: bool = False
    is_switch: bool = True


def _each(names: str, flag: OldFlag) -> dict[str, OldFlag]:
    return dict.fromkeys(names.split(), flag)


DETECTION_API = "the graph converts without it, and keeps TensorFlow's own outputs"
_KALDI = "Kaldi models are not read"
_CUSTOM_LAYERS = "a plugin reads a custom layer's parameters by name (see docs/extensions.md)"

OLD_FLAGS: dict[str, OldFlag] = {
    **_each("use_legacy_frontend use_new_frontend", OldFlag("each format has one front end")),
    **_each("progress stream_output", OldFlag("progress shows by itself on a terminal")),
    "share_weights": OldFlag("weights are always read from the file as they are needed"),
    "tensorboard_logdir": OldFlag("--report draws the graph", is_switch=False),
    "tensorflow_custom_layer_libraries": OldFlag("TensorFlow is not run; add ops with --extensions", is_switch=False),
    "caffe_parser_path": OldFlag(_CUSTOM_LAYERS, is_switch=False),
    **_each("disable_omitting_optional enable_flattening_nested_params", OldFlag(_CUSTOM_LAYERS)),
    "save_params_from_nd": OldFlag("the .nd files are read directly"),
    "legacy_mxnet_model": OldFlag("old MXNet files are recognised"),
    "disable_nhwc_to_nchw": OldFlag("inputs and outputs keep the source's axis order"),
    **_each("disable_gfusing disable_resnet_optimization", OldFlag("mo has no such rewrite")),
    "enable_concat_optimization": OldFlag("the runtime picks its own memory layout"),
    "keep_shape_ops": OldFlag("shape arithmetic is kept unless --static_shape is given"),
    **_each("generate_deprecated_IR_V7 legacy_ir_generation", OldFlag("IR version 11 is written")),
    "move_to_preprocess": OldFlag("the mean is part of the model"),
    "disable_weights_compression": OldFlag("quantized weights keep the type that they have in the source"),
    "example_output": OldFlag("export the model to ONNX, or give --input_shape", True, False),
    "tensorflow_custom_operations_config_update": OldFlag("write a front pass (see docs/extensions.md)", True, False),
    "k": OldFlag(f"layers are not mapped by an XML file: {_CUSTOM_LAYERS}", True, False),
    "enable_ssd_gluoncv": OldFlag("the graph converts without it, and keeps GluonCV's own outputs", True),
    "counts": OldFlag(_KALDI, True, False),
    **_each("remove_output_softmax remove_memory", OldFlag(_KALDI, True)),
}

# Frameworks that the old tool read, and the exporter that leads from each to ONNX.
UNREAD_FRAMEWORKS = {"jax": "jax2onnx", "kaldi": "kaldi-onnx"}


def notices(given: Mapping[str, Any]) -> list[str]:
    """One line for each harmless flag. Raises for one that would have changed the model."""
    for name, value in given.items():
        if OLD_FLAGS[name].refused and value:
            raise UnsupportedError(f"--{name} is not supported: {OLD_FLAGS[name].note}.")
    return [f"--{name} is no longer needed: {OLD_FLAGS[name].note}." for name in given if not OLD_FLAGS[name].refused]
