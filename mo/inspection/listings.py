"""What --summary and --list_passes print."""

from __future__ import annotations

import inspect
from collections import Counter
from collections.abc import Iterator

from mo.front.detection import detect_format
from mo.front.importer import list_by_op, unsupported_nodes
from mo.front.source import CONSTANT, IDENTITY, INPUT
from mo.options.flags import Options
from mo.pipeline import Conversion
from mo.registry import Registry
from mo.rewrite.configs import load_configs
from mo.rewrite.context import Context
from mo.rewrite.passes import Pass
from mo.rewrite.schedule import TIMELINE, Schedule


def summary(options: Options, registry: Registry) -> Iterator[str]:
    conversion = Conversion(Context(options), registry)
    source = conversion.read()
    yield f"{conversion.format.title} model, {len(source)} nodes"
    yield "Inputs:"
    for endpoint in source.inputs:
        node = source.producer(endpoint.tensor)
        yield f"  {endpoint.names[0]}  {node and node.attributes['type']}"
    yield "Likely outputs:"
    for endpoint in source.outputs:
        node = source.producer(endpoint.tensor)
        yield f"  {endpoint.names[0]}  ({node and node.op.removeprefix('mo.')})"
    yield "Ops:"
    counts = Counter(node.op for node in source.walk() if node.op not in (INPUT, CONSTANT, IDENTITY))
    yield from (f"  {count:6}  {op}" for op, count in counts.most_common())
    unsupported = list_by_op(unsupported_nodes(source, conversion.extractors))
    yield f"Unsupported ops:\n{unsupported}" if unsupported else "Unsupported ops: none"


def purpose(item: type[Pass]) -> str:
    return inspect.cleandoc(item.__doc__ or "").split("\n\n")[0].replace("\n", " ")


def pass_rows(
    registry: Registry, schedule: Schedule, *, is_for_all: bool = True
) -> Iterator[tuple[str, type[Pass], list[str]]]:
    """The stage, the pass and its limits, for every pass in running order, whether it is switched on or not."""
    for place in TIMELINE:
        for item in schedule.ordered([item for item in schedule.passes.values() if place in schedule.places(item)]):
            limits = [schedule.scope[item] or "", "" if item.enabled else "by config"]
            if is_for_all:
                targets = () if place in item.places() else registry.targets.values()
                limits += [target.name for target in targets if item.id in target.repeats.get(place[1], ())]
                limits += [f"not from {x.name}" for x in registry.formats.values() if item.id in x.disables]
                limits += [f"not for {x.name}" for x in registry.targets.values() if item.id in x.disables]
            yield "/".join(place), item, list(filter(None, limits))


def pass_list(options: Options, registry: Registry, target: str | None) -> Iterator[str]:
    """Without a model or a framework it covers all formats, and without a model or a target all targets."""
    has_model = options.input_model is not None or options.own_stem is not None
    format = detect_format(options, registry.formats).name if has_model else options.framework
    target = options.target if has_model else target
    schedule, last = registry.schedule(format, target), None
    schedule.check_ids(options.disable_passes, "--disable_passes")
    enabled = load_configs(options.transformations_config, schedule) if options.transformations_config else {}
    by_choice = {*registry.formats[format].disables} if format in registry.formats else set()
    by_choice |= {*registry.targets[target].disables} if target else set()
    for stage, item, limits in pass_rows(registry, schedule, is_for_all=not (format and target)):
        if item.id in by_choice:
            continue
        if stage != last:
            yield f"{(last := stage)}"
        is_off = item.id in schedule.left_out(stage.partition("/")[0], enabled, options.disable_passes)
        label = f"{item.id} ({', '.join(limits)})" if limits else item.id
        if is_off:
            label += " (disabled)"
        yield f"  {label:44} {purpose(item)}".rstrip()
