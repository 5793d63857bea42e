"""Each entry is a part of the message, and then the nodes that must be refused with it."""

import numpy as np

from tests.front.lowering import integers, node, x

VECTOR, MATRIX, IMAGE, BINS = x(2), x(2, 2), x(1, 4, 4, 1), x(1, 2, 65)
WINDOW = {"strides": [1] * 4, "padding": "VALID"}

MISFITS = [
    (
        "windows of",
        node("AudioSpectrogram", VECTOR, window_size=2, stride=1),
        *(
            node("AudioSpectrogram", MATRIX, window_size=size, stride=step)
            for size, step in ((1, 1), (2, 0), (2**24 + 1, 1))
        ),
    ),
    (
        "Hz do not fit",
        node("Mfcc", MATRIX, 16000),
        node("Mfcc", BINS, 16000, upper_frequency_limit=np.inf),
        *(node("Mfcc", BINS, 16000, lower_frequency_limit=low) for low in (-0.5, 4000)),
        *(node("Mfcc", BINS, 16000, dct_coefficient_count=n) for n in (0, 41)),
    ),
    ("fixed number of frequency bins", node("Mfcc", x(1, 2, None), 16000)),
    ("a filter bank cannot", node("Mfcc", x(1, 2, 1), 16000), node("Mfcc", x(1, 2, 2**19), 16000)),
    ("half the sample rate", node("Mfcc", BINS, 7000), node("Mfcc", BINS, 8000, upper_frequency_limit=4062.5)),
    ("is not among", *(node("CTCGreedyDecoder", x(2, 1, 3), integers(1), blank_index=blank) for blank in (-4, 3))),
    ("cannot be dequantized", node("Dequantize", VECTOR, 0.0, 1.0), node("Dequantize", integers(2), 0.0, 1.0, axis=-2)),
    ("a vector or a matrix", node("DenseBincount", integers(1, 1, 2), 3, x(0))),
    ("three channels", node("RGBToHSV", x()), node("RGBToHSV", integers(3)), node("RGBToHSV", x(3, 2))),
    (
        "do not fit the scores",
        node("CombinedNonMaxSuppression", BINS, BINS, 1, 1, 0.5, 0.5),
        node("CombinedNonMaxSuppression", IMAGE, MATRIX, 1, 1, 0.5, 0.5),
    ),
    (
        "cannot be cut from",
        node("CropAndResize", BINS, MATRIX, [0], [1, 1]),
        node("CropAndResize", IMAGE, VECTOR, [0], [1, 1]),
    ),
    ("cannot be cut by", node("TensorListSplit", x(), [-1], [1]), node("TensorListSplit", VECTOR, [-1], 2)),
    (
        "cannot be resized",
        node("ResizeArea", IMAGE, [2]),
        node("ResizeArea", IMAGE, [2, 0]),
        node("ResizeArea", x(1, 0, 4, 1), [2, 2]),
    ),
    ("fixed image sizes", node("ResizeArea", IMAGE, integers(2))),
    (
        "only the main diagonal",
        node("MatrixSetDiagV3", MATRIX, x(1), 1),
        node("MatrixDiagV3", VECTOR, [0, 1], -1, -1, 0.0),
    ),
    ("as many lists", node("DynamicStitch"), node("DynamicStitch", [0], x(1), x(1))),
    (
        "make a sparse tensor",
        node("SparseReshape", integers(2), [2], [2]),
        node("SparseReshape", integers(2, 1), 2, [2]),
    ),
    ("is not from 1 to 61", *(node("QuantizeAndDequantizeV2", VECTOR, 0.0, 1.0, num_bits=bits) for bits in (0, 62))),
    (
        "the transforms",
        *(
            node("ImageProjectiveTransformV2", image, rows, [2, 2], interpolation="NEAREST")
            for image, rows in ((BINS, x(1, 8)), (IMAGE, x(8)), (IMAGE, x(8, 7)))
        ),
    ),
    ("does not have 4 entries", node("MaxPool", IMAGE, ksize=[1] * 3, **WINDOW)),
    ("acts on the batch", node("MaxPool", IMAGE, ksize=[2, 1, 1, 1], **WINDOW)),
    ("does not fit a convolution", node("Conv2D", MATRIX, MATRIX, strides=[1, 1], padding="VALID")),
    (
        "fixed shape of rank 4",
        *(node("DepthwiseConv2dNative", IMAGE, weights, **WINDOW) for weights in (x(None, 1, 1, 1), BINS)),
        *(
            node("DepthwiseConv2dNativeBackpropInput", [4, 4], weights, IMAGE, **WINDOW)
            for weights in (x(None, 1, 1, 1), BINS)
        ),
    ),
    ("it has 2 inputs", node("FusedPadConv2D", IMAGE, IMAGE, mode="REFLECT", **WINDOW)),
    ("shape has 3 entries", node("Conv2DBackpropInput", [4, 4, 1], x(1, 1, 1, 1), IMAGE, **WINDOW)),
    (
        "fixed shape of rank 3",
        *(node("Dilation2D", IMAGE, weights, rates=[1] * 4, **WINDOW) for weights in (x(None, 1, 1), MATRIX)),
    ),
]
