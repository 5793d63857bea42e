"""Observers that record what the passes do."""

from __future__ import annotations

import logging
from collections import Counter
from collections.abc import Collection
from pathlib import Path
from typing import Any

from mo.back.destinations import write_file
from mo.graph.graph import Graph
from mo.graph.text import format_graph
from mo.rewrite.context import Observer
from mo.rewrite.passes import Pass

_log = logging.getLogger("mo")


class Dumps(Observer):
    """--dump_graphs."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._count = 0

    def core_graph_built(self, graph: Graph) -> None:
        self.stage_finished("core", "extracted", graph)

    def stage_finished(self, phase: str, stage: str, graph: Any) -> None:
        self._count += 1
        text = format_graph(graph) if isinstance(graph, Graph) else graph.text()
        write_file(self._folder / f"{self._count:02}_{phase}_{stage}.txt", f"{text}\n")


class Explanations(Observer):
    """--explain_pass. A rule meets a node many times, and its last word is the one that holds."""

    def __init__(self, ids: Collection[str]) -> None:
        self._outcomes: dict[str, dict[str, str]] = {id: {} for id in ids}

    def _asked(self, rule: Pass) -> list[dict[str, str]]:
        return [self._outcomes[id] for id in rule.all_ids() if id in self._outcomes]

    def wants_reasons(self, rule: Pass) -> bool:
        return bool(self._asked(rule))

    def declined(self, rule: Pass, node: str, reason: str) -> None:
        for outcomes in self._asked(rule):
            if not outcomes.get(node, "").startswith("rewrote"):
                outcomes[node] = f"declined '{node}': {reason}"

    def applied(self, rule: Pass, node: str | None) -> None:
        for outcomes in self._asked(rule):
            outcomes[node or ""] = "ran on the whole graph" if node is None else f"rewrote '{node}'"

    def lines(self) -> list[str]:
        nothing = ["met no node of the kind at its pattern's root"]
        return [
            f"{id} {outcome}" for id, outcomes in self._outcomes.items() for outcome in outcomes.values() or nothing
        ]


class Log(Observer):
    """--log_level INFO tells of each stage, and DEBUG of each rewrite."""

    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()

    def applied(self, rule: Pass, node: str | None) -> None:
        if node is not None:
            self._counts[rule.id] += 1
            _log.debug("%s rewrote '%s'", rule.id, node)

    def stage_finished(self, phase: str, stage: str, graph: Any) -> None:
        rewrites = "".join(f", {id} x{count}" for id, count in self._counts.items())
        _log.info("%s/%s: %d nodes%s", phase, stage, len(graph), rewrites)
        self._counts.clear()
