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
