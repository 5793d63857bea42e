"""What the command line does once its flags are parsed."""

from __future__ import annotations

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO

from mo.api import describe
from mo.back.destinations import write_file, write_files
from mo.cli.terminal import Progress, is_standard_output, say, showing
from mo.errors import VerificationError
from mo.job import Job, repaired
from mo.options import syntax
from mo.options.flags import Options
from mo.registry import Registry
from mo.rewrite.context import Observer
from mo.version import __version__

if TYPE_CHECKING:
    from mo.verify.results import Verification


class _Stages(Observer):
    def __init__(self, progress: Progress) -> None:
        self._progress = progress

    def stage_finished(self, phase: str, stage: str, graph: Any) -> None:
        self._progress.activity = f"converting {len(graph)} nodes, past {phase}/{stage}"


def execute(
    options: Options,
    registry: Registry,
    *,
    has_target: bool,
    report: str | bool | None = None,
    json_summary: str | None = None,
    summary: bool = False,
    list_passes: bool = False,
) -> None:
    summary_file = None if json_summary is None else syntax.path(json_summary)
    # Standard output then holds the JSON alone.
    stream = sys.stderr if summary_file and is_standard_output(summary_file) else sys.stdout
    if not options.silent:
        say("\n".join(["Model Optimizer arguments:", *(f"  {k}: {v}" for k, v in options.given().items())]), stream)
    if not (summary or list_passes):
        page = options.output_dir / f"{options.stem}.html" if report is True else report or None
        _convert(options, registry, None if page is None else syntax.path(page), summary_file, stream)
        return
    from mo.inspection import listings

    with showing(options.log_level):
        target = options.target if has_target else None
        lines = list(
            listings.pass_list(options, registry, target) if list_passes else listings.summary(options, registry)
        )
    say("\n".join(lines))


def _convert(
    options: Options, registry: Registry, report: Path | None, json_summary: Path | None, stream: TextIO
) -> None:
    with showing(options.log_level) as progress:
        options, verification = repaired(options, by_layer=bool(report), progress=progress.tell)
        job = Job(options, registry, [_Stages(progress)] if progress.is_shown else [])
        progress.activity = "writing"
        files = write_files(options.output_dir, options.stem, job.write, job.sources)
        kept = [*job.sources, *files]
        if options.verifies and verification is None:
            verification = job.verify(options, files, by_layer=bool(report), progress=progress.tell)
        if report:
            progress.activity = "writing the report"
            report = write_file(report, job.report(verification), kept)
        if json_summary and is_standard_output(json_summary):
            say(_as_json(job, files, verification).rstrip())
        elif json_summary:
            write_file(json_summary, _as_json(job, files, verification), kept)
    for line in job.explanations:
        say(f"[ EXPLAIN ] {line}", stream)
    for line in options.repairs.lines() or ["Nothing was changed."] * options.repair:
        say(f"[ REPAIR ] {line}", stream)
    if report:
        say(f"[ REPORT ] {report}", stream)
    if verification and not verification.passed:
        raise VerificationError(f"{verification}\nThe files were written all the same: {', '.join(map(str, files))}")
    for line in str(verification or "").splitlines():
        say(f"[ VERIFY ] {line}", stream)
    say(f"[ SUCCESS ] Generated {job.target.title} model.", stream)
    for file in files:
        say(f"[ SUCCESS ] {file.suffix[1:].upper()} file: {file}", stream)


def _as_json(job: Job, files: list[Path], verification: Verification | None) -> str:
    content = {
        "mo": __version__,
        "target": job.options.target,
        "files": list(map(str, files)),
        "inputs": [item._asdict() for item in describe(job.graph.parameters)],
        "outputs": [item._asdict() for item in describe(job.graph.results)],
        "warnings": job.context.warnings,
        "verification": verification and verification.as_json(),
        "repairs": job.options.repairs.as_json(),
    }
    return json.dumps(content, indent=2) + "\n"
