"""Runs ONNX on ONNX Runtime. Cuts, other shapes and inner tensors need the onnx package too."""

from pathlib import Path
from typing import Any, Dict, List

import onnxruntime as ort

ort.disable_telemetry_events()
_sessions: Dict[Any, Any] = {}


def title(model: Dict[str, Any]) -> str:
    return f"ONNX Runtime {ort.__version__}"


def run(model: Dict[str, Any], feed: Dict[str, Any], wanted: List[str]) -> Dict[str, Any]:
    key = model.get("optimized"), model.get("is_changed") and tuple(x.shape for x in feed.values())
    if key not in _sessions:
        _sessions.clear()
        _sessions[key] = _session(model, feed, wanted)
    names = [port.name for port in _sessions[key].get_outputs()]
    return {name: x for name, x in zip(names, _sessions[key].run(names, feed)) if hasattr(x, "dtype")}


def _session(model: Dict[str, Any], feed: Dict[str, Any], wanted: List[str]) -> Any:
    settings = ort.SessionOptions()
    if model.get("optimized"):
        # Its byte kernels otherwise saturate on processors without VNNI.
        settings.add_session_config_entry("session.x64quantprecision", "1")
    else:
        settings.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
    settings.log_severity_level = 4
    for library in model.get("libraries", ()):
        settings.register_custom_ops_library(library)
    source = model["input_model"]
    if model.get("is_changed"):
        folder = str(Path(source).parent)
        settings.add_session_config_entry("session.model_external_initializers_file_folder_path", folder)
        source = _changed(model, feed, wanted)
    return ort.InferenceSession(source, settings, providers=["CPUExecutionProvider"])


def _reads(node: Any) -> List[str]:
    inner = [name for item in node.attribute for nested in item.g.node for name in _reads(nested)]
    return [*node.input, *inner, *(port.name for item in node.attribute for port in item.g.output)]


def _changed(model: Dict[str, Any], feed: Dict[str, Any], wanted: List[str]) -> Any:
    """The model with `feed` as its inputs and `wanted` as its outputs."""
    import onnx

    proto = onnx.load(model["input_model"], format="protobuf", load_external_data=False)
    graph = proto.graph
    for name, position, tensor in model["rewired"]:
        next(node for node in graph.node if name in (node.name, node.output[0])).input[position] = tensor
    known = {*feed, *(name for node in graph.node for name in node.output), *(x.name for x in graph.initializer)}
    outputs = [name for name in wanted if name in known]
    needed, kept = set(outputs), []
    for node in reversed(graph.node):
        if any(name in needed and name not in feed for name in node.output):
            node.output[:] = [f"{name}/unused" if name in feed else name for name in node.output]
            needed.update(_reads(node))
            kept.append(node)
    make = onnx.helper
    inputs = [make.make_tensor_value_info(k, make.np_dtype_to_tensor_dtype(x.dtype), x.shape) for k, x in feed.items()]
    stored = [item for item in graph.initializer if item.name not in feed]
    results = [onnx.ValueInfoProto(name=name) for name in outputs]
    graph.CopyFrom(
        make.make_graph(kept[::-1], "cut", inputs, results, stored, sparse_initializer=graph.sparse_initializer)
    )
    proto.ir_version = max(proto.ir_version, 4)
    return proto.SerializeToString()
