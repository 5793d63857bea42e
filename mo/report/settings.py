"""The options of a conversion, spelled as on the command line."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from mo.options.flags import Options, SourceOpset
from mo.options.inputs import Bounds, InputSpec
from mo.options.transforms import Transforms
from mo.report.nets.spelling import spelled

# They do not shape the model, or the page shows them elsewhere.
_LEFT_OUT = {"input_model", "output_dir", "model_name", "log_level", "silent", "repairs", "dump_graphs", "explain_pass"}
# What the history calls the nodes that each flag adds.
_TRACED = {
    "mean_values": "mean",
    "scale_values": "scale",
    "scale": "scale",
    "reverse_input_channels": "reverse",
    **dict.fromkeys(["layout", "source_layout", "target_layout"], "layout"),
}


def settings(options: Options) -> list[dict[str, Any]]:
    given = {name: value for name, value in options.given().items() if name not in _LEFT_OUT}
    if options.target != "ir":
        # That follows from the target, and nobody asked for it.
        given.pop("static_shape", None)
    return [{"flag": f"--{name}", "value": _text(name, x), "trace": _TRACED.get(name)} for name, x in given.items()]


def _text(name: str, value: Any) -> str:
    match name:
        case "mean_values" | "scale_values":
            return ", ".join(f"{tensor or ''}{spelled(numbers)}" for tensor, numbers in value)
        case "input_shape":
            return ", ".join(map(_shape, value))
        case "layout":
            return ", ".join(_for_tensor(tensor, "->".join(map(_layout, filter(None, x)))) for tensor, x in value)
        case "source_layout" | "target_layout":
            return ", ".join(_for_tensor(tensor, _layout(layout)) for tensor, layout in value)
        case "opset":
            return "source" if isinstance(value, SourceOpset) else str(value)
    return _plain(value)


def _plain(value: Any) -> str:
    match value:
        case True:
            return ""
        case Path():
            # A report is passed around, and the folders are its author's own business.
            return value.name
        case InputSpec():
            return _input(value)
        case Transforms():
            return _transforms(value)
        case tuple():
            return ", ".join(map(_plain, value))
    return spelled(value)


def _for_tensor(tensor: str | None, text: str) -> str:
    return f"{tensor}({text})" if tensor else text


def _layout(axes: tuple[str, ...]) -> str:
    return "".join(axes) if all(len(axis) == 1 or axis == "..." for axis in axes) else f"[{','.join(axes)}]"


def _shape(shape: tuple[int | Bounds, ...]) -> str:
    return f"[{','.join(map(_size, shape))}]"


def _size(size: int | Bounds) -> str:
    if isinstance(size, int):
        return str(size)
    return "?" if size == Bounds() else f"{size.low or ''}..{'' if size.high is None else size.high}"


def _input(spec: InputSpec) -> str:
    text = spec.name or ""
    if spec.shape is not None:
        text += _shape(spec.shape)
    if spec.dtype:
        text += f"{{{spec.dtype}}}"
    return text if spec.value is None else f"{text}->{spelled(spec.value)}"


def _transforms(value: Transforms) -> str:
    names = [f"MakeStateful[{first}: {second}]" for first, second in value.pairs]
    if value.low_latency:
        names.append("LowLatency2" if value.starts_at_zero else "LowLatency2[use_const_initializer=False]")
    if value.prunes:
        names.append("Pruning")
    return ", ".join(names)
