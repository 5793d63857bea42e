"""PaddlePaddle."""

from mo.front.formats import TEXT_START, Format, starts_with
from mo.graph.files import MappedFile

JSON_START = TEXT_START + rb'\{\s*"(?:base_code"|program"\s*:\s*\{\s*"regions")'
# The first block has the number 0 and the parent -1.
_PROTOBUF_START = rb"\n[\x80-\xff]{0,4}[\x00-\x7f]\x08\x00\x10\xff{9}\x01"

# Hints to Paddle's kernels and tools, and statistics that only a later quantization would use.
_IGNORED = (
    "op_role op_role_var op_namescope op_callstack op_device struct_name stop_gradient persistable trainable "
    "origin_id place place_type force_cpu use_cudnn use_mkldnn use_onednn use_quantizer mkldnn_data_type "
    "onednn_data_type exhaustive_search workspace_size_MB use_addto x_data_format y_data_format is_test "
    "with_quant_attr skip_quant out_threshold"
)


def _recognize(file: MappedFile) -> bool:
    # A checkpoint is a pickle, which would be taken for PyTorch's. The reader says what it is.
    return file.name.endswith(".pdparams") or starts_with(JSON_START + b"|" + _PROTOBUF_START, file)


FORMAT = Format(
    "paddle",
    title="PaddlePaddle",
    aliases=["paddlepaddle"],
    recognize=_recognize,
    suffixes=[".pdmodel", ".pdiparams"],
    folder_files=["*.pdmodel", "*.pdiparams", "__model__", "inference.json"],
    read=".reader:read",
    extractors=".extractors",
    runner=".runner",
    ignored_attributes=frozenset(_IGNORED.split()),
    commutative={"add", "multiply", "maximum", "minimum"},
)
