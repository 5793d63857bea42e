"""Reads --transformations_config: a JSON list of passes to switch on, each with its attributes."""

from __future__ import annotations

import json
import re
from pathlib import Path
from typing import Any

from mo.errors import OptionError, UnsupportedError
from mo.graph.files import MappedFile
from mo.options.legacy import DETECTION_API
from mo.rewrite.plugins import built_in_folder
from mo.rewrite.schedule import Schedule

# The old tool had a config for each version of the Object Detection API. One pass stands for all their ids.
_API_NAMES, _API_PASS = re.compile(r".*_support.*\.json"), "ObjectDetectionAPI"
# Its configs for other detection models, by file name and by the ids in them.
_REFUSED_NAMES = re.compile(r".*(?:efficientdet|ssd_toolbox).*\.json")
_REFUSED_IDS = ("AutomlEfficientDet", "SSDToolboxDetectionOutput")


def shipped_configs() -> dict[str, Path]:
    return {path.name: path for path in sorted((built_in_folder() / "configs").glob("*.json"))}


def load_configs(path: Path, schedule: Schedule) -> dict[str, dict[str, Any]]:
    """Attributes by pass id. Old scripts name shipped files by a path into an installation that is gone."""
    refusal = UnsupportedError(f"--transformations_config '{path}' is not supported: {DETECTION_API}.")
    entries: list[dict[str, Any]] = []
    if not path.exists():
        name = re.split(r"[/\\]", str(path))[-1].lower()
        if _API_NAMES.fullmatch(name):
            entries = [{"id": _API_PASS}]
        elif _REFUSED_NAMES.fullmatch(name):
            raise refusal
        path = shipped_configs().get(name, path)
    configs: dict[str, dict[str, Any]] = {}
    for entry in entries or _entries(path):
        id = schedule.current(entry["id"])
        if id.startswith(_API_PASS) and id not in schedule.passes and _API_PASS in schedule.passes:
            configs[_API_PASS] = configs.get(_API_PASS, {}) | entry.get("custom_attributes", {})
            continue
        if id not in schedule.passes:
            if id.startswith(_REFUSED_IDS):
                raise refusal
            schedule.check_ids([id], f"'{path}'")
            raise OptionError(f"'{path}' names the pass {id}, which does not serve this format and target")
        if id in configs:
            raise OptionError(f"'{path}' names the pass {id} twice")
        instances = {"instances": entry["instances"]} if "instances" in entry else {}
        configs[id] = entry.get("custom_attributes", {}) | instances
    return configs


def _entries(path: Path) -> list[dict[str, Any]]:
    try:
        parsed = json.loads(MappedFile.open(path).text())
    except (ValueError, RecursionError) as error:
        raise OptionError(f"'{path}' is not JSON: {error}") from None
    entries = parsed if isinstance(parsed, list) else [parsed]
    for entry in entries:
        named = isinstance(entry, dict) and isinstance(entry.get("id"), str)
        if not named or not isinstance(entry.get("custom_attributes", {}), dict):
            raise OptionError(f'\'{path}\' must hold a list of {{"id": "Pass", "custom_attributes": {{...}}}}')
    return entries
