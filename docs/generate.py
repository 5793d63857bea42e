"""Rewrites what stands between <!-- kind:name --> and <!-- end --> in the docs, from the code. Run by `make docs`."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from mo.cli.parser import described_flags
from mo.inspection.listings import pass_rows, purpose
from mo.options.legacy import OLD_FLAGS
from mo.registry import Registry

ROOT = Path(__file__).parents[1]


def table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    def cell(text: str) -> str:
        return text.replace("|", "\\|").replace("*", "\\*").replace("<", "&lt;")

    return "\n".join(f"| {' | '.join(map(cell, row))} |" for row in [headings, ["---"] * len(headings), *rows])


def ops(format: str) -> str:
    families: dict[str, list[str]] = {}
    for op, item in Registry().extractors(format).all().items():
        if not op.startswith("mo."):
            families.setdefault(item.function.__module__.rpartition(".")[2].replace("_", " "), []).append(op)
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


def source(path: str) -> str:
    return f"```python\n# {path}\n{(ROOT / path).read_text(encoding='utf-8')}```"


def regenerated() -> dict[Path, str]:
    makers = {maker.__name__: maker for maker in (ops, flags, old_flags, passes, source)}

    def fill(match: re.Match[str]) -> str:
        return f"{match[1]}{makers[match[2]](match[3])}\n<!-- end -->"

    marked = re.compile(r"(<!-- (\w+):(\S+) -->\n).*?<!-- end -->", re.DOTALL)
    return {page: marked.sub(fill, page.read_text(encoding="utf-8")) for page in sorted((ROOT / "docs").rglob("*.md"))}


if __name__ == "__main__":
    for page, text in regenerated().items():
        page.write_text(text, encoding="utf-8")
