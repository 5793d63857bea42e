"""Runs a saved program on PaddlePaddle's executor, without the predictor's fusions."""

import json
import os
import re
import shutil
import tempfile
from pathlib import Path
from typing import Any, Dict, List, Tuple

_ELEMENTS = {"float": "f", "uint": "ui", "int": "i"}


def _graph_file(model: Dict[str, Any]) -> Path:
    given = Path(model["input_model"])
    if given.is_dir():
        found = [path for path in given.glob("*.json") if b'"base_code"' in path.read_bytes()]
        return [*found, *given.glob("*.pdmodel"), given / "__model__"][0]
    if given.suffix == ".pdiparams":
        return next(path for path in map(given.with_suffix, (".json", ".pdmodel")) if path.exists())
    return given


def _is_pir(graph: Path) -> bool:
    # A protobuf file may start with a line feed and a brace too.
    return b'"base_code"' in graph.read_bytes()


def _paddle(graph: Path) -> Any:
    # Paddle 3 settles on one form when it is imported.
    os.environ["FLAGS_enable_pir_api"] = str(int(_is_pir(graph)))  # noqa: SIM112
    import paddle

    paddle.enable_static()
    return paddle


def title(model: Dict[str, Any]) -> str:
    return f"PaddlePaddle {_paddle(_graph_file(model)).__version__}"


def run(model: Dict[str, Any], feed: Dict[str, Any], wanted: List[str]) -> Dict[str, Any]:
    graph = _graph_file(model)
    paddle = _paddle(graph)
    executor = paddle.static.Executor(paddle.CPUPlace())
    if model["rewired"]:
        raise NotImplementedError("a cut at one input port of a node is not repeated in Paddle")
    with paddle.static.scope_guard(paddle.static.Scope()):
        program, found, fetched = (_load_pir if _is_pir(graph) else _load_fluid)(paddle, executor, graph, feed, wanted)
        return dict(zip(found, executor.run(program, feed, fetched, return_numpy=False)))


def _weights_file(graph: Path) -> Any:
    """None where each weight has a file of its own."""
    names = (f"{graph.stem}.pdiparams", "__params__", "params")
    return next((path for path in map(graph.with_name, names) if path.exists()), None)


def _load_fluid(
    paddle: Any, executor: Any, graph: Path, feed: Dict[str, Any], wanted: List[str]
) -> Tuple[Any, List[str], List[Any]]:
    program, weights = paddle.static.deserialize_program(graph.read_bytes()), _weights_file(graph)
    block = program.global_block()
    stored = [item for item in program.list_vars() if item.persistable and item.name not in ("feed", "fetch")]
    if stored:
        paddle.static.load_vars(executor, str(graph.parent), program, stored, filename=weights and weights.name)
    found = [name for name in wanted if block.has_var(name)]
    needed = set(found)
    for at, op in reversed(list(enumerate(block.ops))):
        if op.type == "feed" or not needed.intersection(op.output_arg_names).difference(feed):
            block._remove_op(at, sync=False)
        else:
            needed.update(op.input_arg_names)
            for name in set(op.output_arg_names).intersection(feed):
                op._rename_output(name, block.create_var(dtype=block.var(name).dtype).name)
    for name, value in feed.items():
        block.var(name).desc.set_shape(value.shape)
    return program, found, found


def _load_pir(
    paddle: Any, executor: Any, graph: Path, feed: Dict[str, Any], wanted: List[str]
) -> Tuple[Any, List[str], List[Any]]:
    """Values have no names in a loaded program, so the cut is made in the file."""
    if paddle.__version__.startswith("2."):
        raise NotImplementedError("only Paddle 3 reads PIR")
    document = json.loads(graph.read_text(encoding="utf-8-sig"))
    block = document["program"]["regions"][0]["blocks"][0]
    values = {name: value for name in [*feed, *wanted] for value in _named(name, block["ops"])}
    found = [name for name in wanted if name in values]
    fed = {values[name]["%"] for name in feed}
    inputs = [_data(name, values[name]["%"], array) for name, array in feed.items()]
    outputs = [_fetch(values[name], column) for column, name in enumerate(found)]
    needed, kept = {values[name]["%"] for name in found}, []
    for op in reversed(block["ops"]):
        results = op["O"] if op["#"] != "p" else []
        # An op that works in place, or that has blocks, may change what it reads.
        touched = _read(op) if op["#"].endswith("_") or "regions" in op else []
        if op["#"] == "p" or needed.intersection([*(value["%"] for value in results), *touched]) - fed:
            needed.update(_read(op))
            kept.append(op)
            if op["#"] != "p":
                op["O"] = [{**value, "%": value["%"] + 2**24} if value["%"] in fed else value for value in results]
    block["ops"] = inputs + kept[::-1] + outputs
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "m.json").write_text(json.dumps(document), encoding="utf-8")
        if _weights_file(graph):
            shutil.copy(_weights_file(graph), Path(folder, "m.pdiparams"))
        program, _, fetched = paddle.static.load_inference_model(str(Path(folder, "m")), executor)
    return program, found, fetched


def _named(name: str, ops: List[Any]) -> List[Any]:
    """The value that mo calls so, if there is one. An inner one ends in its op's first number and its position."""
    values = {value["%"]: (op, value) for op in ops if op["#"] != "p" for value in op["O"]}
    for op in ops:
        if op["#"] in ("1.data", "1.fetch") and _attribute("name", "0.a_str", name) in op["A"]:
            return [{**op["O"][0], "%": (op["I"] or op["O"])[0]["%"]}]
    match = re.search(r"_(\d+):(\d+)$", name)
    return [values[int(match[1])][0]["O"][int(match[2])]] if match and int(match[1]) in values else []


def _read(op: Any) -> List[int]:
    inner = [item for region in op.get("regions", ()) for block in region["blocks"] for item in block["ops"]]
    return [value["%"] for value in op.get("I", ())] + [number for item in inner for number in _read(item)]


def _attribute(name: str, tag: str, value: Any) -> Dict[str, Any]:
    return {"N": name, "AT": {"#": tag, "D": value}}


def _data(name: str, number: int, array: Any) -> Dict[str, Any]:
    element = re.sub("^[a-z]+", lambda match: _ELEMENTS.get(match[0], match[0]), array.dtype.name)
    shape = list(array.shape)
    attributes = [
        _attribute("name", "0.a_str", name),
        _attribute("shape", "1.a_intarray", shape),
        _attribute("dtype", "1.a_dtype", array.dtype.name),
        _attribute("place", "1.a_place", [0, 0, ""]),
    ]
    type = {"#": "0.t_dtensor", "D": [{"#": f"0.t_{element}"}, shape, "NCHW", [], 0]}
    return {"#": "1.data", "A": attributes, "I": [], "O": [{"%": number, "TT": type}], "OA": []}


def _fetch(value: Any, column: int) -> Dict[str, Any]:
    attributes = [_attribute("name", "0.a_str", f"wanted_{column}"), _attribute("col", "0.a_i32", column)]
    result = {**value, "%": 2**25 + column}
    return {"#": "1.fetch", "A": attributes, "I": [{"%": value["%"]}], "O": [result], "OA": []}
