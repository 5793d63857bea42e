"""ONNX models that stress the weights alone or the graph alone, and one trained transformer."""

import shutil
from pathlib import Path

import numpy as np
import onnx
from onnx import helper
from onnx.helper import make_node as node

_rng = np.random.default_rng(0)


def normal(*shape: int) -> np.ndarray:
    return _rng.standard_normal(shape, np.float32)


def save(folder: Path, nodes: list, weights: dict, shape: tuple[int, ...], functions: tuple = ()) -> Path:
    """The input is called data. The output is the last node's."""
    ends = [
        helper.make_tensor_value_info(name, 1, dims) for name, dims in (("data", shape), (nodes[-1].output[0], None))
    ]
    tensors = [
        x if isinstance(x, onnx.TensorProto) else onnx.numpy_helper.from_array(x, name) for name, x in weights.items()
    ]
    graph = helper.make_graph(nodes, "benchmark", ends[:1], ends[1:], tensors)
    model = helper.make_model(graph, opset_imports=_OPSETS, functions=functions, ir_version=8)
    (folder / "model.onnx").write_bytes(model.SerializeToString())
    return folder / "model.onnx"


_OPSETS = [helper.make_opsetid("", 17), helper.make_opsetid("own", 1)]


def minilm(folder: Path) -> Path:
    from huggingface_hub import hf_hub_download

    return Path(shutil.copy(hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx"), folder))


def perceptron(folder: Path) -> Path:
    """3 GiB of external data."""
    nodes, weights, x = [], {}, "data"
    with (folder / "model.data").open("wb") as file:
        for layer in range(48):
            weights[f"w{layer}"] = tensor = onnx.TensorProto(
                name=f"w{layer}", data_type=1, dims=[4096] * 2, data_location=1
            )
            place = {"location": "model.data", "offset": file.tell(), "length": file.write(normal(4096, 4096) / 64)}
            for key, value in place.items():
                tensor.external_data.add(key=key, value=str(value))
            nodes += [node("MatMul", [x, tensor.name], [f"m{layer}"]), node("Tanh", [f"m{layer}"], [x := f"t{layer}"])]
    return save(folder, nodes, weights, (1, 4096))


def chain(count: int, folder: Path) -> Path:
    """Residual blocks of a convolution, a batch norm, an activation and a sum."""
    nodes, weights, x = [], {}, "data"
    for block in range(count // 4):
        own = {f"w{block}": normal(4, 4, 1, 1) / 9} | {f"{name}{block}": np.abs(normal(4)) + 0.1 for name in "gbmv"}
        kernel, *statistics = own
        nodes += [
            node("Conv", [x, kernel], [f"c{block}"]),
            node("BatchNormalization", [f"c{block}", *statistics], [f"n{block}"]),
            node("Tanh", [f"n{block}"], [f"a{block}"]),
            node("Add", [f"a{block}", x], [x := f"t{block}"]),
        ]
        weights |= own
    return save(folder, nodes, weights, (1, 4, 3, 5))


def _branches(count: int) -> tuple[list, dict]:
    """Readers of one transposed tensor."""
    nodes = [node("Mul", ["moved", f"k{at}"], [f"b{at}"]) for at in range(count)]
    return [node("Transpose", ["data"], ["moved"], perm=[0, 2, 1]), *nodes], {
        f"k{at}": normal(4) for at in range(count)
    }


def readers(count: int, folder: Path) -> Path:
    nodes, weights = _branches(count)
    nodes += [node("Max", [f"s{at - 1}" if at > 1 else "b0", f"b{at}"], [f"s{at}"]) for at in range(1, count)]
    return save(folder, nodes, weights, (1, 4, 3))


def concat(count: int, folder: Path) -> Path:
    nodes, weights = _branches(count)
    return save(folder, [*nodes, node("Concat", [f"b{at}" for at in range(count)], ["y"], axis=2)], weights, (1, 4, 3))


def calls(count: int, folder: Path) -> Path:
    """Calls that go 50 functions deep, with one op at each level."""
    bodies = [[node("Tanh", ["a"], ["b"]), node(f"f{level + 1}", ["b"], ["c"], domain="own")] for level in range(49)]
    bodies.append([node("Tanh", ["a"], ["c"])])
    functions = tuple(
        helper.make_function("own", f"f{at}", ["a"], ["c"], body, _OPSETS) for at, body in enumerate(bodies)
    )
    nodes = [node("f0", [f"t{at - 1}" if at else "data"], [f"t{at}"], domain="own") for at in range(count // 50)]
    return save(folder, nodes, {}, (1, 4), functions)


def shared_weight(count: int, folder: Path) -> Path:
    """One weight of 1 MB that `count` / 10 scaled products read."""
    nodes, weights, x = [], {"w": normal(512, 512) / 23}, "data"
    for at in range(count // 10):
        weights[f"k{at}"] = normal(512)
        nodes += [node("MatMul", [x, "w"], [f"m{at}"]), node("Mul", [f"m{at}", f"k{at}"], [f"s{at}"])]
        nodes.append(node("Tanh", [f"s{at}"], [x := f"t{at}"]))
    return save(folder, nodes, weights, (1, 512))


def shared_scale(count: int, folder: Path) -> Path:
    """One scaled tensor that `count` convolutions read."""
    nodes = [node("Conv", ["scaled", f"w{at}"], [f"c{at}"]) for at in range(count)]
    nodes = [
        node("Mul", ["data", "k"], ["scaled"]),
        *nodes,
        node("Concat", [x.output[0] for x in nodes], ["y"], axis=1),
    ]
    return save(
        folder, nodes, {"k": normal(4, 1, 1)} | {f"w{at}": normal(1, 4, 1, 1) for at in range(count)}, (1, 4, 3, 5)
    )


def column_norms(count: int, folder: Path) -> Path:
    """A weight of 8192 columns, each divided by its length."""
    nodes = [node("ReduceL2", ["w"], ["norms"], axes=[0]), node("Div", ["w", "norms"], ["unit"])]
    return save(folder, [*nodes, node("MatMul", ["data", "unit"], ["y"])], {"w": normal(count, 8192)}, (1, count))


def listed_integers(count: int, folder: Path) -> Path:
    """Bytes of weights, 3,400 times `count`, in the field int32_data."""
    weights = onnx.TensorProto(name="w", data_type=onnx.TensorProto.UINT8, dims=[count, 3400])
    weights.int32_data.extend(_rng.integers(0, 128, count * 3400).tolist())
    nodes = [node("DequantizeLinear", ["w", "k"], ["real"]), node("MatMul", ["data", "real"], ["y"])]
    return save(folder, nodes, {"w": weights, "k": np.float32(0.01)}, (1, count))


def split_weights(count: int, folder: Path) -> Path:
    """A weight of 6,720 columns, split in two and joined the other way round."""
    nodes = [node("Split", ["w"], ["a", "b"], axis=1), node("Concat", ["b", "a"], ["joined"], axis=1)]
    return save(folder, [*nodes, node("MatMul", ["data", "joined"], ["y"])], {"w": normal(count, 6720)}, (1, count))
