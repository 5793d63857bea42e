"""Runs a .pt2 program on PyTorch's own kernels, node by node, with its writes and views as they stand.

`torch.export.load` would unpickle parts of the file and evaluate its guards, so it is not used.
This runs in the verifying interpreter, which need not have mo.
"""

import importlib
import json
import math
import operator
import re
import zipfile
from typing import Any

import torch

_TYPES = {
    1: "uint8", 2: "int8", 3: "int16", 4: "int32", 5: "int64", 6: "float16", 7: "float32", 8: "float64",
    9: "complex32", 10: "complex64", 11: "complex128", 12: "bool", 13: "bfloat16", 28: "uint16", 34: "uint32",
    35: "uint64",
}  # fmt: skip
_MEMORY_FORMATS = {1: "contiguous_format", 2: "channels_last", 3: "channels_last_3d", 4: "preserve_format"}
_NAMESPACES = ("aten", "prims", "quantized_decomposed", "torchvision", "transformers")
_OPERATORS = "add sub mul truediv floordiv mod pow neg pos abs eq ne lt le gt ge and_ or_ lshift rshift".split()
_ON_NUMBERS = {
    **{f"_operator.{name}": getattr(operator, name) for name in _OPERATORS},
    **{f"math.{name}": getattr(math, name) for name in ("trunc", "floor", "ceil")},
    **{f"torch.sym_{name}": getattr(torch, f"sym_{name}") for name in ("not", "int", "float", "ite", "max", "min")},
    "torch._sym_sqrt": math.sqrt,
}
# The weights, with what the last call has written into them.
_stored: dict[str, Any] = {}


class _Cut(Exception):
    """A value lies in the part of the model that the flags have cut away."""


def title(model: dict[str, Any]) -> str:
    return f"PyTorch {torch.__version__}"


def run(model: dict[str, Any], feed: dict[str, Any], wanted: list[str]) -> dict[str, Any]:
    with zipfile.ZipFile(model["input_model"]) as archive:
        members = {name.partition("/")[2]: name for name in archive.namelist()}
        path = next(name for name in members if re.fullmatch(r"models/.*\.json", name))
        module = json.loads(archive.read(members[path]))["graph_module"]
        if not model.get("continues"):
            _stored.clear()
            _stored.update(_weights(archive, members, path[7:-5], module["signature"]["input_specs"]))
    graph, values = module["graph"], dict(_stored)
    fed = {name: _fed(array, name, graph) for name, array in feed.items()}
    values |= fed
    found = {name: _array(values[name]) for name in wanted if name in values}
    with torch.no_grad():
        for node in graph["nodes"]:
            cuts = {at: fed[new] for name, at, new in model.get("rewired", ()) if _is_node(name, node)}
            results = {name: value for name, value in _run_node(node, values, cuts).items() if name not in fed}
            values |= results
            found |= {name: _array(value) for name, value in results.items() if name in wanted}
    for name in model.get("outputs", ()):
        if (later := re.fullmatch(r"(.*)/updated_\d+", name)) and later[1] in values:
            found[name] = _array(values[later[1]])
    _keep_updates(module["signature"], values)
    return found


def _keep_updates(signature: Any, values: dict[str, Any]) -> None:
    """A decomposed program returns the new values of its buffers, where another writes into them."""
    tensors = _stored_tensors(signature["input_specs"])
    for spec in signature["output_specs"]:
        for kind in ("buffer", "parameter"):
            if (entry := spec.get(f"{kind}_mutation")) and entry["arg"]["name"] in values:
                _stored[tensors[entry[f"{kind}_name"]]] = values[entry["arg"]["name"]]


def _stored_tensors(specs: Any) -> dict[str, str]:
    """For each weight's name in the module, its name in the graph."""
    entries = [(f"{kind}_name", entry) for spec in specs for kind, entry in spec.items()]
    return {entry[key]: entry["arg"]["name"] for key, entry in entries if key in entry}


def _is_node(name: str, node: Any) -> bool:
    return bool(name.rpartition("/")[2] == node.get("name"))


def _fed(array: Any, name: str, graph: Any) -> Any:
    if any(name in graph.get(f"sym_{kind}_values", ()) for kind in ("int", "float", "bool")):
        return array.item()
    stated = graph["tensor_values"].get(name)
    return torch.tensor(array, dtype=getattr(torch, _TYPES[stated["dtype"]]) if stated else None)


def _array(value: Any) -> Any:
    tensor = torch.as_tensor(value).resolve_conj()
    return (tensor.float() if tensor.dtype == torch.bfloat16 else tensor).numpy().copy()


def _weights(archive: zipfile.ZipFile, members: dict[str, str], program: str, specs: Any) -> dict[str, Any]:
    tensors = {}
    for folder in ("weights", "constants"):
        config = json.loads(archive.read(members[f"data/{folder}/{program}_{folder}_config.json"]))["config"]
        for name, entry in config.items():
            meta, data = entry["tensor_meta"], bytearray(archive.read(members[f"data/{folder}/{entry['path_name']}"]))
            dtype = getattr(torch, _TYPES[meta["dtype"]])
            storage = torch.frombuffer(data, dtype=dtype) if data else torch.empty(0, dtype=dtype)
            sizes, strides = ([item["as_int"] for item in meta[key]] for key in ("sizes", "strides"))
            tensors[name] = storage.as_strided(sizes, strides, meta["storage_offset"]["as_int"])
    return {tensor: tensors[name] for name, tensor in _stored_tensors(specs).items()}


def _decode(argument: Any, look_up: Any) -> Any:
    ((kind, value),) = argument.items()
    if isinstance(value, list):
        return [_decode({kind.removesuffix("s"): item}, look_up) for item in value]
    if kind in ("as_tensor", "as_name"):
        return look_up(value["name"] if kind == "as_tensor" else value)
    if kind.startswith(("as_sym_", "as_optional_")):
        return _decode(value, look_up)
    if kind == "as_graph":
        return lambda *operands: _run_graph(value["graph"], operands)
    if kind == "as_scalar_type":
        return getattr(torch, _TYPES[value])
    if kind == "as_memory_format":
        return getattr(torch, _MEMORY_FORMATS[value])
    if kind == "as_complex":
        return complex(float(value["real"]), float(value["imag"]))
    if kind == "as_float":
        return float(value)
    return {"as_none": None, "as_device": torch.device("cpu"), "as_layout": torch.strided}.get(kind, value)


def _flat(value: Any) -> list[Any]:
    return [leaf for item in value for leaf in _flat(item)] if isinstance(value, list | tuple) else [value]


def _run_graph(graph: Any, operands: Any) -> list[Any]:
    values = dict(zip((_decode(item, str) for item in graph["inputs"]), operands, strict=True))
    for node in graph["nodes"]:
        values |= _run_node(node, values, {})
    return [_decode(item, values.__getitem__) for item in graph["outputs"]]


def _run_node(node: Any, values: dict[str, Any], cuts: dict[int, Any]) -> dict[str, Any]:
    """`cuts` replace the node's inputs by position."""
    read: list[str] = []

    def look_up(name: str) -> Any:
        read.append(name)
        if len(read) - 1 not in cuts and name not in values:
            raise _Cut
        return cuts.get(len(read) - 1, values.get(name))

    names = _flat([_decode(item, str) for item in node["outputs"]])
    if not any(names) and "higher_order" not in node["target"]:
        return {}
    try:
        arguments = [(entry["name"], _decode(entry["arg"], look_up)) for entry in node["inputs"]]
    except _Cut:
        return {}
    return {name: value for name, value in zip(names, _flat(_call(node["target"], arguments)), strict=False) if name}


def _call(target: str, arguments: list[tuple[str, Any]]) -> Any:
    values = [value for _, value in arguments]
    if target in _ON_NUMBERS:
        return _ON_NUMBERS[target](*values)
    namespace, name, *overload = target.removeprefix("torch.ops.").split(".")
    if namespace == "quantized_decomposed":
        importlib.import_module("torch.ao.quantization.fx._decomposed")
    if target.startswith("torch.ops.transformers.grouped_mm_fallback."):
        importlib.import_module("transformers.integrations.moe")
    if namespace == "torchvision":
        importlib.import_module("torchvision")
    if namespace in _NAMESPACES and "filename" not in dict(arguments):
        return getattr(getattr(getattr(torch.ops, namespace), name), overload[0])(**dict(arguments))
    if name == "cond":
        return (values[1] if values[0] else values[2])(*values[3])
    if name == "while_loop":
        condition, body, carried, extra = values
        while condition(*carried, *extra)[0]:
            carried = body(*carried, *extra)
        return carried
    if name in ("scan", "map_impl"):
        body, carried, rows, extra = values if name == "scan" else (values[0], [], *values[1:])
        stacked = []
        for row in zip(*rows):
            results = body(*carried, *row, *extra)
            carried = results[: len(carried)]
            stacked.append(results[len(carried) :])
        return [*carried, *map(torch.stack, zip(*stacked))]
    if name in ("wrap_with_set_grad_enabled", "wrap_with_autocast"):
        at = next(at for at, value in enumerate(values) if callable(value))
        return values[at](*values[at + 1 :])
    raise NotImplementedError(f"{target} is not run")
