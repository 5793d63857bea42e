"""Small models in ONNX's text syntax."""

import numpy as np
import onnx

import mo
from tests.support import assert_close, run, run_onnxruntime


def parsed(graph, opset=17, functions="", **weights):
    """`graph` is a signature and a body. Further keywords become initializers."""
    imports = f'"" : {opset}' + ', "local" : 1' * bool(functions)
    if "com.microsoft." in graph:
        imports += ', "com.microsoft" : 1'
    model = onnx.parser.parse_model(f"<ir_version: 10, opset_import: [{imports}]> model {graph} {functions}")
    model.graph.initializer.extend(onnx.numpy_helper.from_array(np.asarray(x), name) for name, x in weights.items())
    return model


def normal(*shape):
    return np.random.default_rng(shape).normal(size=shape).astype(np.float32)


def check(model, *feeds, tolerance=1e-5):
    """Both targets give what ONNX Runtime gives for the source. Without feeds, the inputs are random."""
    shapes = [[dim.dim_value for dim in item.type.tensor_type.shape.dim] for item in model.graph.input]
    converted = [mo.convert_model(model, target=target, compress_to_fp16=False) for target in ("ir", "onnx")]
    for feed in feeds or [[normal(*shape) for shape in shapes]]:
        want = run_onnxruntime(model.SerializeToString(), feed)
        for result in converted:
            assert_close(run(result, feed), want, tolerance)
    return converted[0]


def one_node(op, *inputs, fixed=(), outputs=1, ranks=(), types=(), opset=17, **attributes):
    """A model and its feed. The inputs at the positions `fixed` are weights; the others have an open first axis.

    The outputs have the rank and the type of the first input, unless `ranks` and `types` list theirs.
    """
    helper, (domain, _, kind) = onnx.helper, op.rpartition(".")
    names = ["" if x is None else f"x{at}" for at, x in enumerate(inputs)]
    given = {at: x for at, x in enumerate(inputs) if x is not None}
    fed = {at: x for at, x in given.items() if at not in fixed}

    def info(name, dtype, shape):
        return helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(np.dtype(dtype)), shape)

    ranks, types = ranks or [inputs[0].ndim] * outputs, types or [inputs[0].dtype] * outputs
    results = [info(f"y{at}", types[at], [None] * ranks[at]) for at in range(outputs)]
    graph = helper.make_graph(
        [helper.make_node(kind, names, [item.name for item in results], domain=domain, **attributes)],
        "model",
        [info(names[at], x.dtype, [None, *x.shape[1:]] if x.ndim > 1 else x.shape) for at, x in fed.items()],
        results,
        [onnx.numpy_helper.from_array(np.asarray(x), names[at]) for at, x in given.items() if at in fixed],
    )
    imports = [helper.make_opsetid("", opset), helper.make_opsetid("com.microsoft", 1)]
    return helper.make_model(graph, opset_imports=imports, ir_version=10), list(fed.values())
