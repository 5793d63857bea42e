"""Runs models on real runtimes, for tests to compare with."""

import collections
import functools
import json
import os
from pathlib import Path

import numpy as np
import onnx
import onnxruntime as ort
import openvino as ov

from mo.back.destinations import InMemory
from mo.graph.samples import relative_error
from mo.options.flags import Options
from mo.pipeline import optimize
from mo.registry import Registry
from mo.rewrite.context import Context

FIXTURES = Path(__file__).parent / "fixtures"
# Full precision, and no integer kernels, which saturate on processors without VNNI.
_EXACT = {"INFERENCE_PRECISION_HINT": "f32", "DYNAMIC_QUANTIZATION_GROUP_SIZE": "0", "LP_TRANSFORMS_MODE": "NO"}
_EXACT |= {"KV_CACHE_PRECISION": "f32"}
# The models are tiny, and the tests run side by side. Pinned, every process would take the same core.
_EXACT |= {"INFERENCE_NUM_THREADS": 1, "ENABLE_CPU_PINNING": False}
# OpenVINO's own kernels have a limit of their own, and crash or miscompute where the two disagree.
if isa := os.environ.get("ONEDNN_MAX_CPU_ISA"):
    os.environ["OV_CPU_MAX_ISA"] = isa
_core = ov.Core()


def load_runtime():
    """Loads OpenVINO's CPU device, which starts no thread yet."""
    _core.get_versions("CPU")


def compiled(model, *, integer_kernels=False):
    """`model` is a path or an ov.Model. Gives a function from a list of inputs, or a dict by name, to a list."""
    runner = _core.compile_model(model, "CPU", _EXACT | {"LP_TRANSFORMS_MODE": "YES" if integer_kernels else "NO"})

    def run(inputs):
        feed = inputs if isinstance(inputs, dict) else dict(enumerate(inputs))
        results = runner({key: np.array(value, order="C") for key, value in feed.items()})
        return [results[output] for output in runner.outputs]

    return run


def run_openvino(model, inputs):
    return compiled(model)(inputs)


def run_onnxruntime(model, inputs, *, optimized=False):
    """`model` is a path or bytes, which must also pass ONNX's checker. `inputs` is as for `compiled`."""
    model = model if isinstance(model, bytes) else str(model)
    onnx.checker.check_model(model, full_check=True)
    settings = ort.SessionOptions()
    if not optimized:
        settings.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
    settings.intra_op_num_threads, settings.log_severity_level = 1, 3
    session = ort.InferenceSession(model, settings)
    feed = (
        inputs if isinstance(inputs, dict) else dict(zip((x.name for x in session.get_inputs()), inputs, strict=True))
    )
    return session.run(None, {name: np.array(value, order="C") for name, value in feed.items()})


def run(model, inputs):
    """Run what `mo.convert_model` returned, on its target's runtime."""
    if model.target == "onnx":
        return run_onnxruntime(model.to_onnx().SerializeToString(), inputs)
    return run_openvino(model.to_openvino(), inputs)


@functools.cache
def _plugins(target):
    registry = Registry()
    own = registry.targets[target]
    return registry.schedule("onnx", target), registry.emitters(target), own.origin.resolve(own.write)


def written(graph, target="ir", observers=(), **options):
    """The files, by name, of a core graph after all the passes. The graph is changed in place."""
    context = Context(Options(target=target, **options), observers=list(observers))
    schedule, emitters, write = _plugins(target)
    graph.remove_dead()
    optimize(graph, schedule, context)
    emitters.check(graph)
    destination = InMemory("model")
    write(graph, destination, emitters, context)
    return {name: file.getvalue() for name, file in destination.files.items()}


def run_graph(graph, inputs, **options):
    """Optimize a core graph in place, write it and run it: on OpenVINO, or with target="onnx" on ONNX Runtime."""
    return run_files(written(graph, **options), inputs)


def run_files(files, inputs):
    return run_each(files, [inputs])[0]


def run_each(files, feeds, *, integer_kernels=False):
    """An IR is compiled once, so that what one run leaves behind meets the next."""
    if "model.onnx" in files:
        return [run_onnxruntime(files["model.onnx"], inputs) for inputs in feeds]
    model = _core.read_model(files["model.xml"], files["model.bin"])
    return list(map(compiled(model, integer_kernels=integer_kernels), feeds))


def run_reshaped(files, inputs):
    """Gives an IR the shapes of `inputs`, and runs it."""
    model = _core.read_model(files["model.xml"], files["model.bin"])
    model.reshape({at: ov.PartialShape(list(array.shape)) for at, array in enumerate(inputs)})
    return run_openvino(model, inputs)


def names_of(path):
    """A set of names for each input, and one for each output, of a written model."""
    if path.suffix == ".onnx":
        graph = onnx.load(path).graph
        return [[{item.name} for item in side] for side in (graph.input, graph.output)]
    model = _core.read_model(path)
    return [[item.get_names() for item in side] for side in (model.inputs, model.outputs)]


def layer_types(model):
    """The IR layers of what `mo.convert_model` returned, without inputs, outputs and constants."""
    kinds = [op.get_type_name() for op in model.to_openvino().get_ordered_ops()]
    return [kind for kind in kinds if kind not in ("Parameter", "Result", "Constant")]


def assert_close(got, want, tolerance=1e-5):
    """Compares two lists of arrays by max|got - want| / max|want|."""
    assert len(got) == len(want)
    for position, (ours, theirs) in enumerate(zip(got, want, strict=True)):
        ours, theirs = np.asarray(ours), np.asarray(theirs)
        assert ours.shape == theirs.shape, f"output {position}"
        assert relative_error(ours, theirs) <= tolerance, f"output {position}:\n{ours}\n\nis not\n\n{theirs}"


def load_case(folder):
    """A fixture folder's case.json, and the inputs and the real framework's outputs from its io.npz."""
    case = json.loads((folder / "case.json").read_text(encoding="utf-8"))
    with np.load(folder / "io.npz") as arrays:
        inputs = [arrays[f"in_{position}"] for position in range(len(case["inputs"]))]
        return case, inputs, [arrays[f"out_{position}"] for position in range(len(case["outputs"]))]


def run_calls(model, feeds):
    """Calls a stateful IR once for each dict of inputs. `model` is a path or an ov.Model."""
    request = _core.compile_model(model, "CPU", _EXACT).create_infer_request()
    return [list(request.infer(feed).to_tuple()) for feed in feeds]


def runtime_kinds(model):
    """How many nodes of each kind OpenVINO runs an ov.Model with."""
    nodes = _core.compile_model(model, "CPU", _EXACT).get_runtime_model().get_ops()
    return collections.Counter(node.get_rt_info()["layerType"].astype(str) for node in nodes)
