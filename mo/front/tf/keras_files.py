"""Loads .keras and .h5 files. They describe layers and hold no graph, so only Keras itself can run them."""

from __future__ import annotations

import importlib
import importlib.util
import json
import re
import shutil
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from mo.errors import ModelError, UnsupportedError
from mo.graph.files import MappedFile

# Keras 2 has no safe mode for .h5 files, and its op layers call whichever function of TensorFlow they name.
_TENSOR_FUNCTION = re.compile(
    r"(compat\.v1\.)?((__operators__|math|nn|linalg|image|signal)\.\w+|broadcast_to|cast|clip_by_value|concat|einsum|"
    r"convert_to_tensor|expand_dims|fill|gather|gather_nd|identity|one_hot|ones|ones_like|pad|range|realdiv|repeat|"
    r"reshape|reverse|roll|shape|slice|split|squeeze|stack|stop_gradient|strided_slice|tensordot|tile|transpose|"
    r"unstack|where|zeros|zeros_like)"
)
_EXPORT = "Load it in Keras yourself, then pass the model to mo.convert_model or export it as a SavedModel."


def load_keras(file: MappedFile) -> Any:
    if importlib.util.find_spec("tensorflow") is None:
        raise UnsupportedError(f"'{file.name}' is a Keras file, which takes TensorFlow to read: pip install tensorflow")
    suffix = ".keras" if file.data[:2] == b"PK" else ".h5"
    with tempfile.TemporaryDirectory() as folder:
        path = file.path
        if path is None or path.suffix != suffix:  # Keras goes by the file's name.
            path = Path(folder, f"model{suffix}")
            shutil.copyfile(file.path, path) if file.path else path.write_bytes(file.data)
        try:
            version, config = _description(path)
            _check_no_code(config, file)
            is_legacy = version.startswith(("1.", "2.")) and importlib.util.find_spec("tf_keras")
            keras = importlib.import_module("tf_keras" if is_legacy else "keras")
            return keras.models.load_model(str(path), compile=False, safe_mode=True)
        except (OSError, ValueError, TypeError, LookupError, RuntimeError, AttributeError, zipfile.BadZipFile) as error:
            raise ModelError(f"Keras cannot load '{file.name}': {error!s:.400}\n{_EXPORT}") from None


def _description(path: Path) -> tuple[str, Any]:
    """The version of Keras that wrote the file, and the layers."""
    if path.suffix == ".keras":
        with zipfile.ZipFile(path) as archive:
            return json.loads(archive.read("metadata.json"))["keras_version"], json.loads(archive.read("config.json"))
    with importlib.import_module("h5py").File(path, "r") as store:
        if "model_config" not in store.attrs:
            raise ValueError("it holds weights, but no model")
        version = store.attrs.get("keras_version", "")
        return version.decode() if isinstance(version, bytes) else version, json.loads(store.attrs["model_config"])


def _objects(config: Any) -> Iterator[dict[str, Any]]:
    pending = [config]
    while pending:
        item = pending.pop()
        if isinstance(item, dict):
            yield item
            pending += item.values()
        elif isinstance(item, list):
            pending += item


def _check_no_code(config: Any, file: MappedFile) -> None:
    for item in _objects(config):
        kind = str(item.get("class_name")).rpartition(">")[2]
        is_op = kind in ("TFOpLambda", "SlicingOpLambda")
        if kind in ("Lambda", "__lambda__") or (is_op and not _TENSOR_FUNCTION.fullmatch(item["config"]["function"])):
            raise UnsupportedError(f"'{file.name}' has a {kind} layer, which would run code from the file. {_EXPORT}")
