"""Files and names as people really have them give the same model as clean ones."""

import re
from pathlib import Path

import onnx
import pytest

from tests.command import noise, onnx_model
from tests.robustness.models import FILES, contents, copied
from tests.support import assert_close, names_of

COMMENTS = {".pbtxt": "# größe {\n", ".prototxt": "# größe {\n", ".json": "", ".xml": "<!-- größe -->\n"}
TEXTS = [(fixture, name) for fixture, names in FILES.items() for name in names if Path(name).suffix in COMMENTS]


def converted(mo, *flags):
    outcome = mo("-n m -o", "résultat final", *flags)
    return contents(outcome.files[0].parent)


@pytest.mark.parametrize(("fixture", "name"), TEXTS)
def test_text_with_a_bom_crlf_tabs_and_comments(mo, fixture, name):
    flags, path = copied(fixture), Path(name)
    want = converted(mo, *flags)
    first, _, rest = path.read_text(encoding="utf-8").partition("\n")
    text = f"{first}\n{COMMENTS[path.suffix]}{re.sub(r'(?m)^ +', chr(9), rest)}"
    path.write_text(text, encoding="utf-8-sig", newline="\r\n")
    assert converted(mo, *flags) == want


@pytest.mark.parametrize("fixture", FILES)
def test_a_folder_with_spaces_and_accents(mo, fixture, monkeypatch):
    (folder := Path("mes modèles (1)").resolve()).mkdir()
    monkeypatch.chdir(folder)
    flags = copied(fixture)
    want = converted(mo, *flags)
    monkeypatch.chdir("..")
    is_path = [any(folder.glob(f"{flag}*")) for flag in flags]
    assert converted(mo, *(f'"{folder / x}"' if path else x for x, path in zip(flags, is_path, strict=True))) == want


@pytest.mark.parametrize("suffix", [str.upper, lambda old: "", lambda old: ".onnx" if old != ".onnx" else ".pb"])
@pytest.mark.parametrize("fixture", [fixture for fixture in FILES if "meta" not in fixture and "saved" not in fixture])
def test_the_content_outranks_the_suffix(mo, fixture, suffix):
    flags, old = copied(fixture), Path(FILES[fixture][0])
    want = converted(mo, *flags)
    new = old.rename(old.with_suffix(suffix(old.suffix)))
    assert converted(mo, *(new if flag == old.name else flag for flag in flags)) == want


def renamed(mo, name, flags):
    model = onnx_model("(float[2] x) => (float[2] y) { a = Neg(x) y = Exp(a) }")
    first, second = model.graph.node
    model.graph.input[0].name = first.input[0] = f"in{name}"
    first.name = first.output[0] = second.input[0] = name
    model.graph.output[0].name = second.output[0] = f"out{name}"
    onnx.save(model, "m.onnx")
    return mo(f"-m m.onnx -o out {flags}")


@pytest.mark.parametrize("target", ["ir", "onnx"])
@pytest.mark.parametrize("name", ["<a&b>", '"it\'s"', "a,b", "a\\,b", "größe 層", "a\tb\nc", " a "])
def test_odd_names_survive(mo, name, target):
    outcome, x = renamed(mo, name, f"--target {target}"), noise(2)
    assert names_of(outcome.files[0]) == [[{f"in{name}"}], [{f"out{name}"}]]
    assert_close(outcome.run(x), [2.718281828**-x])


def test_a_control_character_survives_or_is_refused_and_never_reaches_the_terminal(mo):
    assert names_of(renamed(mo, "\x1b[2J", "--target onnx").files[0])[0] == [{"in\x1b[2J"}]
    refused = renamed(mo, "\x1b[2J", "")
    refused.assert_refused("cannot hold", "in\\x1b[2J")
    assert "\x1b" not in refused.err + renamed(mo, "\x1b[2J", "--summary").out
