"""Counts the layers of IR files and times them on OpenVINO, in turns. Prints JSON."""

import argparse
import json
import time

import numpy as np
import openvino as ov

_UNCOUNTED = ("Constant", "Convert", "Parameter", "Result")

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("paths", nargs="+")
parser.add_argument("--shape", type=json.loads, help="of the one input; by default dynamic sizes are small")
given = parser.parse_args()
core, found, requests = ov.Core(), [], []
for path in given.paths:
    model = core.read_model(path)
    kinds = [op.get_type_name() for op in model.get_ops() if op.get_type_name() not in _UNCOUNTED]
    found.append({"layers": len(kinds), "transposes": kinds.count("Transpose")})
    shapes = [
        [size.get_length() if size.is_static else 32 if at else 1 for at, size in enumerate(x.partial_shape)]
        for x in model.inputs
    ]
    shapes = [given.shape] if given.shape else shapes
    feed = [np.ones(shape, x.element_type.to_dtype()) for shape, x in zip(shapes, model.inputs, strict=True)]
    requests.append(
        (core.compile_model(model, "CPU", {"INFERENCE_PRECISION_HINT": "f32"}).create_infer_request(), feed, [])
    )
for _ in range(60):
    for request, feed, times in requests:
        start = time.perf_counter()
        request.infer(feed)
        times.append(time.perf_counter() - start)
# Other work on the machine only ever adds time, and it comes in spells that would tip a median.
print(json.dumps([row | {"ms": 1000 * min(times)} for row, (_, _, times) in zip(found, requests, strict=True)]))
