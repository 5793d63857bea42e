"""Every option but those of single formats, once: the command line, the Python API and the manual come from here."""

from __future__ import annotations

import dataclasses
import io
import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from types import MappingProxyType
from typing import Any

from mo.errors import OptionError, nearest
from mo.options import inputs, preprocessing, syntax
from mo.options.inputs import InputSpec, ShapeSpec
from mo.options.legacy import OLD_FLAGS
from mo.options.preprocessing import Layout, LayoutMap, PerTensor
from mo.options.repairs import Repairs, load_repairs
from mo.options.transforms import Transforms, transforms

OPSETS = range(11, 30)
LOG_LEVELS = ("CRITICAL", "ERROR", "WARN", "WARNING", "INFO", "DEBUG", "NOTSET")

FILES, CUTTING, PREPROCESSING, RESULT = "Files", "Inputs and outputs", "Preprocessing", "The written model"
PROOF, PASSES, MESSAGES = "Proof and pictures", "Extensions and passes", "Messages"


_PARSERS: dict[Any, tuple[Callable[[Any], Any], str]] = {
    Path: (syntax.path, "PATH"),
    str: (syntax.text, "TEXT"),
    int: (syntax.integer, "N"),
    float: (syntax.number, "NUMBER"),
    bool: (syntax.switch, ""),
}


class Flag:
    """An option of a format or a target, as in `Flag("--input_cfg", Path, "The .cfg.")`.

    `type` is Path, str, int, float or bool, or a function that parses a string or a Python value. A reader or a writer
    finds the value as `context.options.input_cfg`.
    """

    def __init__(
        self,
        name: str,
        type: Callable[[Any], Any],
        help: str,
        *,
        default: Any = None,
        metavar: str | None = None,
        aliases: Sequence[str] = (),
        names_model: bool | str = False,
        excludes: Sequence[str] = (),
        needs: Sequence[str] = (),
        group: str = "",
    ) -> None:
        self.name = name.removeprefix("--").replace("-", "_")
        self.parse, usual = _PARSERS.get(type, (type, "VALUE"))
        self.help = help
        self.default = False if type is bool and default is None else default
        # Empty for a switch.
        self.metavar = usual if metavar is None else metavar
        # Other spellings on the command line.
        self.aliases = tuple(aliases)
        # True if the written files may be called after this path, or else the stem to give them.
        self.names_model = names_model
        # The names of flags that cannot, or must, be given with this one.
        self.excludes = excludes
        self.needs = needs
        self.group = group


def flag(group: str, parse: Callable[[Any], Any], metavar: str, help: str, *aliases: str, default: Any = None) -> Any:
    description = Flag("", parse, help, default=default, metavar=metavar, aliases=aliases, group=group)
    return dataclasses.field(default=default, metadata={"flag": description})


def switch(group: str, help: str, *, default: bool | None = False) -> Any:
    return flag(group, syntax.switch, "", help, default=default)


def _model(value: Any) -> Any:
    if isinstance(value, io.IOBase):
        return value.getvalue() if isinstance(value, io.BytesIO) else value.read()
    if isinstance(value, bytearray | memoryview):
        return bytes(value)
    return syntax.path(value) if isinstance(value, str | os.PathLike) else value


def _word(value: Any) -> str:
    return syntax.text(value).lower()


def _stem(value: Any) -> str:
    if not re.fullmatch(r"[^/\\\0]+", name := syntax.text(value)):
        raise OptionError(f"{name!r} is not a file name; give the folder with --output_dir")
    return name


def _ir_opset(value: Any) -> int:
    if (opset := syntax.integer(value)) < 1:
        raise OptionError(f"there is no op set {opset}")
    return opset


class LowestOpset(int):
    """The default of --opset. Unlike a number that is given, it gives way where the model needs a newer one."""


class SourceOpset(LowestOpset):
    """--opset source. The reader of a format that has op sets replaces it by the source's."""


def _opset(value: Any) -> int:
    if isinstance(value, str) and _word(value) == "source":
        return SourceOpset(17)
    if (number := syntax.integer(value)) not in OPSETS:
        raise OptionError(f"{number} is not from {OPSETS[0]} to {OPSETS[-1]}")
    return number


def _group_size(value: Any) -> int:
    if (size := syntax.integer(value)) != -1 and (size < 16 or size & (size - 1)):
        raise OptionError(f"{size} is neither -1 nor a power of two from 16 up")
    return size


def _tolerance(value: Any) -> float:
    if (number := syntax.number(value)) < 0:
        raise OptionError(f"{value} is negative")
    return number


def _expressions(value: Any) -> tuple[str, ...]:
    try:
        return tuple(re.compile(item).pattern for item in syntax.names(value))
    except re.error as error:
        raise OptionError(f"'{error.pattern!s}' is not a regular expression: {error}") from None


# fmt: off
@dataclasses.dataclass(frozen=True)
class Options:
    """Parsed options. Make one with `Registry.parse`."""

    input_model: Any = flag(FILES, _model, "PATH", "The model file, or a SavedModel folder.", "-m", "-w")
    framework: str | None = flag(FILES, _word, "NAME", "The source format, where the file does not show it: {formats}.")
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

    target: str = flag(RESULT, _word, "NAME", "What to write: {targets}.", default="ir")
    compress_to_fp16: bool | None = switch(RESULT,
        "Store weights in 16 bits where that is harmless. On for IR on the command line, otherwise off.", default=None)
    data_type: str | None = flag(RESULT, syntax.choice("FP32", "float", "FP16", "half"), "TYPE",
        "FP32 or FP16: another way to set --compress_to_fp16.")
    compress_weights: str | None = flag(RESULT, syntax.choice("int8", "int4"), "TYPE",
        "Store the weights of matrix products and embeddings as int8 or int4. It needs no data.")
    group_size: int | None = flag(RESULT, _group_size, "N",
        "How many compressed weights share a scale; -1 is a whole row. By default -1 for int8, and up to 128 for int4.")
    opset: int = flag(RESULT, _opset, "N",
        f"For ONNX: {OPSETS[0]} to {OPSETS[-1]}, or source for the source's own; by default the lowest from 17 up.",
        default=LowestOpset(17))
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
    stateful: bool = switch(RESULT,
        "Hide a decoder's past_key_values.* and present.* as state that starts empty, and add the input beam_idx.")
    transform: Transforms | None = flag(RESULT, transforms, "LIST",
        "MakeStateful[param_res_names={'in':'out'}], LowLatency2[use_const_initializer=False] or Pruning.")

    verify: bool = switch(PROOF, "Run the written model and the source, and compare. A mismatch gives exit status 3.")
    verify_python: Path | None = flag(PROOF, syntax.path, "PATH",
        "The Python interpreter that has the source's framework. Implies --verify.")
    verify_data: Path | None = flag(PROOF, syntax.path, "NPZ",
        "Inputs, and perhaps recorded outputs, under the model's names. Implies --verify.")
    verify_library: tuple[Path, ...] = flag(PROOF, syntax.paths, "PATHS",
        "The runtime's libraries with the kernels of custom ops. Implies --verify.", default=())
    verify_tolerance: float | None = flag(PROOF, _tolerance, "NUMBER",
        "The largest error, as a share of an output's scale; by default it suits the precision.")
    repair: bool = switch(PROOF, "Verify, and on a mismatch make the smallest change that mends the conversion.")
    repairs: Repairs = flag(PROOF, load_repairs, "JSON",
        "The --json_summary of an earlier --repair, whose changes are made again without a runtime.", default=Repairs())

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
    # fmt: on

    # Flags of the old tool that were given, with their values.
    old_flags: tuple[tuple[str, Any], ...] = ()
    # The flags of formats and targets, which read as attributes too: those that were given, and the others' defaults.
    own_flags: tuple[tuple[str, Any], ...] = ()
    own_defaults: tuple[tuple[str, Any], ...] = ()
    # What those that were given would call the written files.
    own_stem: str | None = None

    def __getattr__(self, name: str) -> Any:
        for other, value in (*vars(self).get("own_flags", ()), *vars(self).get("own_defaults", ())):
            if other == name:
                return value
        raise AttributeError(f"there is no option '{name}'")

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
    def keeps_source_ops(self) -> bool:
        return isinstance(self.opset, SourceOpset)

    @property
    def may_raise_opset(self) -> bool:
        return isinstance(self.opset, LowestOpset)

    @property
    def fp16(self) -> bool:
        return self.data_type in ("FP16", "half") or bool(self.compress_to_fp16)

    @property
    def verifies(self) -> bool:
        return bool(self.verify or self.repair or self.verify_python or self.verify_data or self.verify_library)

    @property
    def stem(self) -> str:
        """What the written files are called."""
        by_model = _stem_of(self.input_model) if isinstance(self.input_model, Path) else None
        return self.model_name or by_model or self.own_stem or "model"

    def spares(self, nodes: Iterable[str]) -> bool:
        """Whether --disable_fusing or --finegrain_fusing keeps the fusing passes away from nodes of these names."""
        return self.disable_fusing or any(re.match(item, name) for item in self.finegrain_fusing for name in nodes)

    def given(self) -> dict[str, Any]:
        """The options that differ from their defaults."""
        values = {field: getattr(self, field.name) for field in dataclasses.fields(self) if field.metadata}
        changed = {field.name: x for field, x in values.items() if x is not field.default and x != ()}
        return changed | dict(self.own_flags)


FLAGS: dict[str, Flag] = {item.name: item.metadata["flag"] for item in dataclasses.fields(Options) if item.metadata}

_EXCLUSIVE = [
    ("batch", "input_shape"),
    ("scale", "scale_values"),
    ("layout", "source_layout"),
    ("layout", "target_layout"),
]


def _stem_of(path: Path) -> str:
    return path.resolve().name if path.is_dir() else path.stem


def parse_options(values: Mapping[str, Any], own: Mapping[str, Flag] = MappingProxyType({})) -> Options:
    """As `Registry.parse`, which gives the formats' and the targets' `own` flags."""
    known = FLAGS | dict(own)
    parsed, old = {}, {}
    for name, value in values.items():
        if name not in known and name not in OLD_FLAGS:
            raise OptionError(f"There is no option '{name}'.{nearest(name, known)}")
        try:
            if value is not None and name in known:
                parsed[name] = known[name].parse(value)
            elif value is not None:
                old[name] = syntax.switch(value) if OLD_FLAGS[name].is_switch else str(value)
        except (OptionError, ValueError) as error:
            raise OptionError(f"--{name}: {error}") from None
    theirs = {name: parsed[name] for name, flag in own.items() if parsed.get(name, flag.default) != flag.default}
    stems = [(own[name].names_model, value) for name, value in theirs.items() if own[name].names_model]
    options = Options(
        **{name: value for name, value in parsed.items() if name in FLAGS},
        old_flags=tuple(old.items()),
        own_flags=tuple(theirs.items()),
        own_defaults=tuple((name, flag.default) for name, flag in own.items()),
        own_stem=next((stem if isinstance(stem, str) else _stem_of(value) for stem, value in stems), None),
    )
    given = options.given()
    for first, second in (*_EXCLUSIVE, *((other, name) for name in theirs for other in own[name].excludes)):
        if first in given and second in given:
            raise OptionError(f"--{first} and --{second} cannot be given together")
    for name in theirs:
        for other in set(own[name].needs) - given.keys():
            raise OptionError(f"--{name} needs --{other}")
    if options.input_shape and any(spec.shape is not None and spec.value is None for spec in options.input):
        raise OptionError("Give shapes either in --input or in --input_shape, not in both")
    if options.data_type and options.compress_to_fp16 not in (None, options.data_type in ("FP16", "half")):
        raise OptionError(f"--data_type {options.data_type} contradicts --compress_to_fp16={options.compress_to_fp16}")
    if options.group_size and not options.compress_weights:
        raise OptionError("--group_size needs --compress_weights")
    _check_seedot(options, parsed)
    return options


def _check_seedot(options: Options, named: Iterable[str]) -> None:
    scale, bits = options.seedot_scale, options.seedot_bits
    if options.target != "seedot" and (name := next((x for x in named if x.startswith("seedot_")), None)):
        raise OptionError(f"--{name} needs --target seedot")
    if options.target == "seedot" and (options.fp16 or options.compress_weights):
        raise OptionError("SeeDot has fixed-point weights, not FP16; choose their precision with --seedot_scale")
    if not 2 * scale + 1 < bits <= 64:
        raise OptionError(f"--seedot_bits {bits} must be at most 64, and above twice --seedot_scale {scale}, plus 1")
