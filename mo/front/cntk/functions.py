"""The functions and variables of a model's dictionary. Those of every Block are in the same flat lists."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from mo.errors import ModelError
from mo.front.cntk.dictionary import Axis, read_dictionary
from mo.graph.files import MappedFile
from mo.graph.tensors import Tensor
from mo.graph.types import Ints

# By their numbers in the file.
_OPS = """
    Negate Sigmoid Tanh ReLU Exp Log Sqrt Floor Abs Reciprocal Softmax Hardmax TransposeAxes Where Slice Dropout Reshape
    Pooling SumAll Plus Minus ElementTimes Equal NotEqual Less LessEqual Greater GreaterEqual PackedIndex GatherPacked
    ScatterPacked Times TransposeTimes Convolution SquaredError CrossEntropyWithSoftmax ClassificationError PastValue
    FutureValue ReduceElements BatchNormalization Clip Select Splice Combine RandomSample RandomSampleInclusionFrequency
    ROIPooling Logistic OptimizedRNNStack ReconcileDynamicAxis LogSoftmax LogPlus CosDistance Sin Cos Pass Block
    Unpooling LambdaRank NDCG EditDistanceError NoOp LabelsToGraph StopGradient ELU ForwardBackward
    CosDistanceWithNegativeSamples OneHot Pow ToSequence ToSequenceLike UnpackSequence Assign Gather StableSigmoid
    RandomDistribution Sinh Cosh UnpackBatch ToBatch Asin Acos Pad Crop Atanh Asinh TopK Squeeze ConstantOp
    LatticeSequenceWithSoftmax Cast EyeLikeOp CustomProxyOp StraightThrough Tan Atan ConvolutionSequenceShape
""".split()
_TWO_OUTPUTS = ("TopK", "UnpackSequence")
_MAX_OUTPUTS = 1 << 12
_UNKNOWN_RANK = (-2,)


class Variable(NamedTuple):
    """An input, a weight or a placeholder. A function's output is listed too if it closes a cycle."""

    name: str
    # Of one sample. A negative size is free, and None is an unknown rank.
    shape: Ints | None
    dynamic_axes: tuple[Axis, ...]
    value: Tensor | None


class Function(NamedTuple):
    uid: str
    name: str
    op: str
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    attributes: dict[str, Any]
    # Of a Block: what it calls itself, the placeholder for each input, and the inner tensor for each output.
    title: str = ""
    arguments: tuple[str, ...] = ()
    results: tuple[str, ...] = ()


class Network(NamedTuple):
    variables: dict[str, Variable]
    functions: list[Function]
    producers: dict[str, Function]
    outputs: tuple[str, ...]

    @property
    def inputs(self) -> list[str]:
        """The input variables, and the placeholders that were never bound."""
        bound = {tensor for function in self.functions for tensor in function.arguments + function.outputs}
        return [uid for uid, item in self.variables.items() if item.value is None and uid not in bound]


def read_network(file: MappedFile) -> Network:
    document = read_dictionary(file)
    try:
        variables = {_field(item, "uid", str): _variable(item) for item in _list(document, "inputs", dict)}
        entries = {_field(item, "uid", str): item for item in _list(document, "primitive_functions", dict)}
        outputs = _Outputs(entries)
        functions = [_function(uid, entry, outputs) for uid, entry in entries.items() if _op(entry) != "Combine"]
        producers = {tensor: function for function in functions for tensor in function.outputs}
        return Network(variables, functions, producers, outputs.of(_field(document, "root", str)))
    except ModelError as error:
        hint = "" if "root" in document else " A trainer's .ckp file has no graph; convert the file beside it."
        raise ModelError(f"'{file.name}' is not a CNTK model: {error}.{hint}") from None


def _field(owner: Mapping[str, Any], name: str, kind: type, default: Any = None) -> Any:
    if not isinstance(value := owner.get(name, default), kind):
        raise ModelError(f"'{name}' is missing, or is not a {kind.__name__}")
    return value


def _list(owner: Mapping[str, Any], name: str, kind: type) -> tuple[Any, ...]:
    items = tuple(_field(owner, name, list))
    if not all(isinstance(item, kind) for item in items):
        raise ModelError(f"an entry of '{name}' is not a {kind.__name__}")
    return items


def _variable(entry: Mapping[str, Any]) -> Variable:
    shape, value = _field(entry, "shape", tuple), _field(entry, "value", Tensor) if "value" in entry else None
    if isinstance(shape, Axis):
        raise ModelError("a shape is an axis")
    axes = _list(entry, "dynamic_axis", Axis)
    return Variable(_field(entry, "name", str, ""), None if shape == _UNKNOWN_RANK else shape, axes, value)


def _op(entry: Mapping[str, Any]) -> str:
    if entry.get("type") == "UserDefinedFunction":
        return "UserFunction"
    number = _field(entry, "op", int)
    return _OPS[number] if 0 <= number < len(_OPS) else f"Op{number}"


def _root(block: Mapping[str, Any]) -> str:
    return str(_field(_field(block, "block_function_composite", dict), "root", str))


class _Outputs:
    """The file does not list a function's outputs. A Block has as many as its root, and a Combine has its inputs."""

    def __init__(self, entries: Mapping[str, Mapping[str, Any]]) -> None:
        self._entries = entries
        self._counts: dict[str, int] = {}

    def of(self, uid: str) -> tuple[str, ...]:
        if _op(self._entry(uid)) == "Combine":
            return _list(self._entry(uid), "inputs", str)
        return tuple(f"{uid}_Output_{at}" for at in range(self._count(uid)))

    def _entry(self, uid: str) -> Mapping[str, Any]:
        if uid not in self._entries:
            raise ModelError(f"the function '{uid}' is missing")
        return self._entries[uid]

    def _count(self, uid: str) -> int:
        blocks: dict[str, None] = {}
        while uid not in self._counts and _op(self._entry(uid)) == "Block":
            if uid in blocks:
                raise ModelError(f"the Block '{uid}' holds itself")
            blocks[uid], uid = None, _root(self._entry(uid))
        op = _op(entry := self._entry(uid))
        own = len(_list(entry, "inputs", str)) if op == "Combine" else 1 + (op in _TWO_OUTPUTS)
        if (count := self._counts.get(uid, own)) > _MAX_OUTPUTS and blocks:
            raise ModelError(f"a Block has {count} outputs")
        self._counts |= dict.fromkeys(blocks, count)
        return count


def _function(uid: str, entry: Mapping[str, Any], outputs: _Outputs) -> Function:
    stated = _field(entry, "attributes", dict, {})
    attributes = {re.sub(r"(?<=[a-z])(?=[A-Z])", "_", key).lower(): value for key, value in stated.items()}
    name, inputs = _field(entry, "name", str, ""), _list(entry, "inputs", str)
    function = Function(uid, name, _op(entry), inputs, outputs.of(uid), attributes)
    if function.op != "Block":
        return function
    keys, values = (_list(entry, f"block_function_composite_arguments_map_{part}", str) for part in ("keys", "values"))
    if len(keys) != len(values):
        raise ModelError(f"the Block '{uid}' has {len(keys)} placeholders for {len(values)} inputs")
    # A Block's own attributes only describe what its body does.
    title = _field(entry, "block_function_op_name", str, "")
    return function._replace(
        inputs=values, attributes={}, title=title, arguments=keys, results=outputs.of(_root(entry))
    )
