"""Times an Object Detection API export: its conversion by mo and by ovc, and the written models beside the old tool's.

python -m benchmarks.detector FOLDER OLD.xml. The folder holds frozen_inference_graph.pb and pipeline.config, and
OLD.xml is what Model Optimizer 2024.6 wrote for them. `mo` and `ovc` are those beside this interpreter.
"""

import argparse
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import openvino as ov

_ROUNDS = 60


def convert(tool: str, *arguments) -> tuple[float, float]:
    """Seconds on the clock, and of the processor."""
    start, before = time.perf_counter(), resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([Path(sys.executable).with_name(tool), *arguments], check=True, stdout=subprocess.DEVNULL)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.perf_counter() - start, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def latencies(files: dict[str, Path], threads: int) -> dict[str, np.ndarray]:
    """Median milliseconds on the clock and of the processor, the models taking turns."""
    core, settings = ov.Core(), {"INFERENCE_PRECISION_HINT": "f32", "INFERENCE_NUM_THREADS": threads}
    requests = {name: core.compile_model(path, "CPU", settings).create_infer_request() for name, path in files.items()}
    times = {name: [] for name in files}
    rng = np.random.default_rng(0)
    for _ in range(_ROUNDS):
        # The time of a suppression depends on the scores, so each round has another image.
        image = rng.integers(0, 256, list(requests["old tool"].get_input_tensor(0).shape), np.uint8)
        for name, request in requests.items():
            start = time.perf_counter(), time.process_time()
            request.infer([image])
            times[name].append(np.subtract((time.perf_counter(), time.process_time()), start))
    return {name: 1000 * np.median(found[5:], axis=0) for name, found in times.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("old", type=Path)
    parser.add_argument("--threads", type=int, default=0, help="for inference; 0 leaves it to OpenVINO")
    parser.add_argument("--without_ovc", action="store_true")
    given = parser.parse_args()
    graph, config = given.folder / "frozen_inference_graph.pb", given.folder / "pipeline.config"
    shape = str(list(ov.Core().read_model(given.old).input(0).shape)).replace(" ", "")
    with tempfile.TemporaryDirectory() as name:
        files = {key: Path(name, f"{at}.xml") for at, key in enumerate(["mo, config", "mo, no config", "ovc"])}
        ours = ["mo", "-m", graph, "-o", name, "-n"]
        commands = {
            "mo, config": [*ours, "0", "--tensorflow_object_detection_api_pipeline_config", config],
            "mo, no config": [*ours, "1", "--input_shape", shape],
            "ovc": ["ovc", graph, "--input", shape, "--output_model", files["ovc"]],
        }
        if given.without_ovc:
            del commands["ovc"], files["ovc"]
        for key, command in commands.items():
            print("conversion  {:16}{:8.2f} s {:8.2f} s of CPU".format(key, *convert(*command)), flush=True)
        found = latencies({"old tool": given.old, **files}, given.threads)
    for key, (clock, processor) in found.items():
        ratios = found[key] / found["old tool"]
        print(f"latency     {key:16}{clock:8.1f} ms ({ratios[0]:.2f}x) {processor:8.1f} ms of CPU ({ratios[1]:.2f}x)")


if __name__ == "__main__":
    main()
