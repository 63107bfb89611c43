"""Numbers laid out for the macros in charts.html."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

_LABELS = 7


@dataclass(frozen=True)
class Chart:
    labels: Sequence[str]
    series: Mapping[str, Sequence[float | None]]
    """A value for each label. None is no data, and is never drawn as zero."""
    per_cent: bool = False
    """Whether 1 is shown as 100%."""
    is_sampled: bool = False
    """For a line through spot checks: it is dashed between them, and its axis need not start at zero."""

    @cached_property
    def ticks(self) -> list[float]:
        """Round values, from the bottom up."""
        known = [value for values in self.series.values() for value in values if value is not None]
        most = max([0, *known]) or 1
        least = min(0.9 * most, *known) if self.is_sampled and known else 0
        power = 10.0 ** math.floor(math.log10((most - least) / 4))
        step = next(size * power for size in (1, 2, 5, 10) if 5 * size * power >= most - least - 1e-9)
        step = max(step, 1) if known and all(isinstance(value, int) for value in known) and not self.per_cent else step
        return [step * n for n in range(math.floor(least / step + 1e-9), math.ceil(most / step - 1e-9) + 1)]

    @property
    def label_step(self) -> int:
        return max(1, math.ceil(len(self.labels) / _LABELS))

    def text(self, value: float | None) -> str:
        if value is None:
            return "no data"
        return f"{round(100 * value, 1):g}%" if self.per_cent else f"{round(value, 2):,.10g}"

    def height(self, value: float) -> float:
        """Per cent of the plot."""
        return round(100 * (value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0]), 2)

    def runs(self, values: Sequence[float | None]) -> list[str]:
        """SVG points for each unbroken stretch, in a 100 x 100 box."""
        stretches = groupby(enumerate(values), lambda point: point[1] is not None)
        return [
            " ".join(f"{100 * (n + 0.5) / len(values):.2f},{100 - self.height(value or 0):.2f}" for n, value in run)
            for is_known, run in stretches
            if is_known
        ]
