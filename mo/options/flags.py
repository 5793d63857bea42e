"""Every option, once: the command line, the Python API and the manual's table all come from here."""

from __future__ import annotations

import dataclasses
import io
import os
import re
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from mo.errors import OptionError, nearest
from mo.options import inputs, preprocessing, syntax
from mo.options.inputs import InputSpec, ShapeSpec
from mo.options.legacy import OLD_FLAGS, UNREAD_FRAMEWORKS
from mo.options.preprocessing import Layout, LayoutMap, PerTensor

FORMATS = ("tf", "tflite", "onnx", "caffe", "mxnet", "cntk", "ir")
TARGETS = ("ir", "onnx", "seedot")
OPSETS = range(13, 30)
LOG_LEVELS = ("CRITICAL", "ERROR", "WARN", "WARNING", "INFO", "DEBUG", "NOTSET")

FILES, CUTTING, PREPROCESSING, RESULT = "Files", "Inputs and outputs", "Preprocessing", "The written model"
PROOF, PASSES, MESSAGES = "Proof and pictures", "Extensions and passes", "Messages"
TENSORFLOW, CAFFE, MXNET = "TensorFlow", "Caffe", "MXNet"


class Flag(NamedTuple):
    group: str
    parse: Callable[[Any], Any]
    metavar: str
    help: str
    # Other spellings on the command line.
    aliases: tuple[str, ...] = ()
    # The formats that the flag applies to, if not all.
    formats: tuple[str, ...] = ()


def flag(
    group: str, parse: Callable[[Any], Any], metavar: str, help: str, *aliases: str, default: Any = None, only: str = ""
) -> Any:
    description = Flag(group, parse, metavar, help, aliases, tuple(only.split()))
    return dataclasses.field(default=default, metadata={"flag": description})


def switch(group: str, help: str, *, default: bool | None = False, only: str = "") -> Any:
    return flag(group, syntax.switch, "", help, default=default, only=only)


def _model(value: Any) -> Any:
    if isinstance(value, io.IOBase):
        return value.getvalue() if isinstance(value, io.BytesIO) else value.read()
    if isinstance(value, bytearray | memoryview):
        return bytes(value)
    return syntax.path(value) if isinstance(value, str | os.PathLike) else value


def _framework(value: Any) -> str:
    if (word := syntax.text(value).lower()) in UNREAD_FRAMEWORKS:
        return word
    return syntax.choice(*FORMATS)("tf" if word == "tensorflow" else word)


def _stem(value: Any) -> str:
    if not re.fullmatch(r"[^/\\\0]+", name := syntax.text(value)):
        raise OptionError(f"{name!r} is not a file name; give the folder with --output_dir")
    return name


def _ir_opset(value: Any) -> int:
    if (opset := syntax.integer(value)) < 1:
        raise OptionError(f"there is no op set {opset}")
    return opset


def _opset(value: Any) -> int:
    if (number := syntax.integer(value)) not in OPSETS:
        raise OptionError(f"{number} is not from {OPSETS[0]} to {OPSETS[-1]}")
    return number


def _tolerance(value: Any) -> float:
    if (number := syntax.number(value)) < 0:
        raise OptionError(f"{value} is negative")
    return number


def _expressions(value: Any) -> tuple[str, ...]:
    try:
        return tuple(re.compile(item).pattern for item in syntax.names(value))
    except re.error as error:
        raise OptionError(f"'{error.pattern!s}' is not a regular expression: {error}") from None


def _offsets(value: Any) -> tuple[int, int]:
    match inputs.shape(value):
        case (int(row), int(column)):
            return row, column
    raise OptionError("expected (row,column)")


# fmt: off
@dataclasses.dataclass(frozen=True)
class Options:
    """Parsed options. Make one with `parse_options`."""

    input_model: Any = flag(FILES, _model, "PATH", "The model file, or a SavedModel folder.", "-m", "-w")
    framework: str | None = flag(FILES, _framework, "NAME",
        f"The source format, where the file does not show it: {', '.join(FORMATS)}.")
    output_dir: Path = flag(FILES, syntax.path, "DIR", "Where to write; made if missing.", "-o", default=Path())
    model_name: str | None = flag(FILES, _stem, "NAME", "The stem of the written files; by default the source's.", "-n")

    input: tuple[InputSpec, ...] = flag(CUTTING, inputs.inputs, "LIST",
        "Inputs, each as name[shape]{type}->value. An inner node cuts the graph in front of it (or 0:node), "
        "node:0 behind it. A type inserts a cast, and a value makes a constant.", default=())
    input_shape: tuple[ShapeSpec, ...] = flag(CUTTING, inputs.shapes, "SHAPES",
        "One shape for each input, as in [1,224,224,3]. An axis may be ?, -1 or a range such as 1..10.", default=())
    batch: int | None = flag(CUTTING, syntax.positive_integer, "N", "The size of the batch axis of every input.", "-b")
    output: tuple[str, ...] = flag(CUTTING, syntax.names, "LIST",
        "Outputs, each a node, node:1, a tensor name or 0:node. What follows them is cut away.", default=())
    freeze_placeholder_with_value: tuple[InputSpec, ...] = flag(CUTTING, inputs.frozen_values, "LIST",
        "Inputs that become constants, as in is_training->False,sizes->[1 2 3].", default=())

    mean_values: PerTensor[tuple[float, ...]] = flag(PREPROCESSING, preprocessing.means, "LISTS",
        "Subtracted from each channel, in the source model's channel order: [1,2,3] or name[1,2,3].", "-ms", default=())
    scale_values: PerTensor[tuple[float, ...]] = flag(PREPROCESSING, preprocessing.scales, "LISTS",
        "Each channel is divided by these after the mean is subtracted.", default=())
    scale: float | None = flag(PREPROCESSING, preprocessing.scale, "NUMBER", "Every input is divided by this.", "-s")
    reverse_input_channels: bool = switch(PREPROCESSING, "Swap RGB and BGR, before the mean and the scale.")
    layout: PerTensor[LayoutMap] = flag(PREPROCESSING, preprocessing.layout_changes, "LAYOUTS",
        "Label or change the axis order of inputs and outputs: nhwc, nhwc->nchw, or a(nhwc->nchw),b(nc).", default=())
    source_layout: PerTensor[Layout] = flag(PREPROCESSING, preprocessing.layouts, "LAYOUTS",
        "The axis order in the source model.", default=())
    target_layout: PerTensor[Layout] = flag(PREPROCESSING, preprocessing.layouts, "LAYOUTS",
        "The axis order in the written model.", default=())

    target: str = flag(RESULT, syntax.choice(*TARGETS), "NAME", f"What to write: {', '.join(TARGETS)}.", default="ir")
    compress_to_fp16: bool | None = switch(RESULT,
        "Store weights in 16 bits where that is harmless. On for IR on the command line, otherwise off.", default=None)
    data_type: str | None = flag(RESULT, syntax.choice("FP32", "float", "FP16", "half"), "TYPE",
        "FP32 or FP16: another way to set --compress_to_fp16.")
    opset: int = flag(RESULT, _opset, "N", f"For ONNX: {OPSETS[0]} to {OPSETS[-1]}; 17 by default.", default=17)
    max_ir_opset: int | None = flag(RESULT, _ir_opset, "N",
        "For IR: use no layer of a newer op set. OpenVINO 2022.3 reads up to 10.")
    for_sse41: bool | None = switch(RESULT,
        "For IR: avoid the kernels that OpenVINO lacks on a processor without AVX. On if ONEDNN_MAX_CPU_ISA is SSE41.",
        default=None)
    seedot_scale: int = flag(RESULT, syntax.positive_integer, "N",
        "For SeeDot: the number of fractional bits; 12 by default.", default=12)
    seedot_bits: int = flag(RESULT, syntax.positive_integer, "N",
        "For SeeDot: the bit length, up to 64, which is the default. Athos uses 41 for SCI.", default=64)
    static_shape: bool = switch(RESULT, "Fold all shape arithmetic. The written model can then not be reshaped.")

    verify: bool = switch(PROOF, "Run the written model and the source, and compare. A mismatch gives exit status 3.")
    verify_python: Path | None = flag(PROOF, syntax.path, "PATH",
        "The Python interpreter that has the source's framework. Implies --verify.")
    verify_data: Path | None = flag(PROOF, syntax.path, "NPZ",
        "Inputs, and perhaps recorded outputs, under the model's names. Implies --verify.")
    verify_tolerance: float | None = flag(PROOF, _tolerance, "NUMBER",
        "The largest error, as a share of an output's largest value; by default it suits the precision.")

    extensions: tuple[Path, ...] = flag(PASSES, syntax.paths, "PATHS", "Plugin folders or files.", default=())
    transformations_config: Path | None = flag(PASSES, syntax.path, "JSON",
        "A file that switches on passes by id and gives them attributes.", "--tensorflow_use_custom_operations_config")
    disable_passes: tuple[str, ...] = flag(PASSES, syntax.names, "IDS", "Passes to leave out.", default=())
    disable_fusing: bool = switch(PASSES, "Do not fold scales and shifts into weights.")
    finegrain_fusing: tuple[str, ...] = flag(PASSES, _expressions, "REGEXES",
        "The same, only for nodes whose names match.", default=())
    explain_pass: tuple[str, ...] = flag(PASSES, syntax.names, "IDS",
        "Tell why these passes declined each near match.", default=())
    dump_graphs: Path | None = flag(PASSES, syntax.path, "DIR", "Write the graph as text after each stage.")
    check_passes: bool = switch(PASSES, "Evaluate the graph around each pass; stop at the first that changes a number.")

    log_level: str = flag(MESSAGES, syntax.choice(*LOG_LEVELS), "LEVEL",
        "CRITICAL, ERROR, WARNING (the default), INFO or DEBUG.", default="WARNING")
    silent: bool = switch(MESSAGES, "False prints the options in force.", default=True)

    input_model_is_text: bool = switch(TENSORFLOW, "The GraphDef is text. This is also seen from the file.", only="tf")
    saved_model_dir: Path | None = flag(TENSORFLOW, syntax.path, "DIR", "A SavedModel folder.", only="tf")
    saved_model_tags: tuple[str, ...] = flag(TENSORFLOW, syntax.names, "TAGS",
        "The tags of the MetaGraph to read.", default=(), only="tf")
    signature: str | None = flag(TENSORFLOW, syntax.text, "KEY",
        "The signature of a SavedModel or a TFLite file; by default serving_default.", only="tf tflite")
    input_meta_graph: Path | None = flag(TENSORFLOW, syntax.path, "PATH",
        "A .meta file, with its checkpoint beside it.", only="tf")
    input_checkpoint: Path | None = flag(TENSORFLOW, syntax.path, "PATH",
        "The variables of a graph that is not frozen.", only="tf")

    input_proto: Path | None = flag(CAFFE, syntax.path, "PATH",
        "The prototxt; by default the one named like the weights.", "-d", only="caffe")
    mean_file: Path | None = flag(CAFFE, syntax.path, "PATH", "A mean image (.binaryproto).", "-mf", only="caffe")
    mean_file_offsets: tuple[int, int] | None = flag(CAFFE, _offsets, "(ROW,COLUMN)",
        "Where to crop the mean image; by default at its centre.", "-mo", only="caffe")

    input_symbol: Path | None = flag(MXNET, syntax.path, "PATH",
        "The symbol JSON; by default net-symbol.json for net-0000.params.", only="mxnet")
    nd_prefix_name: str | None = flag(MXNET, syntax.text, "PREFIX",
        "Weights in PREFIX_args.nd and PREFIX_auxs.nd.", only="mxnet")
    pretrained_model_name: Path | None = flag(MXNET, syntax.path, "PATH",
        "A .params file with the weights that the .nd files lack.", only="mxnet")
    # fmt: on

    # Flags of the old tool that were given, with their values.
    old_flags: tuple[tuple[str, Any], ...] = ()

    def __post_init__(self) -> None:
        # Only IR can be given other input shapes once it is written.
        if self.target != "ir":
            object.__setattr__(self, "static_shape", True)

    def allows_ir_opset(self, opset: int) -> bool:
        return self.max_ir_opset is None or opset <= self.max_ir_opset

    @property
    def lacks_avx(self) -> bool:
        """The variable is how a user tells OpenVINO itself."""
        if self.for_sse41 is None:
            return os.environ.get("ONEDNN_MAX_CPU_ISA", "").upper() == "SSE41"
        return self.for_sse41

    @property
    def fp16(self) -> bool:
        return self.data_type in ("FP16", "half") or bool(self.compress_to_fp16)

    @property
    def verifies(self) -> bool:
        return self.verify or self.verify_python is not None or self.verify_data is not None

    @property
    def stem(self) -> str:
        """What the written files are called."""
        paths = (self.input_model, self.input_meta_graph, self.input_symbol, self.input_proto)
        path = next((path for path in paths if isinstance(path, Path)), Path("model"))
        default = "saved_model" if self.saved_model_dir else path.resolve().name if path.is_dir() else path.stem
        return self.model_name or default

    def spares(self, nodes: Iterable[str]) -> bool:
        """Whether --disable_fusing or --finegrain_fusing keeps the fusing passes away from nodes of these names."""
        return self.disable_fusing or any(re.match(item, name) for item in self.finegrain_fusing for name in nodes)

    def given(self) -> dict[str, Any]:
        """The options that differ from their defaults."""
        values = {field: getattr(self, field.name) for field in dataclasses.fields(self) if field.metadata}
        return {field.name: value for field, value in values.items() if value is not field.default and value != ()}


FLAGS: dict[str, Flag] = {item.name: item.metadata["flag"] for item in dataclasses.fields(Options) if item.metadata}

_EXCLUSIVE = [
    ("batch", "input_shape"),
    ("scale", "scale_values"),
    ("mean_file", "mean_values"),
    ("layout", "source_layout"),
    ("layout", "target_layout"),
    ("input_model", "saved_model_dir"),
    ("input_model", "input_meta_graph"),
    ("saved_model_dir", "input_meta_graph"),
]


def parse_options(values: Mapping[str, Any]) -> Options:
    """From flag names to strings or natural Python values. None leaves an option at its default."""
    parsed, old = {}, {}
    for name, value in values.items():
        if name not in FLAGS and name not in OLD_FLAGS:
            raise OptionError(f"There is no option '{name}'.{nearest(name, FLAGS)}")
        try:
            if value is not None and name in FLAGS:
                parsed[name] = FLAGS[name].parse(value)
            elif value is not None:
                old[name] = syntax.switch(value) if OLD_FLAGS[name].is_switch else str(value)
        except OptionError as error:
            raise OptionError(f"--{name}: {error}") from None
    options = Options(**parsed, old_flags=tuple(old.items()))
    given = options.given()
    for first, second in _EXCLUSIVE:
        if first in given and second in given:
            raise OptionError(f"--{first} and --{second} cannot be given together")
    if options.input_shape and any(spec.shape is not None and spec.value is None for spec in options.input):
        raise OptionError("Give shapes either in --input or in --input_shape, not in both")
    if options.data_type and options.compress_to_fp16 not in (None, options.data_type in ("FP16", "half")):
        raise OptionError(f"--data_type {options.data_type} contradicts --compress_to_fp16={options.compress_to_fp16}")
    if options.mean_file_offsets and not options.mean_file:
        raise OptionError("--mean_file_offsets needs --mean_file")
    _check_seedot(options, parsed)
    return options


def _check_seedot(options: Options, named: Iterable[str]) -> None:
    scale, bits = options.seedot_scale, options.seedot_bits
    if options.target != "seedot" and (name := next((x for x in named if x.startswith("seedot_")), None)):
        raise OptionError(f"--{name} needs --target seedot")
    if options.target == "seedot" and options.fp16:
        raise OptionError("SeeDot has fixed-point weights, not FP16; choose their precision with --seedot_scale")
    if not 2 * scale + 1 < bits <= 64:
        raise OptionError(f"--seedot_bits {bits} must be at most 64, and above twice --seedot_scale {scale}, plus 1")
