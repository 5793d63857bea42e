"""--compress_weights."""

from __future__ import annotations

import numpy as np

from mo.plugin import BackReplacementPattern, Builder, Node, Port, exact_nodes, ops, rounded_weights

_GROUP_SIZES = (128, 64, 32, 16)
# Below this, the scales and the ops that apply them take more than is saved.
_SMALLEST_ROW, _SMALLEST = 16, 1024


def _summed_axis(node: Node, position: int) -> int | None:
    """Of the weights as a matrix, for an op that reads weights at this position."""
    match node.op, position:
        case ops.MatMul(transpose_b=is_transposed), 1 if node.inputs[1].rank == 2:
            return int(is_transposed)
        case ops.Gather(axis=0, batch_dims=0), 0 if node.inputs[0].rank == 2 and node.inputs[1].constant is None:
            return 1
        case ops.Convolution(), 1:
            return 1
    return None


class CompressWeights(BackReplacementPattern):
    """For --compress_weights: float weights -> integers, with a scale and a zero point for each row or group."""

    stage = "lower"
    preserves_values = False
    run_before = ("SpellOutForRepair",)

    def run(self, b: Builder) -> None:
        options = self.context.options
        if not options.compress_weights:
            return
        exact = exact_nodes(b.graph, options.repairs.exact)
        layers = [node for node in b.graph.nodes_of(ops.MatMul) if node.inputs[1].constant]
        for node in b.graph.nodes_of(ops.Constant):
            weights = node.output
            axes = {_summed_axis(*use) for use in weights.uses}
            if not weights.type.is_float or node.op.attributes["precise"] or any(x in exact for x in weights.readers):
                continue
            if None not in axes and weights.dtype.itemsize <= 4:
                # Embeddings, convolutions and the last layer lose most with few bits.
                is_inner = all(reader in layers[:-1] for reader in weights.readers)
                b.scope = node.name
                if result := self._compressed(b, weights, max(filter(None, axes), default=0), is_inner):
                    b.graph.replace(weights, result)

    def _compressed(self, b: Builder, weights: Port, axis: int, is_inner: bool) -> Port | None:
        matrix = weights if weights.rank == 2 else b.reshape(weights, [weights.type.fixed(0), -1])
        tensor = matrix.constant
        if tensor is None or tensor.size < _SMALLEST or tensor.shape[axis] < _SMALLEST_ROW:
            return None
        bits, size = self._format(tensor.shape[axis], weights.node.name) if is_inner else (8, tensor.shape[axis])
        # ONNX Runtime fuses the decompression into its layer only without a cast between them.
        scale_type = weights.dtype if self.context.options.target == "onnx" else np.dtype(np.float16)
        codes, scales, zeros = rounded_weights(tensor, axis, size, bits, scale_type, weights.node.name)
        if size == tensor.shape[axis]:
            shape = [weights.type.fixed(at) for at in range(weights.rank)]
            levels = [1, shape[1]] if axis == 0 else [shape[0], *[1] * (len(shape) - 1)]
        else:
            before, after, count = tensor.shape[:axis], tensor.shape[axis + 1 :], tensor.shape[axis] // size
            shape, levels = [*before, count, size, *after], [*before, count, 1, *after]
        parts = [b.reshape(b.constant(x), sizes) for x, sizes in ((codes, shape), (scales, levels), (zeros, levels))]
        real = b.apply(ops.Dequantize(), *parts)
        return b.convert(real if real.rank == weights.rank else b.reshape(real, tensor.shape), weights.dtype)

    def _format(self, length: int, name: str) -> tuple[int, int]:
        """The bits, and the size of a group."""
        options = self.context.options
        bits = 4 if options.compress_weights == "int4" else 8
        usual = _GROUP_SIZES if bits == 4 else [-1]
        wanted = [options.group_size] if options.group_size else usual
        if (size := next((size for size in wanted if length % size == 0), None)) is None:
            self.context.warn(f"Rows of {length} weights do not split into groups of {wanted[-1]}, and get 8 bits each")
            return 8, length
        return bits, length if size == -1 else size
