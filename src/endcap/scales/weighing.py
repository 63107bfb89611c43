"""All the bins of a shelf, from readings to weight changes. A recording is only a stream that ends."""

import copy

import numpy as np
from numpy.typing import ArrayLike

from endcap.core.errors import EndcapError
from endcap.core.scales import BinLog, WeightChange
from endcap.core.tracks import Span
from endcap.scales.changes import ChangeFinder
from endcap.scales.health import Health
from endcap.scales.layout import Layout

_HEAVIEST_GRAMS, _MOST_LATENESS_S = 2_000_000, 5.0


class OutOfOrderError(EndcapError):
    def __init__(self, bin: str, time: float, latest: float) -> None:
        super().__init__(f"a reading of bin {bin!r} is {latest - time:.0f} s older than one before it; sort by time")


class Scales:
    def __init__(self, layout: Layout) -> None:
        self._finders = {bin.id: ChangeFinder(bin.id, bin.unit_grams) for bin in layout.bins}
        self._health = {bin.id: Health(bin.id) for bin in layout.bins}
        self._changes: list[WeightChange] = []
        self.span: Span | None = None

    def add(self, bin: str, times: ArrayLike, grams: ArrayLike) -> list[WeightChange]:
        """Readings in any order, with NaN for a failed one. Returns the changes that they settle."""
        if bin not in self._finders:
            raise EndcapError(f"bin {bin!r} is not in the layout")
        times, grams, health = np.ravel(times).astype(float), np.ravel(grams).astype(float), self._health[bin]
        if not len(times):
            return []
        if (times[1:] < times[:-1]).any():
            order = np.argsort(times, kind="stable")
            times, grams = times[order], grams[order]
        if times[0] < health.latest - _MOST_LATENESS_S:
            raise OutOfOrderError(bin, times[0], health.latest)
        span = self.span or Span(np.inf, -np.inf)
        self.span = Span(min(span.start, float(times[0])), max(span.end, float(times[-1])))
        usable = (np.abs(grams) < _HEAVIEST_GRAMS) & (times >= health.latest)
        if unusable := len(times) - int(np.count_nonzero(usable)):
            times, grams = times[usable], grams[usable]
        health.add(times, grams, unusable)
        self._changes += (settled := self._finders[bin].add(times, grams))
        return settled

    def so_far(self) -> tuple[list[WeightChange], list[BinLog]]:
        """As if the readings ended here. More may still be added."""
        finders = {bin: copy.copy(finder) for bin, finder in self._finders.items()}
        last = [change for finder in finders.values() for change in finder.add(np.zeros(0), np.zeros(0), last=True)]
        logs = [health.log(finders[bin].noise, self.span or Span(0, 0)) for bin, health in self._health.items()]
        return sorted(self._changes + last, key=lambda change: (change.time, change.bin)), logs
