"""Reads a GraphDef, a MetaGraph or a SavedModel, each binary or text."""

from __future__ import annotations

import functools
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from mo.errors import ModelError, OptionError, UnsupportedError
from mo.front.detection import check_not_impostor
from mo.front.formats import open_model
from mo.front.source import SourceGraph, SourceNode
from mo.front.tf import cudnn_weights, init_op, variables
from mo.front.tf.attributes import decode_shape, element_type
from mo.front.tf.checkpoints import Checkpoint, find_checkpoint, open_checkpoint
from mo.front.tf.graphs import GraphReader, Signature, SignatureInput
from mo.front.tf.object_graph import captured_names
from mo.front.tf.outputs import tensor_name
from mo.front.tf.schema import SCHEMA
from mo.graph.files import MappedFile
from mo.options.flags import Options
from mo.rewrite.context import Context
from mo.wire import VARINT, WireError, fields

_FIRST_TEXT_FIELDS = {
    "GraphDef": "node|versions|library",
    "MetaGraph": "meta_info_def|graph_def",
    "SavedModel": "saved_model_schema_version|meta_graphs",
}
_KERAS_FILE = re.compile(rb"\x89HDF|PK\x03\x04.{26}(?:metadata|config)\.json", re.DOTALL)
_DEFAULT_SIGNATURE = "serving_default"


def read(context: Context) -> SourceGraph:
    path = context.options.tensorflow_object_detection_api_pipeline_config
    if path is None:
        return _read_model(context)
    from mo.front.tf.detectors.config import read_config
    from mo.front.tf.detectors.interface import list_detections

    config, graph = read_config(path), _read_model(context)
    list_detections(graph, config)
    return graph


def _read_model(context: Context) -> SourceGraph:
    options = context.options
    path = options.saved_model_dir or options.input_meta_graph or options.input_model
    if not isinstance(path, Path | bytes) and not hasattr(path, "SerializeToString"):
        from mo.front.tf.live import read_object

        return read_object(path, context)
    file = MappedFile.open(_model_file(path)) if isinstance(path, Path) else open_model(options)
    if _KERAS_FILE.match(file.data[:64]):
        from mo.front.tf.keras_files import load_keras
        from mo.front.tf.live import read_object

        return read_object(load_keras(file), context)
    check_not_impostor(file)
    kind, message = _parse(file, options)
    if options.saved_model_tags and kind != "SavedModel":
        raise OptionError(f"--saved_model_tags is for a SavedModel, but '{file.name}' is a {kind}")
    if kind == "GraphDef":
        return _read_graph_def(message, file, context)
    meta_graph = _pick_meta_graph(message, options, file) if kind == "SavedModel" else message
    init = init_op.find(meta_graph) if kind == "SavedModel" else None
    return _read_meta_graph(meta_graph, file, context, _checkpoint(kind, file, options), init)


def _model_file(path: Path) -> Path:
    if not path.is_dir():
        return path
    for name in ("saved_model.pb", "saved_model.pbtxt"):
        if (path / name).is_file():
            return path / name
    raise ModelError(f"'{path}' is a folder without a saved_model.pb")


def _parse(file: MappedFile, options: Options) -> tuple[str, Any]:
    for kind, names in _FIRST_TEXT_FIELDS.items():
        if re.match(rb"(?:\xef\xbb\xbf)?\s*(?:#[^\n]*\n\s*)*(?:%s)\s*[:{<]" % names.encode(), file.data[:4096]):
            return kind, SCHEMA.parse_text(kind, file)
    if options.input_model_is_text:
        return "GraphDef", SCHEMA.parse_text("GraphDef", file)
    kind_of_graph = "MetaGraph" if options.input_meta_graph else "GraphDef"
    kind = _binary_kind(file) or ("SavedModel" if options.saved_model_dir else kind_of_graph)
    return kind, SCHEMA.parse(kind, file)


def _binary_kind(file: MappedFile) -> str | None:
    """A SavedModel starts with a number. A GraphDef starts with a node, whose second field is the name of an op."""
    try:
        number, wire_type, _, start, end = next(fields(file.data, 0, len(file)))
        if wire_type == VARINT:
            return "SavedModel"
        if number != 1:
            return None
        op = next((file.data[at:stop] for field, _, _, at, stop in fields(file.data, start, end) if field == 2), b"")
    except WireError:
        return None  # The parser reports the damage.
    return "GraphDef" if re.fullmatch(rb"[ -~]+", op) else "MetaGraph"


def _restore(nodes: Sequence[SourceNode], checkpoint: Checkpoint | str, names: Mapping[str, tuple[str, str]]) -> None:
    if isinstance(checkpoint, Checkpoint):
        cudnn_weights.restore_joined(nodes, checkpoint)
    variables.restore(nodes, checkpoint, names)


def _read_graph_def(graph_def: Any, file: MappedFile, context: Context) -> SourceGraph:
    options, reader = context.options, GraphReader(graph_def, file, context)
    if options.signature:
        raise OptionError(f"--signature: '{file.name}' is a GraphDef, which has no signatures")
    checkpoint: Checkpoint | str = "the graph is not frozen; give --input_checkpoint"
    names = {}
    if options.input_checkpoint:
        checkpoint = open_checkpoint(options.input_checkpoint)
        # The graph may hold several savers, so a variable's own name comes first, as in TensorFlow's freeze_graph.
        names = {name: saved for name, saved in reader.saved_names(None).items() if name not in checkpoint}
    return reader.read(None, functools.partial(_restore, checkpoint=checkpoint, names=names))


def _checkpoint(kind: str, file: MappedFile, options: Options) -> Checkpoint | str:
    """The checkpoint, or why there is none. A model without variables needs none."""
    if options.input_checkpoint:
        return open_checkpoint(options.input_checkpoint)
    if file.path is None:
        return "the model is in memory; give input_checkpoint"
    prefix = file.path.parent / "variables" / "variables" if kind == "SavedModel" else file.path.with_suffix("")
    found = None if prefix == file.path else find_checkpoint(prefix)
    return found or f"'{prefix}.index' is missing. Put it there, or give --input_checkpoint"


def _read_meta_graph(
    meta_graph: Any, file: MappedFile, context: Context, checkpoint: Checkpoint | str, init: str | None
) -> SourceGraph:
    reader = GraphReader(meta_graph.graph_def, file, context, meta_graph.meta_info_def.stripped_op_list.op)
    names = reader.saved_names(meta_graph.saver_def.restore_op_name or None)
    if isinstance(checkpoint, Checkpoint):
        names |= captured_names(reader.nodes, meta_graph.object_graph_def, checkpoint, names, context)
    signature = _pick_signature(meta_graph, context.options)
    return reader.read(signature, functools.partial(_restore, checkpoint=checkpoint, names=names), init)


def _pick_meta_graph(saved_model: Any, options: Options, file: MappedFile) -> Any:
    by_tags = {frozenset(item.meta_info_def.tags): item for item in saved_model.meta_graphs}
    if not by_tags:
        raise ModelError(f"'{file.name}' holds no graph")
    if len(by_tags) == 1 and not options.saved_model_tags:
        return saved_model.meta_graphs[0]
    wanted = frozenset(options.saved_model_tags or ["serve"])
    if wanted not in by_tags:
        choices = " or ".join(",".join(sorted(tags)) for tags in by_tags)
        raise OptionError(f"--saved_model_tags: no graph has the tags {','.join(sorted(wanted))}. Choose {choices}.")
    return by_tags[wanted]


def _pick_signature(meta_graph: Any, options: Options) -> Signature | None:
    found = {entry.key: entry.value for entry in meta_graph.signature_def if not entry.key.startswith("__")}
    key = options.signature or (next(iter(found)) if len(found) == 1 else _DEFAULT_SIGNATURE)
    if key not in found:
        if options.signature or (found and not options.output):
            raise OptionError(f"--signature: the model has no '{key}'. It has: {', '.join(sorted(found)) or 'none'}")
        if not options.output and any(entry.key == init_op.SIGNATURE for entry in meta_graph.signature_def):
            raise UnsupportedError("The SavedModel has no signature. Save it again with signatures=...")
        return None
    inputs = {
        name: SignatureInput(tensor_name(info.name), element_type(info.dtype), decode_shape(info.tensor_shape).dims)
        for name, info in _in_order(found[key].inputs)
    }
    return Signature(inputs, {name: tensor_name(info.name) for name, info in _in_order(found[key].outputs)})


def _in_order(entries: Iterable[Any]) -> list[tuple[str, Any]]:
    """By name, with output_2 before output_10. The file keeps no order."""
    listed = sorted(entries, key=lambda entry: re.sub(r"\d+", lambda digits: digits[0].zfill(9), entry.key))
    for entry in listed:
        if not entry.value.name:
            raise UnsupportedError(
                f"The signature's '{entry.key}' is a sparse or ragged tensor, which is not supported"
            )
    return [(entry.key, entry.value) for entry in listed]
