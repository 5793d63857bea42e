"""What a verification found."""

from __future__ import annotations

import dataclasses
import math
from typing import Any, NamedTuple


class Comparison(NamedTuple):
    """One tensor in one run. `error` is the largest difference as a share of its scale.

    For indices it is the share of them that differ.
    """

    name: str
    shape: tuple[int, ...]
    error: float
    tolerance: float

    @property
    def passed(self) -> bool:
        return self.error <= self.tolerance

    def __str__(self) -> str:
        error = "its shape or its NaNs differ" if math.isinf(self.error) else f"error {self.error:.1e}"
        sizes = ",".join(map(str, self.shape))
        return f"{self.name} [{sizes}]: {error}, tolerance {self.tolerance:.1e}: {'ok' if self.passed else 'DIFFERS'}"


@dataclasses.dataclass(frozen=True)
class Verification:
    # The two things that were compared, in words.
    written: str
    reference: str
    # Each output, once for each set of inputs.
    outputs: tuple[Comparison, ...]
    # What this comparison cannot show.
    unproved: tuple[str, ...] = ()
    # After a mismatch: a key of `_CAUSES`; the pass's id or the extractor's op; and the first tensor of the source
    # that differs.
    cause: str | None = None
    culprit: str | None = None
    first_difference: str | None = None
    # Inner tensors in running order, after a mismatch or for a report.
    layers: tuple[Comparison, ...] = ()
    # The outputs again, with the runtime's default optimizations, where those make a difference.
    optimized: tuple[Comparison, ...] = ()
    # Inner tensors that count too, since the outputs say little.
    inner: tuple[Comparison, ...] = ()
    # What `layers` were compared with, in words, if they were.
    layers_reference: str | None = None

    @property
    def passed(self) -> bool:
        return all(item.passed for item in (*self.outputs, *self.optimized, *self.inner))

    def __str__(self) -> str:
        lines = [f"{self.written} {'matches' if self.passed else 'does not match'} {self.reference}."]
        lines += [f"  {item}" for item in self.outputs]
        for title, items in (("With the runtime's default optimizations", self.optimized), ("Inside", self.inner)):
            if failed := [item for item in items if not item.passed]:
                lines += [f"{title}:", *(f"  {item}" for item in failed[:_SHOWN])]
            elif items:
                lines.append(f"{title}, {len(items)} comparison(s) match too.")
        if self.first_difference:
            lines.append(f"The first source tensor that differs is '{self.first_difference}'.")
        if self.cause:
            is_unnamed = self.cause == "extractor" and not self.culprit
            lines.append(f"Cause: {_UNNAMED if is_unnamed else _CAUSES[self.cause].format(self.culprit)}")
        return "\n".join([*lines, *(f"Not proved: {item}" for item in self.unproved)])

    def as_json(self) -> dict[str, Any]:
        def rows(items: tuple[Comparison, ...]) -> list[dict[str, Any]]:
            return [item._asdict() | {"error": item.error if math.isfinite(item.error) else None} for item in items]

        tables = {name: rows(getattr(self, name)) for name in ("outputs", "layers", "optimized", "inner")}
        return vars(self) | {"passed": self.passed} | tables


_SHOWN = 10
_UNNAMED = (
    "the graph differs before any pass has run, so the reader or an extractor. No op can be named without the "
    "framework's inner tensors."
)
_CAUSES = {
    "data": "probably the recorded data, since the source in its own framework does not give those outputs either.",
    "compression": "--compress_weights. Without it the model matches.",
    "optimizations": "the runtime's default optimizations. Without them the model matches.",
    "fp16": "FP16 compression. With --compress_to_fp16=False the model matches.",
    "pass": "the pass {}.",
    "extractor": "the extractor of {}. The graph differs before any pass has run.",
    "runtime": "the writer or the runtime. The optimized graph still gives the right numbers in NumPy.",
}
