"""FlowNet's Correlation and DataAugmentation. Its Accum and Resample are with the other resizing layers."""

from __future__ import annotations

from typing import Literal

from mo.plugin import Builder, Floats, ModelError, Port, SourceNode, UnsupportedError, extractor

from ..correlation import correlated


@extractor("caffe", "Correlation")
def correlation(
    b: Builder,
    node: SourceNode,
    first: Port,
    second: Port,
    *,
    kernel_size: int,
    max_displacement: int,
    pad: int = 0,
    stride_1: int = 1,
    stride_2: int = 1,
    correlation_type: Literal["MULTIPLY", "SUBTRACT"] = "MULTIPLY",
    do_abs: Literal[False] = False,
) -> Port:
    window = {"kernel_size": kernel_size, "reach": max_displacement, "pad": pad, "stride": stride_1, "step": stride_2}
    return correlated(b, first, second, multiplies=correlation_type == "MULTIPLY", **window)


@extractor(
    "caffe", "DataAugmentation", ignore=["augment_during_test", "max_multiplier", "chromatic_eigvec", "write_augmented"]
)
def data_augmentation(
    b: Builder,
    node: SourceNode,
    x: Port,
    iterations: Port | None = None,
    pixel_means: Port | None = None,
    channel_means: Port | None = None,
    *,
    crop_height: int = 0,
    crop_width: int = 0,
    recompute_mean: int = 0,
    mean_per_pixel: bool = True,
    mean: Floats = (),
) -> Port:
    """In a deployed net it only subtracts the mean. The random transforms are not among the attributes."""
    if (crop_height or crop_width) and x.shape[2:] != (crop_height, crop_width):
        raise UnsupportedError(f"cropping {x.type} to {crop_height}x{crop_width} is not supported")
    if not recompute_mean:
        return x - b.along_axis(b.constant(mean, x.dtype), 1, x.rank) if len(mean) == 3 and not mean_per_pixel else x
    if pixel_means is None or channel_means is None:
        raise ModelError("the caffemodel has no means for this layer")
    return x - (pixel_means if mean_per_pixel else b.reshape(channel_means, [-1, 1, 1]))
