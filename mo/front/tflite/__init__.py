"""TensorFlow Lite, also known as LiteRT."""

from mo.front.formats import SIGNATURE, Format

# The reader gives every op the element types of its results. The rest only steer LiteRT's integer kernels.
_IGNORED = "result_types asymmetric_quantize_inputs pot_scale_int16 quantized_bias_type"

FORMAT = Format(
    "tflite",
    title="TFLite",
    recognize=lambda file: file.data[4:8] == b"TFL3",
    suffixes=[".tflite"],
    read=".reader:read",
    extractors=".extractors",
    runner=".runner",
    flags=[SIGNATURE],
    ignored_attributes=frozenset(_IGNORED.split()),
    commutative={"ADD", "MUL", "MAXIMUM", "MINIMUM"},
)
