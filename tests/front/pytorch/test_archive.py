"""Archives that are damaged, or that only PyTorch could load."""

import io
import zipfile
from pathlib import Path

import pytest

from mo import convert_model
from tests.front.pytorch.programs import FOLDER, MODEL, WEIGHTS, edited, members_of, packed
from tests.support import assert_close, load_case, run

SMALL = members_of("small")


def without(name):
    return {key: data for key, data in SMALL.items() if key != name}


def with_bias(**changes):
    """`head.bias` has three values."""
    return edited("small", WEIGHTS, lambda content: content["config"]["head.bias"].update(changes))


def with_bias_layout(**changes):
    return edited("small", WEIGHTS, lambda content: content["config"]["head.bias"]["tensor_meta"].update(changes))


def with_graph(edit):
    return edited("small", MODEL, lambda model: edit(model["graph_module"]["graph"]))


FOR_PYTORCH_ALONE = {
    "'head.bias' as a pickle": with_bias(use_pickle=True),
    "weights in a pickle": packed(SMALL | {"data/weights/model.pt": b""}),
    "PyTorch 2.7 and before": packed({"serialized_exported_program.json": b"{}", "version": b"8.2"}),
    "AOTInductor": packed({"data/aotinductor/model/model.so": b"", "archive_format": b"pt2"}),
    "several programs": packed(SMALL | {"models/other.json": SMALL[MODEL]}),
    "little-endian": packed(SMALL | {"byteorder": b"big"}),
    "checkpoint or TorchScript": packed({"data.pkl": b"", "version": b"3"}),
}
DAMAGED = [
    ("no models/model.json", packed(without(MODEL))),
    ("lacks data/weights/weight_3", packed(without("data/weights/weight_3"))),
    ("is not JSON", packed(SMALL | {MODEL: b"[" * 100_000})),
    ("checksum of data/weights/weight_3", packed(SMALL).replace(SMALL["data/weights/weight_3"], bytes(12))),
    ("no values for 'stem.0.weight'", packed(SMALL | {WEIGHTS: b'{"config": {}}'})),
    ("lacks data/weights/../case.json", with_bias(path_name="../case.json")),
    ("outside its storage", with_bias_layout(storage_offset={"as_int": 1})),
    ("outside its storage", with_bias_layout(strides=[{"as_int": -1}])),
    ("outside its storage", with_bias_layout(sizes=[{"as_int": 4}])),
    ("does not describe a program", with_graph(lambda graph: graph.update(nodes=7))),
    ("no earlier node gives it", with_graph(lambda graph: graph["nodes"].reverse())),
    ("version 9 of the schema", edited("small", MODEL, lambda model: model["schema_version"].update(major=9))),
]


@pytest.mark.parametrize("words", FOR_PYTORCH_ALONE)
def test_what_only_pytorch_loads_is_refused_with_the_way_to_export(mo, words):
    Path("m.pt2").write_bytes(FOR_PYTORCH_ALONE[words])
    mo("-m m.pt2").assert_refused("m.pt2", words, "torch.export.save(")


@pytest.mark.parametrize(("words", "archive"), DAMAGED, ids=[words for words, _ in DAMAGED])
def test_damage_is_named(mo, words, archive):
    Path("m.pt2").write_bytes(archive)
    mo("-m m.pt2").assert_refused("m.pt2", words)


def test_an_archive_that_was_packed_again_is_read():
    _, inputs, outputs = load_case(FOLDER / "small")
    assert_close(run(convert_model(packed(SMALL, zipfile.ZIP_DEFLATED)), inputs), outputs)


def test_guards_sizes_and_sample_inputs_are_never_evaluated():
    def spoil(model):
        model["guards_code"] = ["1 / 0"]
        model["graph_module"]["graph"]["tensor_values"]["inputs_0"]["sizes"][0]["as_expr"]["expr_str"] = "1 / 0"

    with zipfile.ZipFile(file := io.BytesIO(edited("small", MODEL, spoil)), "a") as archive:
        archive.writestr("archive/data/sample_inputs/model.pt", b"not a pickle")
    _, inputs, outputs = load_case(FOLDER / "small")
    assert_close(run(convert_model(file.getvalue()), inputs), outputs)
