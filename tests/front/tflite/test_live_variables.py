"""Resource variables, over several calls of LiteRT."""

import numpy as np
import onnxruntime as ort
import pytest

import mo
from tests.command import noise
from tests.support import assert_close, layer_types, run_calls

pytestmark = pytest.mark.frameworks

XS = [noise(1, 3, seed=seed) for seed in range(3)]


def converted(body):
    tf = pytest.importorskip("tensorflow")
    module = tf.Module()
    module.past, module.other = tf.Variable(noise(2, 3, seed=9)), tf.Variable(np.ones(3, np.float32))
    function = tf.function(lambda x: body(tf, module, x), autograph=False, input_signature=[tf.TensorSpec([1, 3])])
    return tf.lite.TFLiteConverter.from_concrete_functions([function.get_concrete_function()], module).convert()


def litert_calls(flat):
    model = pytest.importorskip("ai_edge_litert.interpreter").Interpreter(model_content=flat)
    model.allocate_tensors()
    for x in XS:
        model.set_tensor(model.get_input_details()[0]["index"], x)
        model.invoke()
        yield model.get_tensor(model.get_output_details()[0]["index"])


def streaming(tf, module, x):
    window = tf.concat([module.past, x], 0)
    module.past.assign(window[1:])
    return tf.reduce_sum(window, 0) * module.other + module.past[0]


def test_a_streaming_model_keeps_its_past(lite):
    flat = converted(streaming)
    want, model = list(litert_calls(flat)), mo.convert_model(flat)
    assert layer_types(model).count("ReadValue") == 1
    assert_close([y for (y,) in run_calls(model.to_openvino(), [{0: x} for x in XS])], want)
    model, state = mo.convert_model(flat, target="onnx"), {}
    session = ort.InferenceSession(model.to_onnx().SerializeToString())
    for x, expected in zip(XS, want, strict=True):
        y, state[model.inputs[1].name] = session.run(None, {model.inputs[0].name: x} | state)
        assert_close([y], [expected])


def test_an_assignment_in_a_loop_is_refused(lite):
    def looping(tf, module, x):
        def step(i):
            module.other.assign_add(x[0])
            return (i + 1,)

        tf.while_loop(lambda i: i < tf.cast(x[0, 0], tf.int32), step, (0,))
        return module.other + x

    with pytest.raises(mo.MoError, match="a loop assigns to a variable"):
        mo.convert_model(converted(looping))
