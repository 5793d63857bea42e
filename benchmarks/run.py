"""Times whole conversions by mo and by ovc, in turns, and then the models that they wrote.

python -m benchmarks.run --mo PATH [NAME...]. The `ovc` beside this interpreter is the peer.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from pathlib import Path
from statistics import median

FOLDER = Path("build/bench")
RESULTS = FOLDER / "results.json"
_FLOOR = """import numpy, networkx, pathlib, shutil, sys
for path in pathlib.Path(sys.argv[1]).rglob("*.*"): shutil.copyfile(path, sys.argv[2])"""
_LIST = "from benchmarks.models import SPEED, GROWTH; print(*SPEED, *GROWTH)"
# Models with dynamic sizes are timed at those that they are used with.
_TIMED_SHAPES = {
    "pytorch_resnet50": [1, 3, 224, 224],
    "pytorch_vit_base": [1, 3, 224, 224],
    "paddle_ocr_detector": [1, 3, 640, 640],
    "paddle_ocr_recognizer": [1, 3, 48, 320],
    "paddle_ocr_classifier": [1, 3, 48, 192],
}
_WITH_PEER = ("tf_", "tflite_", "onnx_", "pytorch_", "paddle_")


def measure(command: list) -> tuple[float, float]:
    """Seconds and peak MiB. This process stays small, since a child's peak starts from its parent's."""
    start = time.perf_counter()
    _, status, usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL).pid, 0)
    if status:
        sys.exit(f"{command} failed")
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def compare(name: str, mo: str) -> dict:
    folder, out = FOLDER / name, FOLDER / "out"
    model = folder / (folder / "made").read_text()
    commands = {"mo": [mo, "-m", model, "-o", out, "-n", "mo"]}
    has_peer = name.startswith(_WITH_PEER) and "tf_chain" not in name
    if has_peer:
        commands["ovc"] = [Path(sys.executable).with_name("ovc"), model, "--output_model", out / "ovc.xml"]
    commands["floor"] = [Path(mo).with_name("python"), "-c", _FLOOR, folder, out / "copy"]
    runs = [{tool: measure(command) for tool, command in commands.items()}]
    # The first round only warms the caches, unless it is so long that they do not matter.
    if max(seconds for seconds, _ in runs[0].values()) < 20:
        repeats = min(21, max(3, int(25 / sum(seconds for seconds, _ in runs[0].values()))))
        runs = [{tool: measure(command) for tool, command in commands.items()} for _ in range(repeats)]
    found = {
        tool: {"seconds": median(r[tool][0] for r in runs), "mib": median(r[tool][1] for r in runs)}
        for tool in commands
    }
    found["mo"]["onnx_mib"] = measure([*commands["mo"], "--target", "onnx"])[1]
    if has_peer and "chain" not in name and "3gb" not in name:
        arguments = [out / "mo.xml", out / "ovc.xml", "--shape", json.dumps(_TIMED_SHAPES.get(name))]
        timed = subprocess.check_output([sys.executable, "-m", "benchmarks.inference", *arguments])
        for tool, figures in zip(("mo", "ovc"), json.loads(timed), strict=True):
            found[tool] |= figures
    for path in out.iterdir():
        path.unlink()
    return found


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--mo", required=True, help="the command of a plain install")
    given = parser.parse_args()
    names = given.names or subprocess.check_output([sys.executable, "-c", _LIST], text=True).split()
    subprocess.run([sys.executable, "-m", "benchmarks.models", FOLDER, *names], check=True)
    # Measuring some of the models anew keeps the others' results.
    results = json.loads(RESULTS.read_text()) if RESULTS.exists() else {}
    for name in names:
        results[name] = compare(name, given.mo)
        for tool, figures in results[name].items():
            print(f"{name:32}{tool:7}", *(f"{key} {value:.4g}" for key, value in figures.items()), flush=True)
        RESULTS.write_text(json.dumps(results, indent=1))
