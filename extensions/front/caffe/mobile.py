"""Fork layers of classifiers and segmentation nets: ShuffleNet, SENet, MobileNet, SegNet and PSPNet."""

from __future__ import annotations

from typing import Literal

from mo.plugin import (
    Builder,
    FrontReplacementPattern,
    ModelError,
    Port,
    SourceGraph,
    SourceMatch,
    SourceNode,
    extractor,
    lowerings,
    ops,
    p,
)


class DepthwiseToConvolution(FrontReplacementPattern):
    """ConvolutionDepthwise -> a Convolution with a group for each channel."""

    pattern = p.op(("ConvolutionDepthwise", "DepthwiseConvolution"))

    def rewrite(self, graph: SourceGraph, m: SourceMatch) -> SourceNode:
        return SourceNode(
            "Convolution", m.root.inputs, {"group": m.root.attributes.get("num_output", 1), **m.root.attributes}
        )


def _with_four_axes(b: Builder, x: Port) -> Port:
    """Older layers give their top a number, channels, a height and a width, however few axes the bottom has."""
    return b.unsqueeze(x, range(x.rank, 4))


@extractor("caffe", "ShuffleChannel")
def shuffle_channel(b: Builder, node: SourceNode, x: Port, *, group: int = 1) -> Port:
    return lowerings.channel_shuffle(b, _with_four_axes(b, x), group)


@extractor("caffe", "Axpy")
def axpy(b: Builder, node: SourceNode, scale: Port, x: Port, y: Port) -> Port:
    return b.unsqueeze(scale, range(scale.rank, x.rank)) * x + y


@extractor("caffe", "ReLU6")
def relu6(b: Builder, node: SourceNode, x: Port, *, negative_slope: Literal[0] = 0) -> Port:
    return b.clamp(x, 0, 6)


@extractor("caffe", "BN", ignore=["scale_filler", "shift_filler", "slope_filler", "bias_filler", "momentum", "frozen"])
def batch_norm(
    b: Builder,
    node: SourceNode,
    x: Port,
    *blobs: Port,
    bn_mode: Literal["LEARN", "INFERENCE"] = "LEARN",
    eps: float | None = None,
) -> Port:
    """PSPNet stores a scale, a shift, a mean and a variance. SegNet stores the first two only."""
    vectors = [b.reshape(blob, [-1]) for blob in blobs]
    if len(blobs) == 4:
        return b.apply(ops.BatchNorm(epsilon=1e-5 if eps is None else eps), x, *vectors)
    if len(blobs) != 2:
        raise ModelError(f"the caffemodel has {len(blobs)} blob(s) for this layer, which needs 2 or 4")
    x = _with_four_axes(b, x)
    if bn_mode == "LEARN":
        x = b.apply(ops.MVN(axes=(0, *range(2, x.rank)), epsilon=1e-9 if eps is None else eps), x)
    return b.add_bias(x * b.along_axis(vectors[0], 1, x.rank), vectors[1])
