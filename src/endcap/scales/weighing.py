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
        self._changes += (settled := self._finders[bin].add(times, grams))
        health.add(times, grams, self._finders[bin].clean, unusable)
        return settled

    def forget(self, before: float) -> None:
        """Keeps the memory of an endless stream flat."""
        self._changes = [change for change in self._changes if change.end >= before]
        for health in self._health.values():
            health.forget(before)

    def so_far(self) -> tuple[list[WeightChange], list[BinLog]]:
        """As if the readings ended here. More may still be added."""
        return sorted(self._changes + self.unsettled(), key=lambda change: (change.time, change.bin)), self.logs()

    def unsettled(self) -> list[WeightChange]:
        """The changes that would follow if the readings ended here."""
        finders = (copy.copy(finder) for finder in self._finders.values())
        return [change for finder in finders for change in finder.add(np.zeros(0), np.zeros(0), last=True)]

    def logs(self) -> list[BinLog]:
        return [health.log(self._finders[bin].noise, self.span or Span(0, 0)) for bin, health in self._health.items()]
