"""Runs a symbol with its weights on MXNet."""

import json
import os
from pathlib import Path
from typing import Any, Dict, List, Tuple

# MXNet's own fusion miscomputes some residual networks.
os.environ["MXNET_SUBGRAPH_BACKEND"] = "NONE"

import mxnet as mx


def title(model: Dict[str, Any]) -> str:
    return f"MXNet {mx.__version__}"


def _files(model: Dict[str, Any]) -> Tuple[Path, List[str]]:
    """The symbol, and the weight files with the one that holds last."""
    given = Path(model.get("input_model") or model["input_symbol"])
    if given.suffix.lower() == ".json":
        stem = given.name.rpartition("-")[0]
        symbol, weights = given, [str(path) for path in sorted(given.parent.glob(f"{stem}-*.params"))[-1:]]
    else:
        beside = given.with_name(f"{given.name.rpartition('-')[0]}-symbol.json")
        symbol, weights = Path(model.get("input_symbol", beside)), [str(given)]
    if "nd_prefix_name" in model:
        weights = [f"{model['nd_prefix_name']}_{part}.nd" for part in ("args", "auxs")]
    return symbol, ([model["pretrained_model_name"]] if "pretrained_model_name" in model else []) + weights


def _cut(symbol: Path, model: Dict[str, Any], feed: Dict[str, Any], wanted: List[str]) -> Tuple[Any, List[str]]:
    # Loading and saving brings old JSON up to date.
    graph = json.loads(mx.sym.load_json(symbol.read_text(encoding="utf-8-sig")).tojson())
    nodes = [{"op": "null", "name": name, "inputs": []} for name in feed] + graph["nodes"]
    edges = {name: [at, 0, 0] for at, name in enumerate(feed)}

    def edge(old: List[int]) -> List[int]:
        name = graph["nodes"][old[0]]["name"] + (f":{old[1]}" if old[1] else "")
        return edges[name] if name in feed else [old[0] + len(feed), *old[1:]]

    for node in graph["nodes"]:
        node["inputs"] = [edge(old) for old in node["inputs"]]
    for name, position, tensor in model["rewired"]:
        next(node for node in nodes if node["name"] == name)["inputs"][position] = edges[tensor]
    positions = {node["name"]: at for at, node in enumerate(graph["nodes"])}
    positions.update({graph["nodes"][head[0]]["name"]: head[0] for head in graph["heads"]})
    for name, inputs, outputs in model["nodes"]:
        for at, tensor in enumerate(outputs):
            if name in positions:
                edges.setdefault(tensor, edge([positions[name], at, 0]))
            elif inputs[:1] and inputs[0] in edges and name.startswith(f"{inputs[0].partition(':')[0]}_output"):
                edges[tensor] = edges[inputs[0]]
    found = [name for name in wanted if name in edges]
    variables = [at for at, node in enumerate(nodes) if node["op"] == "null"]
    text = json.dumps(
        {"nodes": nodes, "arg_nodes": variables, "heads": [edges[name] for name in found], "attrs": graph["attrs"]}
    )
    return mx.sym.load_json(text), found


def run(model: Dict[str, Any], feed: Dict[str, Any], wanted: List[str]) -> Dict[str, Any]:
    try:
        return _run(model, feed, wanted)
    except mx.MXNetError:
        # Its oneDNN kernels refuse some valid layers. In double precision it uses its own.
        doubles = {name: x.astype("float64") if x.dtype == "float32" else x for name, x in feed.items()}
        return {
            name: y.astype("float32") if y.dtype == "float64" else y for name, y in _run(model, doubles, wanted).items()
        }


def _run(model: Dict[str, Any], feed: Dict[str, Any], wanted: List[str]) -> Dict[str, Any]:
    symbol, files = _files(model)
    net, found = _cut(symbol, model, feed, wanted)
    stored = {key.split(":", 1)[-1]: value for path in files for key, value in mx.nd.load(path).items()}
    used = {name: x for name, x in feed.items() if name in net.list_inputs()}
    shapes, types = {name: x.shape for name, x in used.items()}, {name: x.dtype for name, x in used.items()}
    executor = net.simple_bind(mx.cpu(), grad_req="null", type_dict=types, **shapes)
    for name, array in (*executor.arg_dict.items(), *executor.aux_dict.items()):
        array[:] = used.get(name, stored[name].asnumpy() if name in stored else 0)
    return {name: output.asnumpy() for name, output in zip(found, executor.forward(is_train=False))}
