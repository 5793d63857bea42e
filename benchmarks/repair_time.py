"""Times --repair on ResNet-50 with one planted fault, beside a plain --verify: python -m benchmarks.repair_time MO."""

import json
import sys
import tempfile
from pathlib import Path
from statistics import median

from benchmarks import resnet
from benchmarks.run import measure

_FAULTS = {
    "a pass": """
class Planted(MiddleReplacementPattern):
    pattern = p.op(ops.Relu, p.any("x"))
    def rewrite(self, b, m):
        return b.apply(ops.Abs(), m.x) if m.root.name == "s2b0/Relu" else Skip("it is another node")
""",
    "a kernel": """
@emitter("ir", ops.Relu)
def relu(w, op, x):
    return Layer("Abs" if w.node.name == "s2b0/Relu" else "ReLU", 1, [x])
""",
}


def main(mo):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        model, plugin = resnet.as_onnx(folder), folder / "planted.py"

        def seconds(*flags):
            return median(measure([mo, "-m", model, "-o", folder / "out", *flags])[0] for _ in range(3))

        plain = seconds("--verify")
        print(f"--verify: {plain:.1f} s")
        for where, fault in _FAULTS.items():
            plugin.write_text(f"from mo.plugin import *\n{fault}")
            repair = seconds("--repair", "--extensions", plugin, "--json_summary", summary := folder / "summary.json")
            print(json.loads(summary.read_text())["repairs"])
            print(f"--repair of {where}: {repair:.1f} s, {repair / plain:.1f} times as long")


if __name__ == "__main__":
    main(sys.argv[1])
