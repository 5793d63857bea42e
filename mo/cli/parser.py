"""Turns the command line into values by flag name. Only what the old tool gave status 2 for is checked here."""

from __future__ import annotations

import argparse
import re
import sys
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NoReturn

from mo.back.targets import Target
from mo.cli.terminal import printable, say
from mo.errors import OptionError, nearest
from mo.front.formats import Format
from mo.options import syntax
from mo.options.flags import FLAGS, MESSAGES, PASSES, PROOF, Flag
from mo.options.legacy import OLD_FLAGS
from mo.registry import Registry
from mo.version import __version__

# Flags that have no meaning for `convert_model`, or another one.
COMMANDS = {
    flag.name: flag
    for flag in (
        Flag(
            "report",
            Path,
            "Write an HTML page on the conversion; by default beside the model.",
            metavar="[PATH]",
            group=PROOF,
        ),
        Flag("list_passes", bool, "List the passes in running order, and stop.", group=PASSES),
        Flag("summary", bool, "Print the source's inputs, outputs and ops, without converting.", group=MESSAGES),
        Flag(
            "json_summary",
            Path,
            "Write the files, inputs, outputs and warnings as JSON; - is standard output.",
            group=MESSAGES,
        ),
    )
}

# Flags that came after the old tool's last release, or had left it by then. A prefix that an older script relies on
# must keep its meaning, so it is tried on the flags outside these groups first, then on each group in turn.
_PREFIX_GROUPS = (
    "data_type mean_file mean_file_offsets disable_nhwc_to_nchw tensorflow_use_custom_operations_config disable_fusing "
    "disable_gfusing finegrain_fusing disable_resnet_optimization enable_concat_optimization keep_shape_ops "
    "generate_deprecated_IR_V7 move_to_preprocess disable_weights_compression legacy_ir_generation",
    "target opset signature verify verify_python verify_data verify_tolerance report disable_passes explain_pass "
    "dump_graphs check_passes list_passes summary json_summary seedot_scale seedot_bits",
    "max_ir_opset",
)
# Any flag that is neither in a group nor here came later still, or is a plugin's.
_OLDEST = (
    "input_model framework output_dir model_name input input_shape batch output freeze_placeholder_with_value "
    "mean_values scale_values scale reverse_input_channels layout source_layout target_layout compress_to_fp16 "
    "static_shape extensions transformations_config log_level silent input_model_is_text saved_model_dir "
    "saved_model_tags input_meta_graph input_checkpoint input_proto input_symbol nd_prefix_name pretrained_model_name "
    "tensorflow_object_detection_api_pipeline_config help version"
)

_LISTS = """
input output freeze_placeholder_with_value transform extensions disable_passes finegrain_fusing explain_pass
""".split()

_EXAMPLES = """examples:
  mo --input_model frozen.pb --input_shape [1,224,224,3] --mean_values [123.68,116.78,103.94] --reverse_input_channels
  mo --input_model net.caffemodel --input_proto deploy.prototxt --target onnx
  mo --input_model model.onnx --input "conv2[1,64,56,56]" --output relu5 --verify --report
  mo --saved_model_dir exported --summary

The old Model Optimizer's other flags are accepted too: docs/upgrading.md says what each does now."""


def _fail(message: str) -> NoReturn:
    sys.stderr.write(printable(f"[ ERROR ] {message}\nSee mo --help.\n"))
    raise SystemExit(2)


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        _fail(message)


class _Gathering(argparse.Action):
    """A list that is given twice is one longer list."""

    def __call__(self, parser: Any, namespace: argparse.Namespace, value: Any, spelling: str | None = None) -> None:
        earlier = getattr(namespace, self.dest)
        setattr(namespace, self.dest, value if earlier in (None, value) else f"{earlier},{value}")


def _checked(parse: Callable[[Any], Any]) -> Callable[[str], Any]:
    def convert(word: str) -> Any:
        try:
            return parse(word)
        except OptionError as error:
            raise argparse.ArgumentTypeError(error.message) from None

    return convert


def described_flags(registry: Registry) -> Iterator[tuple[str, str, Flag, str]]:
    """The group, the name, the flag and its help, for all that --help lists."""
    lists = {"{formats}": ", ".join(registry.formats), "{targets}": ", ".join(registry.targets)}
    for name, flag in (FLAGS | COMMANDS | registry.flags).items():
        help = re.sub("|".join(lists), lambda found: lists[found[0]], flag.help)
        yield flag.group or registry.owners(name)[0].title, name, flag, help


def _build(registry: Registry, needed: Collection[str] | None) -> _Parser:
    """With only the `needed` flags, if they are known: adding all takes longer than many a pass."""
    parser = _Parser(
        prog="mo",
        usage="mo --input_model PATH [options]",
        description=f"Converts models of {_titles(registry.formats)} to {_titles(registry.targets)}.",
        epilog=_EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"Version of Model Optimizer is: mo {__version__}")
    switch: dict[str, Any] = {"nargs": "?", "const": True, "type": _checked(syntax.switch), "metavar": "True|False"}
    special: dict[str, Any] = {
        "batch": {"type": _checked(syntax.positive_integer)},
        "report": {"nargs": "?", "const": True},
    }
    groups: dict[str, Any] = {}
    for group, name, flag, help in described_flags(registry):
        if needed is None or name in needed:
            if group not in groups:
                groups[group] = parser.add_argument_group(group)
            settings = {"metavar": flag.metavar.strip("[]"), **special.get(name, {})} if flag.metavar else switch
            if name in _LISTS:
                settings = {**settings, "action": _Gathering}
            groups[group].add_argument(f"--{name}", *flag.aliases, help=help.replace("%", "%%"), **settings)
    for name, old in OLD_FLAGS.items():
        if needed is None or name in needed:
            spellings = ["--k", "-k"] if name == "k" else [f"--{name}"]
            parser.add_argument(*spellings, help=argparse.SUPPRESS, **(switch if old.is_switch else {}))
    return parser


def _titles(declared: Mapping[str, Format | Target]) -> str:
    return ", ".join(item.title for item in declared.values())


def _fitting(spelled: str, flags: Mapping[str, Flag]) -> list[str]:
    """The flags that a long spelling may stand for."""
    aliases = [alias[2:] for flag in flags.values() for alias in flag.aliases if alias.startswith("--")]
    prefix = spelled.lower().replace("-", "_")
    fitting = [name for name in (*flags, *OLD_FLAGS, *aliases, "help", "version") if name.lower().startswith(prefix)]
    later = [group.split() for group in _PREFIX_GROUPS]
    oldest = {*_OLDEST.split(), *OLD_FLAGS}.difference(*later)
    exact = [name for name in fitting if name.lower() == prefix]
    for group in (exact, oldest, *later):
        if found := [name for name in fitting if name in group]:
            return found
    return fitting


def _long_flag(word: str) -> re.Match[str] | None:
    return re.fullmatch(r"--([^=\s]+)(=.*)?", word, re.DOTALL)


def _extensions(arguments: Sequence[str]) -> str | None:
    """Plugins may add flags, so they are loaded first."""
    found = []
    for word, following in zip(arguments, [*arguments[1:], "-"], strict=False):
        if (long := _long_flag(word)) and _fitting(long[1], FLAGS) == ["extensions"]:
            next_value = "" if following.startswith("-") else following
            found.append(long[2][1:] if long[2] else next_value)
    return ",".join(dict.fromkeys(found)) or None


def parse_arguments(arguments: Sequence[str]) -> tuple[dict[str, Any], Registry]:
    """The flags that were given, and their registry. Raises SystemExit after --help, --version or a usage error."""
    registry = Registry.for_options({"extensions": _extensions(arguments)})
    flags = FLAGS | COMMANDS | registry.flags
    words: list[str] = []
    for word in arguments:
        if long := _long_flag(word):
            if len(found := _fitting(long[1], flags)) > 1:
                _fail(f"--{long[1]} is ambiguous: it could be --{', --'.join(found)}")
            if not found:
                _fail(f"unrecognized argument --{long[1]}.{nearest(long[1], [*flags, *OLD_FLAGS, 'help', 'version'])}")
            words.append(f"--{found[0]}{long[2] or ''}")
        elif re.match(r"-[0-9.]", word) and words and re.fullmatch(r"-[-\w]+", words[-1]):
            # argparse would take a number such as -1e3 for a flag.
            words[-1] += f"={word}"
        else:
            words.append(word)
    names = {spelling: name for name, flag in flags.items() for spelling in (f"--{name}", *flag.aliases)}
    used = Counter(names.get(word.partition("=")[0]) for word in words if word.startswith("-"))
    for name in (name for name, count in used.items() if name and count > 1 and name not in _LISTS):
        say(f"[ WARNING ] --{name} is given {used[name]} times, and only the last counts", sys.stderr)
    values, rest = _build(registry, None if None in used else set(filter(None, used))).parse_known_args(words)
    if rest:
        _fail(f"unrecognized arguments: {' '.join(rest)}. Put quotes around a value that has spaces.")
    given = {name: value for name, value in vars(values).items() if value is not None}
    if given.get("use_legacy_frontend") and given.get("use_new_frontend"):
        raise OptionError("--use_legacy_frontend and --use_new_frontend cannot be given together")
    return given, registry
