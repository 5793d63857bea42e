"""Runs the layout sweep again, now that the windows are channels-last."""

from __future__ import annotations

from mo.plugin import BackReplacementPattern, Builder

from ...middle import cleanup, layout


class CancelChannelsLastTransposes(BackReplacementPattern):
    """The Transposes around the windows meet and cancel, as they did in the other direction."""

    stage = "legalize"

    def run(self, b: Builder) -> None:
        for whole in (cleanup.MergeCommonSubexpressions, layout.SinkTransposes) * 2:
            whole(self.context).run(b)
            b.graph.remove_dead()
