"""Runs IR on OpenVINO."""

import os
import sys
from typing import Any, Dict, List

# Importing OpenVINO would otherwise report the import to its makers.
sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]
# OpenVINO's own kernels have a limit of their own, and crash or miscompute where the two disagree.
if "ONEDNN_MAX_CPU_ISA" in os.environ:
    os.environ.setdefault("OV_CPU_MAX_ISA", os.environ["ONEDNN_MAX_CPU_ISA"])

import openvino as ov  # noqa: E402

# Full precision, and no integer kernels, which saturate on processors without VNNI.
_EXACT = {"INFERENCE_PRECISION_HINT": "f32", "DYNAMIC_QUANTIZATION_GROUP_SIZE": "0", "LP_TRANSFORMS_MODE": "NO"}


def title(model: Dict[str, Any]) -> str:
    return f"OpenVINO {ov.get_version().partition('-')[0]}"


def run(model: Dict[str, Any], feed: Dict[str, Any], wanted: List[str]) -> Dict[str, Any]:
    core = ov.Core()
    network = core.read_model(model["input_model"])
    ports = {}
    for node in network.get_ordered_ops():
        for at, port in enumerate(node.outputs()):
            ports[f"{node.friendly_name}:{at}"] = port
            ports.setdefault(node.friendly_name, port)
    ports.update({name: port for node in network.get_ordered_ops() for port in node.outputs() for name in port.names})
    ports.update({name: port.node.input_value(0) for port in network.outputs for name in port.names})
    own = [ports[name].node for name in feed]
    found = [name for name in wanted if name in ports]
    if model.get("is_source"):
        # The flags may have cut it, or given it other shapes.
        own = [ov.opset1.parameter(list(x.shape), ports[name].element_type) for name, x in feed.items()]
        results = [ov.opset1.result(ports[name]) for name in found]
        for name, parameter in zip(feed, own):
            for reader in ports[name].get_target_inputs():
                reader.replace_source_output(parameter.output(0))
        network = ov.Model(results, own)
        network.validate_nodes_and_infer_types()
        return dict(zip(found, core.compile_model(network, "CPU", _EXACT)(list(feed.values())).to_tuple()))
    compiled = core.compile_model(network, "CPU", _EXACT)
    results = compiled(feed)
    return {name: results[compiled.output(name)] for name in found}
