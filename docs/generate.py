"""Rewrites what stands between <!-- kind:name --> and <!-- end --> in the docs, from the code. Run by `make docs`."""

import inspect
import operator
import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import mo.plugin
import mo.testing
from mo.cli.parser import described_flags
from mo.inspection.listings import pass_rows, purpose
from mo.options.legacy import OLD_FLAGS
from mo.registry import Registry

ROOT = Path(__file__).parents[1]


def table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    def cell(text: str) -> str:
        parts = text.replace("|", "\\|").split("`")
        parts[::2] = [prose.replace("*", "\\*").replace("<", "&lt;") for prose in parts[::2]]
        return "`".join(parts)

    return "\n".join(f"| {' | '.join(map(cell, row))} |" for row in [headings, ["---"] * len(headings), *rows])


def ops(format: str) -> str:
    families: dict[str, list[str]] = {}
    for op, item in Registry().extractors(format).all().items():
        if not op.startswith(("mo.", f"{format}.")):
            families.setdefault(Path(item.origin.file).stem.replace("_", " "), []).append(op)
    rows = [(family, ", ".join(f"`{op}`" for op in sorted(set(names)))) for family, names in families.items() if names]
    return table(["Family", "Ops"], sorted(rows))


def flags(_: str) -> str:
    groups: dict[str, list[tuple[str, str]]] = {}
    for group, name, flag, help in described_flags(Registry()):
        spellings = [f"--{name} {flag.metavar}".strip(), *flag.aliases]
        groups.setdefault(group, []).append((", ".join(f"`{word}`" for word in spellings), help))
    return "\n\n".join(f"### {group}\n\n{table(['Flag', 'Meaning'], rows)}" for group, rows in groups.items())


def old_flags(kind: str) -> str:
    names: dict[str, list[str]] = {}
    for name, flag in OLD_FLAGS.items():
        if flag.refused == (kind == "refused"):
            names.setdefault(flag.note, []).append(f"`--{name}`")
    return table(["Flag", "Why"], ((", ".join(found), note) for note, found in names.items()))


def passes(_: str) -> str:
    stages: dict[tuple[str, str, str], list[str]] = {}
    registry = Registry()
    for stage, item, limits in pass_rows(registry, registry.schedule()):
        stages.setdefault((item.id, ", ".join(limits), purpose(item)), []).append(stage)
    rows = [(f"`{id}`", ", ".join(found), limits, text) for (id, limits, text), found in stages.items()]
    return table(["Pass", "Stages", "Only for", "What it does"], rows)


def _summary(item: object) -> str:
    """The first paragraph of its own docstring."""
    return " ".join((vars(item).get("__doc__") or item.__doc__ or "").split("\n\n")[0].split())


def _call(name: str, function: Callable[..., object]) -> str:
    parameters = inspect.signature(function).parameters.values()
    bare = [item.replace(annotation=item.empty) for item in parameters if item.name != "self"]
    return f"`{name}{inspect.Signature(bare)}`"


def names(path: str) -> str:
    """The classes, functions and modules of a public module. Type aliases have no text of their own."""
    module, rows = operator.attrgetter(path.removeprefix("mo."))(mo), []
    own = [name for name, item in vars(module).items() if getattr(item, "__module__", None) == module.__name__]
    for name in getattr(module, "__all__", own):
        if inspect.isfunction(item := getattr(module, name)):
            rows.append((_call(name, item), _summary(item)))
        elif inspect.isclass(item) or inspect.ismodule(item):
            rows.append((f"`{name}`", _summary(item)))
    return table(["Name", "Meaning"], rows)


def methods(name: str) -> str:
    found = inspect.getmembers(getattr(mo.plugin, name), inspect.isfunction)
    return table(["Method", "Meaning"], [(_call(name, x), _summary(x)) for name, x in found if name[0] != "_"])


def core_ops(_: str) -> str:
    families: dict[str, list[tuple[str, str, str]]] = {}
    for name, kind in inspect.getmembers(mo.plugin.ops, inspect.isclass):
        if issubclass(kind, mo.plugin.Op) and kind is not mo.plugin.Op:
            family = kind.__module__.removeprefix("mo.ops.").replace("mo.graph.op", "graph").replace("_", " ")
            attributes = ", ".join(f"`{item}`" for item in kind._defaults)
            families.setdefault(family, []).append((f"`{name}`", attributes, _summary(kind)))
    tables = {family: table(["Op", "Attributes", "Meaning"], rows) for family, rows in sorted(families.items())}
    return "\n\n".join(f"### {family.capitalize()}\n\n{text}" for family, text in tables.items())


def source(path: str) -> str:
    return f"```python\n# {path}\n{(ROOT / path).read_text(encoding='utf-8')}```"


def regenerated() -> dict[Path, str]:
    makers = {maker.__name__: maker for maker in (ops, flags, old_flags, passes, names, methods, core_ops, source)}

    def fill(match: re.Match[str]) -> str:
        return f"{match[1]}{makers[match[2]](match[3])}\n<!-- end -->"

    marked = re.compile(r"(<!-- (\w+):(\S+) -->\n).*?<!-- end -->", re.DOTALL)
    return {page: marked.sub(fill, page.read_text(encoding="utf-8")) for page in sorted((ROOT / "docs").rglob("*.md"))}


if __name__ == "__main__":
    for page, text in regenerated().items():
        page.write_text(text, encoding="utf-8")
