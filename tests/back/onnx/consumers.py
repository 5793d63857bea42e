"""The runtimes that read the written ONNX, set up as their users have them, and the rule for which of them apply."""

import cv2
import numpy as np
import onnx
import onnxruntime as ort

_QUANTIZING = {"QuantizeLinear", "DequantizeLinear"}
_REPEATING = {"RNN", "GRU", "LSTM", "Loop", "If"}


def run_optimized(model, feed, **config):
    """On ONNX Runtime with its default optimizations. `model` is an onnx.ModelProto, and `feed` a dict by name."""
    settings = ort.SessionOptions()
    settings.intra_op_num_threads, settings.log_severity_level = 1, 3
    for key, value in config.items():
        settings.add_session_config_entry(f"session.{key}", value)
    session = ort.InferenceSession(model.SerializeToString(), settings)
    return session.run(None, {name: np.array(value, order="C") for name, value in feed.items()})


def run_precise(model, feed, **config):
    """The same, with the integer kernels that do not saturate on x86 processors without VNNI."""
    return run_optimized(model, feed, x64quantprecision="1", **config)


def run_opencv(model, feed):
    cv2.setNumThreads(0)
    network = cv2.dnn.readNetFromONNX(np.frombuffer(model.SerializeToString(), np.uint8))
    for name, value in feed.items():
        network.setInput(np.array(value, order="C"), name)
    return list(network.forward([output.name for output in model.graph.output]))


def kinds(model):
    return [node.op_type for node in model.graph.node]


def has_signed_bytes(model):
    """Whether it is quantized with int8 weights or zero points, whose products may saturate."""
    return any(tensor.data_type == onnx.TensorProto.INT8 for tensor in model.graph.initializer)


def is_static_float_cnn(model):
    """It convolves, without quantization, recurrence or control flow, and no input size but the batch is open."""
    present = set(kinds(model))
    sizes = [size for item in model.graph.input for size in item.type.tensor_type.shape.dim[1:]]
    is_plain = not present & (_QUANTIZING | _REPEATING)
    return is_plain and bool(present & {"Conv", "ConvTranspose"}) and all(size.HasField("dim_value") for size in sizes)


def consumers_of(model):
    found = [run_precise if has_signed_bytes(model) else run_optimized]
    if is_static_float_cnn(model):
        found.append(run_opencv)
    return found
