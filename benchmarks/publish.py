"""Writes the last benchmark's results into docs/performance.md, and draws its chart."""

import json
import re
from pathlib import Path

import matplotlib.pyplot as plt

from benchmarks.models import GROWTH, SPEED
from benchmarks.run import RESULTS
from docs.generate import table

results = json.loads(RESULTS.read_text())


def conversion_row(name: str) -> list[str]:
    mo, ovc, floor = (results[name].get(tool) for tool in ("mo", "ovc", "floor"))
    peer = [f"{ovc['seconds']:.2f}", f"{ovc['seconds'] / mo['seconds']:.1f}x"] if ovc else ["cannot", ""]
    memory = [f"{mo['mib']:.0f}", f"{mo['onnx_mib']:.0f}", f"{ovc['mib']:.0f}" if ovc else ""]
    return [name, f"{mo['seconds']:.2f}", *peer, f"{floor['seconds']:.2f}", *memory]


def inference_row(name: str) -> list[str]:
    return [
        name,
        *(
            f"{results[name]['mo'][key]:.3g} / {results[name]['ovc'][key]:.3g}"
            for key in ("layers", "transposes", "ms")
        ),
    ]


def growth_row(name: str) -> list[str]:
    small, large = results[name]["mo"], results[f"{name}0"]["mo"]
    return [name.removesuffix("_1000"), f"{small['seconds']:.2f}", f"{large['seconds']:.2f}", f"{large['mib']:.0f}"]


def draw(names: list[str]) -> None:
    figure, panels = plt.subplots(1, 2, figsize=(10, 4), sharey=True, layout="constrained")
    for panel, key, title in zip(panels, ("seconds", "mib"), ("Seconds", "Peak MiB"), strict=True):
        for shift, tool, colour in ((-0.2, "mo", "#0b5cd5"), (0.2, "ovc", "#a6aeb9")):
            values = [results[name][tool][key] for name in names]
            bars = panel.barh([at + shift for at in range(len(names))], values, 0.4, color=colour, label=tool, log=True)
            panel.bar_label(bars, fmt="%.2f" if key == "seconds" else "%.0f", padding=2, fontsize=8)
        panel.set(title=f"{title} (log scale)", yticks=range(len(names)), yticklabels=names, xmargin=0.12)
        panel.autoscale()
    panels[0].invert_yaxis()
    panels[0].legend()
    figure.savefig("docs/performance.png", dpi=100)


tables = {
    "conversion": table(
        ["Model", "mo, s", "ovc, s", "Speed-up", "Floor, s", "mo, MiB", "To ONNX, MiB", "ovc, MiB"],
        map(conversion_row, SPEED),
    ),
    "inference": table(
        ["mo / ovc", "Layers", "Transposes", "Latency, ms"],
        map(inference_row, [name for name in SPEED if "ms" in results[name]["mo"]]),
    ),
    "growth": table(["Graph", "1,000, s", "10,000, s", "10,000, MiB"], map(growth_row, list(GROWTH)[::2])),
}
page = Path("docs/performance.md")
text = page.read_text(encoding="utf-8")
page.write_text(
    re.sub(r"(?s)(<!-- measured (\w+) -->\n).*?(?=<!-- end)", lambda m: f"{m[1]}{tables[m[2]]}\n", text), "utf-8"
)
draw([name for name in SPEED if "ovc" in results[name]])
