"""Runs a TFLite file on LiteRT, or on TensorFlow's copy of it."""

from pathlib import Path
from typing import Any, Dict, List

try:
    import ai_edge_litert as package
    from ai_edge_litert import interpreter as lite
    from ai_edge_litert import schema_py_generated as schema
except ImportError:
    import tensorflow as package
    from tensorflow.lite.python import interpreter as lite
    from tensorflow.lite.python import schema_py_generated as schema

# The interpreter that holds the variables.
_last: List[Any] = []


def title(model: Dict[str, Any]) -> str:
    return f"LiteRT {package.__version__}"


def _changed(model: Dict[str, Any], feed: Dict[str, Any], wanted: List[str]) -> bytes:
    """The file with `feed` as its inputs and `wanted` as its outputs."""
    import flatbuffers

    tree = schema.ModelT.InitFromPackedBuf(Path(model["input_model"]).read_bytes(), 0)
    chosen = [item for item in tree.signatureDefs or () if item.signatureKey.decode() == model.get("signature")]
    if model["rewired"] or any(item.subgraphIndex for item in chosen):
        raise ValueError("only the first subgraph can be run, and cut only at whole tensors")
    graph, tree.signatureDefs = tree.subgraphs[0], None
    indices = {(tensor.name or b"").decode(): at for at, tensor in enumerate(graph.tensors)}
    indices.update({graph.tensors[at].name.decode(): at for at in (*graph.inputs, *graph.outputs)})
    graph.inputs = [indices[name] for name in feed]
    graph.outputs = [indices[name] for name in wanted if name in indices]
    needed, kept = set(graph.outputs), []
    for operator in reversed(graph.operators):
        if not len(operator.outputs) or any(at in needed and at not in graph.inputs for at in operator.outputs):
            needed.update(operator.inputs)
            kept.append(operator)
    graph.operators = kept[::-1]
    builder = flatbuffers.Builder()
    builder.Finish(tree.Pack(builder), file_identifier=b"TFL3")
    return bytes(builder.Output())


def _run_with(kernels: Any, content: bytes, feed: Dict[str, Any]) -> Dict[str, Any]:
    _last[:] = [lite.Interpreter(model_content=content, experimental_op_resolver_type=kernels)]
    (interpreter,) = _last
    ports = {port["name"]: port for port in interpreter.get_input_details()}
    for name, x in feed.items():
        if list(ports[name]["shape"]) != list(x.shape):
            interpreter.resize_tensor_input(ports[name]["index"], x.shape)
    interpreter.allocate_tensors()
    return _invoke(interpreter, feed)


def _invoke(interpreter: Any, feed: Dict[str, Any]) -> Dict[str, Any]:
    ports = {port["name"]: port for port in interpreter.get_input_details()}
    for name, x in feed.items():
        interpreter.set_tensor(ports[name]["index"], x)
    interpreter.invoke()
    return {port["name"]: interpreter.get_tensor(port["index"]) for port in interpreter.get_output_details()}


def run(model: Dict[str, Any], feed: Dict[str, Any], wanted: List[str]) -> Dict[str, Any]:
    if model.get("continues") and not model["carried"]:
        return _invoke(_last[0], feed)
    content = _changed(model, feed, wanted) if model["is_changed"] else Path(model["input_model"]).read_bytes()
    try:
        return _run_with(lite.OpResolverType.BUILTIN_REF, content, feed)
    except RuntimeError:
        # Sparse weights and MediaPipe's ops have only optimized kernels.
        return _run_with(lite.OpResolverType.AUTO, content, feed)
