"""ONNX's own operator tests, which the installed `onnx` package generates."""

import os
import pickle
import warnings
from typing import NamedTuple

import numpy as np
import onnx


class Case(NamedTuple):
    name: str
    model: bytes
    opset: int
    inputs: list
    outputs: list
    rtol: float

    def with_constant_operands(self):
        """The case with every input but the first stored in the model, as axes, sizes and weights usually are."""
        model = onnx.load_from_string(self.model)
        for info, value in zip(model.graph.input[1:], self.inputs[1:], strict=True):
            model.graph.initializer.append(onnx.numpy_helper.from_array(np.asarray(value), info.name))
        del model.graph.input[1:]
        return self._replace(model=model.SerializeToString(), inputs=self.inputs[:1])


def cases_by_op(cache):
    """Generating them takes seconds, which every worker and every run would pay. `cache` is pytest's, or None."""
    if cache is None:
        return _generate()
    path = cache.mkdir("onnx-standard") / f"onnx-{onnx.__version__}-numpy-{np.__version__}.pickle"
    if not path.exists():
        draft = path.with_suffix(f".{os.getpid()}")
        draft.write_bytes(pickle.dumps(_generate()))
        draft.replace(path)
    return pickle.loads(path.read_bytes())


def _generate():
    from onnx.backend.test.case.node import collect_testcases

    with warnings.catch_warnings():
        # The generators overflow and divide by zero on purpose.
        warnings.simplefilter("ignore")
        tests = collect_testcases()
    found, op = {}, None
    for test in tests:
        # A case with the op's function body in its place follows the case of the op itself.
        if "_expanded" not in test.name:
            op = test.model.graph.node[-1].op_type
        opset = max((item.version for item in test.model.opset_import if not item.domain), default=0)
        inputs, outputs = ([_unpacked(value) for value in side] for side in test.data_sets[0])
        case = Case(test.name.removeprefix("test_"), test.model.SerializeToString(), opset, inputs, outputs, test.rtol)
        found.setdefault(op, []).append(case)
    return found


def _unpacked(value):
    return onnx.numpy_helper.to_array(value) if isinstance(value, onnx.TensorProto) else value
