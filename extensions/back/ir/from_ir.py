"""Lets IR be read and written any number of times without growing."""

from __future__ import annotations

from mo.plugin import FrontReplacementPattern, SourceGraph


class KeepRuntimeArithmetic(FrontReplacementPattern):
    """An IR means what OpenVINO computes for it, so the corrections that wrap a layer are not added to it again."""

    format = "ir"
    disables = (
        "InfiniteExtremes", "InfiniteDivisor", "InfiniteDoubles", "RoundToHalf", "SoftPlusTail", "ExactIntegerDivision",
        "ResizeAxisThatKeepsItsSize", "CropResizedByScale", "ZeroEmptyBoxes", "SuppressAllByScore",
        "StopBackwardRange", "StopBackwardSlice", "PadRealSignal",
    )  # fmt: skip

    def run(self, graph: SourceGraph) -> None:
        """`disables` does the work."""
