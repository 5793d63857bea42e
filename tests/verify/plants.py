"""Faults to plant, as the text of a plugin, and a way to verify with them."""

import json
from pathlib import Path

SIGMOID_TO_TANH = """
class Planted(MiddleReplacementPattern):
    pattern = p.op(ops.Sigmoid, p.any("x"))
    def rewrite(self, b, m):
        return b.apply(ops.Tanh(), m.x) if m.root.name.startswith("bad") else Skip("")
"""


def summary(mo, text, flags="", fault=None, status=0, weights=None):
    if fault:
        Path("fault.py").write_text(f"from mo.plugin import *\n{fault}")
    outcome = mo.on(text, f"--json_summary s.json {flags} {'--extensions fault.py' * bool(fault)}", **weights or {})
    assert outcome.status == status, outcome.out + outcome.err
    assert "Warning" not in outcome.err
    return json.loads(Path("s.json").read_text())


def blame(found):
    return found["cause"], found["culprit"], found["first_difference"]
