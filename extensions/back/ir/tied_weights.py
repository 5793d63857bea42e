"""Weights that two layers share, and that OpenVINO would pack for only one of them."""

from __future__ import annotations

from collections.abc import Hashable
from typing import TYPE_CHECKING

from mo.plugin import Builder, Node, Port, ops

from ...middle.tied_weights import LARGEST_COPY
from .catalogue import (
    Workaround,
    fenced,
    stored,
)

if TYPE_CHECKING:
    from mo.testing import RandomBuilder


class SeparateTiedWeights(Workaround):
    """OpenVINO packs weights once for each address, so equal bytes must not be read both plainly and transposed."""

    stage = "finish"

    def run(self, b: Builder) -> None:
        products: dict[Hashable, list[tuple[Node, ops.MatMul]]] = {}
        for node in b.graph.nodes_of(ops.MatMul):
            if isinstance(node.op, ops.MatMul) and (tensor := stored(node.inputs[1])) and len(tensor.shape) == 2:
                products.setdefault((tensor.size, tensor.dtype), []).append((node, node.op))
        for group in products.values():
            transposed = {_start(node.inputs[1]) for node, op in group if op.transpose_b}
            for node, op in group:
                if transposed and not op.transpose_b and _start(node.inputs[1]) in transposed:
                    b.scope, (x, weights) = node.name, node.inputs
                    if weights.constant and weights.constant.size <= LARGEST_COPY:
                        flipped = b.apply(op.replace(transpose_b=True), x, b.transpose(weights, (1, 0)))
                        b.graph.replace(node.output, flipped)
                    else:
                        b.graph.set_input(node, 1, fenced(b, weights))

    @staticmethod
    def example(b: RandomBuilder) -> Port:
        weights = b.random(3, 3)
        return b.matmul(b.relu(b.matmul(b.parameter("x", (2, 3)), weights, transpose_b=True)), weights)


def _start(matrix: Port) -> bytes:
    tensor = stored(matrix)
    assert tensor is not None
    rows, columns = tensor.shape
    return tensor.read((slice(0, min(rows, 1)), slice(0, min(columns, 2)))).tobytes()


class SeparateTiedKernels(Workaround):
    """OpenVINO packs a kernel once for each address, so a transposed convolution must not share a convolution's."""

    stage = "finish"

    def run(self, b: Builder) -> None:
        if not b.graph.nodes_of(ops.ConvolutionTranspose):
            return
        plain = {_corner(node.inputs[1]) for node in b.graph.nodes_of(ops.Convolution)} - {None}
        for node in b.graph.nodes_of(ops.ConvolutionTranspose):
            if _corner(node.inputs[1]) in plain:
                b.scope = node.name
                b.graph.set_input(node, 1, fenced(b, node.inputs[1]))

    @staticmethod
    def example(b: RandomBuilder) -> Port:
        kernel = b.random(2, 2, 2, 2)
        return b.convolution_transpose(b.relu(b.convolution(b.parameter("x", (1, 2, 5, 5)), kernel)), kernel)


def _corner(kernel: Port) -> Hashable:
    """What stored kernels with equal bytes have in common."""
    if (tensor := stored(kernel)) is None:
        return None
    return tensor.size, tensor.read(tuple(slice(0, min(size, 1)) for size in tensor.shape)).tobytes()
