"""Runs IR on OpenVINO."""

import os
import sys
from typing import Any, Dict, List

import numpy as np

# Importing OpenVINO would otherwise report the import to its makers.
sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]
# OpenVINO's own kernels have a limit of their own, and crash or miscompute where the two disagree.
if "ONEDNN_MAX_CPU_ISA" in os.environ:
    os.environ.setdefault("OV_CPU_MAX_ISA", os.environ["ONEDNN_MAX_CPU_ISA"])

import openvino as ov  # noqa: E402

# A device that has bfloat16 would use it, at a loss that is none of the model's.
_DEFAULT = {"INFERENCE_PRECISION_HINT": "f32"}
_EXACT = {**_DEFAULT, "DYNAMIC_QUANTIZATION_GROUP_SIZE": "0", "LP_TRANSFORMS_MODE": "NO", "KV_CACHE_PRECISION": "f32"}
_core = ov.Core()
# The last compiled model with its outputs' names, and the request that holds its state.
_compiled: Dict[Any, Any] = {}
_requests: List[Any] = []


def title(model: Dict[str, Any]) -> str:
    return f"OpenVINO {ov.get_version().partition('-')[0]}"


def run(model: Dict[str, Any], feed: Dict[str, Any], wanted: List[str]) -> Dict[str, Any]:
    key = model.get("optimized"), model.get("is_source") and tuple(x.shape for x in feed.values())
    if key not in _compiled and not model.get("continues"):
        _compiled.clear()
        _compiled[key] = _compile(model, feed, wanted)
    compiled, found = next(iter(_compiled.values()))
    if compiled is None:
        return {}
    if not model.get("continues"):
        _requests[:] = [compiled.create_infer_request()]
    if model.get("is_source"):
        return dict(zip(found, _requests[0].infer(list(feed.values())).to_tuple()))
    results = _requests[0].infer(feed)
    values = {name: results[compiled.output(name)] for name in found}
    if model.get("optimized") and _multiplies_bytes(compiled) and _bytes_saturate():
        values["mo:saturates"] = True
    return values


def _multiplies_bytes(compiled: Any) -> bool:
    infos = [node.get_rt_info() for node in compiled.get_runtime_model().get_ops()]
    layers = ("Convolution", "Deconvolution", "FullyConnected", "MatMul", "Subgraph")
    return any(
        x["layerType"].astype(str) in layers and x["runtimePrecision"].astype(str) in ("u8", "i8") for x in infos
    )


def _bytes_saturate() -> bool:
    """Without VNNI, a processor adds each two products of bytes in 16 bits."""
    x, low, high = ov.opset1.parameter([1, 32, 4, 4], np.float32), np.float32(0), np.float32(255)
    weights = ov.opset1.convert(ov.opset1.constant(np.full((32, 32, 1, 1), 127, np.int8)), np.float32)
    steps = ov.opset1.fake_quantize(x, low, high, low, high, 256)
    y = ov.opset1.convolution(steps, ov.opset1.multiply(weights, np.float32(0.5)), [1, 1], [0, 0], [0, 0], [1, 1])
    result = _core.compile_model(ov.Model([y], [x]), "CPU", _DEFAULT)(np.full((1, 32, 4, 4), high))[0]
    return bool(result.min() < 0.99 * 32 * 255 * 127 / 2)


def _has_integer_weights_or_steps(network: Any) -> bool:
    """Only then do the default transformations go beyond the exact ones."""
    nodes = network.get_ops()
    widened = [node.get_input_element_type(0) for node in nodes if node.get_type_name() == "Convert"]
    return any(node.get_type_name() == "FakeQuantize" for node in nodes) or any(
        1 < x.bitwidth <= 8 and x != ov.Type.boolean for x in widened
    )


def _compile(model: Dict[str, Any], feed: Dict[str, Any], wanted: List[str]) -> Any:
    for library in model.get("libraries", ()):
        _core.add_extension(library)
    network = _core.read_model(model["input_model"])
    if model.get("optimized") and not _has_integer_weights_or_steps(network):
        return None, []
    ports = {}
    for node in network.get_ordered_ops():
        for at, port in enumerate(node.outputs()):
            ports[f"{node.friendly_name}:{at}"] = port
            ports.setdefault(node.friendly_name, port)
    ports.update({name: port for node in network.get_ordered_ops() for port in node.outputs() for name in port.names})
    ports.update({name: port.node.input_value(0) for port in network.outputs for name in port.names})
    found = [name for name in wanted if name in ports]
    if model.get("is_source"):
        # The flags may have cut it, or given it other shapes.
        own = [ov.opset1.parameter(list(x.shape), ports[name].element_type) for name, x in feed.items()]
        assigns = [] if model["is_cut"] else network.get_sinks()
        results = [ov.opset1.result(ports[name]) for name in found]
        for name, parameter in zip(feed, own):
            for reader in ports[name].get_target_inputs():
                reader.replace_source_output(parameter.output(0))
        network = ov.Model(results, assigns, own)
        network.validate_nodes_and_infer_types()
    return _core.compile_model(network, "CPU", _DEFAULT if model.get("optimized") else _EXACT), found
