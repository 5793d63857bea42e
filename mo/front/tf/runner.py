"""Runs a GraphDef, a MetaGraph, a SavedModel or a Keras file on TensorFlow 1 or 2."""

from pathlib import Path
from typing import Any, Callable, Dict, List, Optional, Tuple

import numpy as np
import tensorflow as tf
from google.protobuf import message, text_format
from tensorflow.core.protobuf import saved_model_pb2

v1 = tf.compat.v1


def title(model: Dict[str, Any]) -> str:
    return f"TensorFlow {tf.__version__}"


def _parsed(proto: Any, path: Path) -> Any:
    data = path.read_bytes()
    try:
        return proto.FromString(data)
    except message.DecodeError:
        return text_format.Parse(data.decode("utf-8-sig"), proto)


def _load(model: Dict[str, Any]) -> Tuple[Any, Optional[str]]:
    """The MetaGraph, and the checkpoint if there is one."""
    path = Path(model.get("saved_model_dir") or model.get("input_meta_graph") or model["input_model"])
    checkpoint = model.get("input_checkpoint")
    if checkpoint and Path(checkpoint).is_dir():
        checkpoint = tf.train.latest_checkpoint(checkpoint)
    if checkpoint:
        checkpoint = checkpoint.rpartition(".data-")[0] or checkpoint.rpartition(".index")[0] or checkpoint
    if path.is_dir() or path.stem == "saved_model":
        folder = path if path.is_dir() else path.parent
        graphs = _parsed(saved_model_pb2.SavedModel(), min(folder.glob("saved_model.pb*"))).meta_graphs
        tags = set(model.get("saved_model_tags") or ["serve"])
        meta = next((item for item in graphs if set(item.meta_info_def.tags) == tags), graphs[0])
        variables = folder / "variables" / "variables"
        return meta, checkpoint or (str(variables) if variables.with_suffix(".index").exists() else None)
    if model.get("input_meta_graph") or path.suffix.lower() == ".meta":
        return _parsed(v1.MetaGraphDef(), path), checkpoint or str(path.with_suffix(""))
    return v1.MetaGraphDef(graph_def=_parsed(v1.GraphDef(), path)), checkpoint


def _restore(session: Any, meta: Any, checkpoint: str) -> None:
    if meta.saver_def.restore_op_name:
        session.run(meta.saver_def.restore_op_name, {meta.saver_def.filename_tensor_name: checkpoint})
        return
    stored = tf.train.load_checkpoint(checkpoint)
    for op in session.graph.get_operations():
        if op.type == "VarHandleOp" and stored.has_tensor(op.name):
            session.run(tf.raw_ops.AssignVariableOp(resource=op.outputs[0], value=stored.get_tensor(op.name)))
        elif op.type in ("Variable", "VariableV2") and stored.has_tensor(op.name):
            session.run(v1.assign(op.outputs[0], stored.get_tensor(op.name)))


def _initialize(session: Any, meta: Any) -> None:
    """Runs a SavedModel's init op, which may give the variables other values."""
    key = "__saved_model_init_op"
    names = [meta.signature_def[key].outputs[key].name] if key in meta.signature_def else []
    for collection in ("saved_model_main_op", "legacy_init_op"):
        if collection in meta.collection_def:
            names += meta.collection_def[collection].node_list.value
    # An op that reads asset files fills tables, which no converted model has.
    if names and not meta.asset_file_def and "saved_model_assets" not in meta.collection_def:
        session.run(names[0])


def _run_keras(model: Dict[str, Any], feed: Dict[str, Any], wanted: List[str]) -> Dict[str, Any]:
    if model["is_cut"]:
        raise ValueError("a Keras file cannot be cut")
    network = tf.keras.models.load_model(model["input_model"], compile=False)
    inputs = [feed.get(item.name, x) for item, x in zip(network.inputs, feed.values())]
    outputs = tf.nest.flatten(network(inputs if len(inputs) > 1 else inputs[0], training=False))
    return dict(zip(model["outputs"], outputs))


def _rows(boxes: Any, scores: Any, classes: Any, real: Any) -> Any:
    """As OpenVINO's DetectionOutput lists them."""
    rows, count = np.zeros((scores.size, 7), np.float32), real.sum()
    rows[:count] = np.column_stack([np.nonzero(real)[0], classes[real], scores[real], boxes[real]])
    rows[count : count + 1, 0] = -1
    return rows


def _api_rows(boxes: Any, scores: Any, classes: Any, counts: Any, logits: Any = None) -> List[Any]:
    real = np.arange(scores.shape[1]) < counts[:, None]
    rows = _rows(boxes[..., [1, 0, 3, 2]], scores, classes, real)
    masks = [] if logits is None else [1 / (1 + np.exp(-logits[np.argsort(~real.ravel(), kind="mergesort")]))]
    return [rows[None, None], rows, *masks]


def _retinanet_rows(image: Any, *lists: Any) -> List[Any]:
    """300 rows for each image."""
    widths = [(0, 0), (0, 300), (0, 0)]
    fitted = [np.pad(x, widths[: x.ndim], "constant", constant_values=-1)[:, :300] for x in lists]
    labels, scores, boxes = sorted(fitted, key=lambda x: (x.ndim, x.dtype.kind == "f"))
    return [_rows(boxes / np.tile(image.shape[2:0:-1], 2), scores, labels, labels >= 0)[None, None]]


# The nodes that a detector's config adds to the graph.
_LISTINGS: Dict[str, Callable[..., List[Any]]] = {"mo.detections": _api_rows, "mo.retinanet": _retinanet_rows}


def run(model: Dict[str, Any], feed: Dict[str, Any], wanted: List[str]) -> Dict[str, Any]:
    listing = next((node for node in model["nodes"] if node[0] in _LISTINGS), None)
    if listing is None:
        return _run_model(model, feed, wanted)
    kind, lists, results = listing
    values = _run_model(model, {name: x for name, x in feed.items() if name != "image_info"}, [*wanted, *lists])
    if all(name in values for name in lists):
        values.update(zip(results, _LISTINGS[kind](*(values[name] for name in lists))))
    return {name: values[name] for name in wanted if name in values}


def _run_model(model: Dict[str, Any], feed: Dict[str, Any], wanted: List[str]) -> Dict[str, Any]:
    if Path(model.get("input_model") or "").suffix.lower() in (".keras", ".h5", ".hdf5"):
        return _run_keras(model, feed, wanted)
    meta, checkpoint = _load(model)
    nodes = {node.name: node for node in meta.graph_def.node}
    for node in nodes.values():
        node.device = ""
        if "_output_shapes" in node.attr:
            del node.attr["_output_shapes"]
        if node.op.startswith("Placeholder") and f"{node.name}:0" in feed:
            node.attr["shape"].shape.CopyFrom(tf.TensorShape(feed[f"{node.name}:0"].shape).as_proto())
    for name, position, tensor in model["rewired"]:
        added = meta.graph_def.node.add(name=tensor, op="Placeholder")
        added.attr["dtype"].type = tf.as_dtype(feed[tensor].dtype).as_datatype_enum
        nodes[name].input[position] = tensor
    # The reference should be the graph as it stands, and Grappler aborts on some explicit padding.
    config = v1.ConfigProto(graph_options={"rewrite_options": {"disable_meta_optimizer": True}})
    with tf.Graph().as_default() as graph, v1.Session(config=config) as session:
        tf.import_graph_def(meta.graph_def, name="")
        if checkpoint:
            _restore(session, meta, checkpoint)
            _initialize(session, meta)
        tensors = {item.name: item for op in graph.get_operations() for item in op.outputs}
        fetched = {name: tensors[name] for name in wanted if name in tensors and graph.is_fetchable(tensors[name].op)}
        # A callable does not hold what is fed against the shapes that the graph was built for.
        call = session.make_callable(fetched, [name if name in tensors else f"{name}:0" for name in feed])
        for name in feed:
            tensors[name if name in tensors else f"{name}:0"]._shape_val = tf.TensorShape(None)
        return dict(call(*feed.values()))
