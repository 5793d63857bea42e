"""Writes TFLite models op by op, with LiteRT's own schema, and compares conversions with its reference kernels."""

import contextlib
import importlib

import numpy as np

import mo
from tests.support import assert_close, run


def run_litert(flat, inputs, kernels="BUILTIN_REF"):
    litert = importlib.import_module("ai_edge_litert.interpreter")
    model = litert.Interpreter(model_content=flat, experimental_op_resolver_type=litert.OpResolverType[kernels])
    for detail, x in zip(model.get_input_details(), inputs, strict=True):
        if tuple(detail["shape"]) != x.shape:
            model.resize_tensor_input(detail["index"], x.shape)
    model.allocate_tensors()
    for detail, x in zip(model.get_input_details(), inputs, strict=True):
        model.set_tensor(detail["index"], x)
    model.invoke()
    return [model.get_tensor(detail["index"]) for detail in model.get_output_details()]


def agree(flat, inputs, tolerance=2e-5, *, steps=0, kernels="BUILTIN_REF", **options):
    """Checks both targets and returns the model for IR. With `steps`, the outputs may differ by that much instead."""
    want = run_litert(flat, inputs, kernels)
    for target in ("onnx", "ir"):
        model = mo.convert_model(flat, target=target, **options)
        got = run(model, inputs)
        assert [x.dtype for x in got] == [x.dtype for x in want], target
        if not steps:
            assert_close(got, want, tolerance)
        for position, (ours, theirs) in enumerate(zip(got, want, strict=True) if steps else ()):
            assert ours.shape == theirs.shape
            assert np.abs(ours.astype(float) - theirs).max() <= steps, f"output {position} for {target}"
    return model


class LiteModel:
    """Every result of every op is an output. Tensors are their indices; an array in place of one is a constant."""

    def __init__(self):
        self.schema = schema = importlib.import_module("ai_edge_litert.schema_py_generated")
        self.graph = schema.SubGraphT(tensors=[], inputs=[], outputs=[], operators=[])
        self.model = schema.ModelT(version=3, operatorCodes=[], subgraphs=[self.graph], buffers=[schema.BufferT()])
        self.feed = []
        self.rng = np.random.default_rng(0)

    def normal(self, *shape):
        return self.rng.normal(size=shape).astype(np.float32)

    def tensor(self, shape, dtype, data=None, *, scale=None, zero=0, axis=0, variable=False):
        schema = self.schema
        kind = getattr(schema.TensorType, (dtype if isinstance(dtype, str) else np.dtype(dtype).name).upper())
        tensor = schema.TensorT(shape=list(shape), type=kind, name=f"t{len(self.graph.tensors)}", isVariable=variable)
        if data is not None:
            tensor.buffer = len(self.model.buffers)
            self.model.buffers.append(schema.BufferT(data=np.frombuffer(data.tobytes(), np.uint8)))
        if scale is not None:
            scales = np.ravel(scale).tolist()
            tensor.quantization = schema.QuantizationParametersT(
                scale=scales, zeroPoint=[zero] * len(scales), quantizedDimension=axis
            )
        self.graph.tensors.append(tensor)
        return len(self.graph.tensors) - 1

    def constant(self, data, **quantization):
        data = np.int32(data) if isinstance(data, list) else data
        return self.tensor(data.shape, data.dtype, data, **quantization)

    def input(self, data, **quantization):
        self.feed.append(data)
        self.graph.inputs.append(self.tensor(data.shape, data.dtype, **quantization))
        return self.graph.inputs[-1]

    def state(self, *shape):
        return self.tensor(shape, np.float32, variable=True)

    def op(self, name, inputs, table=None, *, results=(np.float32,), custom=None, version=1, **options):
        """A result is an element type, or a tensor. LiteRT infers the shapes."""
        schema = self.schema
        code = getattr(schema.BuiltinOperator, "CUSTOM" if custom else name)
        self.model.operatorCodes.append(schema.OperatorCodeT(min(code, 127), name if custom else None, version, code))
        reads = [-1 if x is None else x if type(x) is int else self.constant(x) for x in inputs]
        gives = [x if type(x) is int else self.tensor([], x) for x in results]
        operator = schema.OperatorT(len(self.model.operatorCodes) - 1, reads, gives, customOptions=custom)
        if table and hasattr(schema.BuiltinOptions2, f"{table}Options"):
            operator.builtinOptions2Type = getattr(schema.BuiltinOptions2, f"{table}Options")
            operator.builtinOptions2 = getattr(schema, f"{table}OptionsT")(**options)
        elif table:
            operator.builtinOptionsType = getattr(schema.BuiltinOptions, f"{table}Options")
            operator.builtinOptions = getattr(schema, f"{table}OptionsT")(**options)
        self.graph.operators.append(operator)
        self.graph.outputs += gives

    @contextlib.contextmanager
    def subgraph(self):
        """Tensors and ops go to a new subgraph meanwhile, whose number this gives."""
        outer, self.graph = self.graph, self.schema.SubGraphT(tensors=[], inputs=[], outputs=[], operators=[])
        self.model.subgraphs.append(self.graph)
        yield len(self.model.subgraphs) - 1
        self.graph = outer

    def flat(self):
        builder = importlib.import_module("flatbuffers").Builder()
        builder.Finish(self.model.Pack(builder), b"TFL3")
        return bytes(builder.Output())

    def agree(self, *arguments, **options):
        return agree(self.flat(), self.feed, *arguments, **options)
