"""Takes the fixtures' archives apart, and writes programs that the exporter would not. It needs no PyTorch."""

import io
import json
import zipfile
from pathlib import Path

FOLDER = Path(__file__).parents[2] / "fixtures/pytorch"
MODEL, WEIGHTS = "models/model.json", "data/weights/model_weights_config.json"


def members_of(fixture):
    """By their names without the root folder."""
    with zipfile.ZipFile(FOLDER / fixture / "model.pt2") as archive:
        return {name.partition("/")[2]: archive.read(name) for name in archive.namelist()}


def packed(members, compression=zipfile.ZIP_STORED):
    with zipfile.ZipFile(file := io.BytesIO(), "w", compression) as archive:
        for name, data in members.items():
            archive.writestr(f"archive/{name}", data)
    return file.getvalue()


def edited(fixture, member, edit):
    """The archive, after `edit` has changed one member's JSON in place."""
    members = members_of(fixture)
    edit(content := json.loads(members[member]))
    return packed(members | {member: json.dumps(content)})


def tensor(name):
    return {"as_tensor": {"name": name}}


def size(name):
    return {"as_sym_int": {"as_name": name}}


def flag(name):
    return {"as_sym_bool": {"as_name": name}}


def node(target, result, **arguments):
    """A plain integer stands for itself, and any other argument is as in the file."""
    inputs = [{"name": name, "arg": {"as_int": x} if isinstance(x, int) else x} for name, x in arguments.items()]
    return {"target": target, "inputs": inputs, "outputs": [result], "metadata": {}}


def program(nodes, outputs, **layouts):
    """The input is the first of `layouts`, which give each tensor's sizes and strides, or a type too."""

    def described(sizes, strides, dtype=7):
        numbers = {"sizes": [{"as_int": n} for n in sizes], "strides": [{"as_int": n} for n in strides]}
        return numbers | {"dtype": dtype, "layout": 7, "storage_offset": {"as_int": 0}, "device": {"type": "cpu"}}

    def scalars(kind):
        return {result[kind]["as_name"]: {} for item in nodes for result in item["outputs"] if kind in result}

    first = tensor(next(iter(layouts)))
    graph = {"inputs": [first], "outputs": outputs, "nodes": nodes}
    graph["tensor_values"] = {name: described(*layout) for name, layout in layouts.items()}
    graph |= {"sym_int_values": scalars("as_sym_int"), "sym_bool_values": scalars("as_sym_bool")}
    signature = {
        "input_specs": [{"user_input": {"arg": first}}],
        "output_specs": [{"user_output": {"arg": output}} for output in outputs],
    }
    module = {"graph": graph, "signature": signature, "module_call_graph": [{"signature": None}]}
    return edited("unary", MODEL, lambda model: model.update(graph_module=module))
