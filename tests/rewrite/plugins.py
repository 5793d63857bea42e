"""Small plugins that tests write to the working folder."""

import textwrap
from pathlib import Path

from tests.command import noise

NEGATION = "(float[2,4] x) => (float[2,4] y) { [negate] y = Neg(x) }"
X = noise(2, 4)
AS_PRODUCT = """
class AsProduct({base}):
    pattern = p.op(ops.Negative, p.any("x"))
    {more}
    def rewrite(self, b, m):
        return {result}
"""


def plugin(text, path="plugin.py"):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(f"from mo.plugin import *\n{textwrap.dedent(text)}")
    return f"--extensions '{Path(path).parts[0]}'"


def rule(result="m.x * -1", more="", base="MiddleReplacementPattern", path="plugin.py"):
    return plugin(AS_PRODUCT.format(result=result, more=more, base=base), path)


def install(package, monkeypatch):
    """Gives the folder site/<package> an entry point, as pip would."""
    record = Path(f"site/{package}-1.0.dist-info")
    record.mkdir()
    (record / "METADATA").write_text(f"Name: {package}\nVersion: 1.0\n")
    (record / "entry_points.txt").write_text(f"[mo.extensions]\nmine = {package}\n")
    monkeypatch.syspath_prepend(Path("site").resolve())
