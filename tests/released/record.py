"""Writes surface.json, examples/ and written/ from the release. See README.md."""

import contextlib
import inspect
import io
import json
import shlex
import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np

import mo
from mo import seedot
from mo.cli import main
from mo.plugin import Builder, boxes, ops
from tests.released import surface
from tests.released.commands import ENDING, EXAMPLES, HERE, WRITING, WRITTEN, success_lines

ROOT = HERE.parents[1]
_PASS = "id stage pattern run_after run_before replaces disables enabled preserves_values rewrite run"
# What the release's manual lists. Builder's named methods and the fields of named tuples are found by looking.
DOCUMENTED = {
    "mo.Model": "inputs outputs target warnings explanations verification save to_openvino to_onnx verify report",
    "mo.MoError": "message node",
    "mo.Verification": "passed written reference unproved cause culprit first_difference outputs layers",
    "mo.plugin.Port": "node op type dtype shape rank readers constant __add__ __sub__ __mul__ __truediv__",
    "mo.plugin.Node": "op name inputs outputs output",
    "mo.plugin.Graph": "ordered inputs outputs replace set_input networkx",
    "mo.plugin.Builder": "graph",
    "mo.plugin.Tensor": "numpy shape",
    "mo.plugin.TensorType": "plain size",
    "mo.plugin.Op": "infer evaluate",
    "mo.plugin.CustomOp": "opset",
    "mo.plugin.Match": "root op get",
    "mo.plugin.OnnxWriter": "op",
    "mo.plugin.SourceMatch": "node constant",
    "mo.plugin.SourceNode": "op name inputs outputs attributes",
    "mo.plugin.SourceGraph": "__iter__ producer uses constant add add_constant add_output replace set_input "
    "unique_name networkx",
    "mo.plugin.FrontReplacementPattern": _PASS,
    "mo.plugin.MiddleReplacementPattern": _PASS,
    "mo.plugin.BackReplacementPattern": _PASS,
    "mo.plugin.p": "op any const consts scalar either",
    "mo.testing.RandomBuilder": "parameter random positive",
}
# The classes that users make, as opposed to being handed.
CONSTRUCTED = "InputCutInfo LayoutMap TensorInfo Layer Moved Skip SourceNode TensorType Weights RandomBuilder Run"


def members_of(name, item):
    members = DOCUMENTED.get(name, "").split() + list(getattr(item, "_fields", ()))
    if item is Builder:
        members += [member for member, _ in inspect.getmembers(item, inspect.isroutine) if member[0] != "_"]
    if item is boxes:
        functions = inspect.getmembers(item, inspect.isfunction)
        members += [member for member, x in functions if x.__module__ == item.__name__ and member[0] != "_"]
    if item is ops:
        members += [member for member, x in vars(ops).items() if member[0] != "_" and not inspect.ismodule(x)]
    return members


def describe(name, item):
    entry = {"kind": surface.kind_of(item)}
    is_error = entry["kind"] == "class" and issubclass(item, Exception)
    if entry["kind"] == "function" or is_error or name.rpartition(".")[2] in CONSTRUCTED.split():
        entry["parameters"] = surface.parameters(item)
    if entry["kind"] == "class":
        entry["bases"] = surface.public_bases(item)
    if isinstance(item, str | int | tuple | None):
        entry["value"] = surface.spelled(item)
    return entry


def names_and_members():
    names, members = {}, {}
    for prefix, module in surface.MODULES.items():
        for name in (f"{prefix}.{short}" for short in module.__all__):
            item = surface.resolve(name)
            names[name] = describe(name, item)
            for member in members_of(name, item):
                path = f"{name}.{member}"
                # What the class shows of these is not what an instance, or a derived pass, has.
                is_per_instance = not hasattr(item, member) or member == "id" or item is mo.Verification
                members[path] = {"kind": "value"} if is_per_instance else describe(path, getattr(item, member))
    return names, members


def run(line):
    """The exit status, and what was printed."""
    with contextlib.redirect_stdout(printed := io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
        try:
            status = main(shlex.split(line))
        except SystemExit as stop:
            status = stop.code
    return status, printed.getvalue()


def record_commands(folder):
    lines = {}
    for name, line in WRITING.items():
        status, printed = run(line)
        assert status == 0, line
        lines[name] = success_lines(printed, folder)
        shutil.copytree(name, WRITTEN / name)
    text = Path("summary.json").read_text(encoding="utf-8").replace(str(folder.resolve()), "<folder>")
    (WRITTEN / "summary.json").write_text(text, encoding="utf-8")
    return {
        "exit_statuses": {name: run(line)[0] for name, line in ENDING.items()},
        "success_lines": lines,
        "summary_keys": sorted(surface.key_paths(json.loads(text))),
    }


def record_client():
    with np.load(EXAMPLES / "demo/recorded.npz") as recorded:
        image = recorded["image"]
    encoded = np.array(seedot.encode(WRITTEN / "seedot", [image]).split(), np.int64)
    result = seedot.run(WRITTEN / "seedot", [image])
    np.savez_compressed(WRITTEN / "seedot_client.npz", encoded=encoded, logits=result.outputs[0])


def as_lines(content):
    """JSON with one line for each entry."""
    sections = []
    for title, entries in content.items():
        if isinstance(entries, dict):
            rows = ",\n".join(f"  {json.dumps(key)}: {json.dumps(value)}" for key, value in entries.items())
            sections.append(f' "{title}": {{\n{rows}\n }}')
        else:
            sections.append(f' "{title}": {json.dumps(entries)}')
    return "{\n" + ",\n".join(sections) + "\n}\n"


def record():
    if (HERE / "surface.json").exists() or not Path(mo.__file__).is_relative_to(ROOT):
        sys.exit("Run this in a checkout of the release, without surface.json, examples/ and written/.")
    shutil.copytree(ROOT / "examples", EXAMPLES, ignore=shutil.ignore_patterns("__pycache__", "make_*", "convert_*"))
    WRITTEN.mkdir()
    shutil.copy(ROOT / "extensions/configs/yolo_v2_tiny_voc.json", WRITTEN)
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        shutil.copytree(EXAMPLES / "demo", folder, dirs_exist_ok=True)
        commands = record_commands(Path(folder))
    record_client()
    names, members = names_and_members()
    content = {
        "names": names,
        "members": members,
        "ops": {name: surface.op_attributes(kind) for name, kind in surface.op_classes().items()},
        "flags": surface.flags(),
        "passes": surface.passes(),
        "configs": sorted(path.name for path in (ROOT / "extensions/configs").glob("*.json")),
        **commands,
    }
    (HERE / "surface.json").write_text(as_lines(content), encoding="utf-8")


if __name__ == "__main__":
    record()
