"""The shares and means of one category, each over the days on which its two sensors ran together."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, Literal

import numpy as np

from endcap.core.arrays import Array
from endcap.store.shoppers.estimates import Estimate, across_days, mean, proportion, rate
from endcap.store.shoppers.scope import Scope
from endcap.store.shoppers.stays import Counts

Measure = Literal["attraction", "stopped", "attention_s", "interacted", "bought", "browsed", "footfall"]


class Place:
    def __init__(self, scope: Scope, zones: Sequence[str], daily: Counts | None) -> None:
        self.scope, self.cameras = scope, scope.cameras(zones)
        self.shelves = [watch for zone in zones if (watch := scope.coverage.of("shelf", zone))]
        self.daily: Any = daily or Counts(*np.zeros((len(Counts._fields), len(scope.days))))
        self.total = Counts(*np.sum(self.daily, 1).tolist())

    @property
    def has_camera(self) -> bool:
        return any(self.cameras) or self.total.people > 0

    @property
    def has_shelf(self) -> bool:
        return bool(self.shelves or self.total.touched or self.total.unnamed)

    @property
    def sees_takes(self) -> bool:
        """A plain camera sees a reach, and not what came of it."""
        return self.has_shelf and (self.total.units_taken > 0 or not self.total.unclear)

    @property
    def names_shoppers(self) -> bool:
        """Scales alone count units, and say nothing of how many people took them."""
        return self.total.touched > 0 or (self.has_shelf and self.has_camera and not self.total.unnamed)

    def estimate(self, measure: Measure, by_days: bool = False) -> Estimate | None:
        tops, bottoms = self._daily(measure)
        pooled: Callable[[float, float], Estimate | None] = rate if measure == "footfall" else proportion
        if measure == "attention_s":
            found = mean(float(tops.sum()), self.total.squares, float(bottoms.sum()))
        else:
            found = pooled(float(tops.sum()), float(bottoms.sum()))
        if found and measure != "footfall" and self.scope.is_small(min(found.of, self.total.people or found.of)):
            return None
        return across_days(found, tops, bottoms) if by_days else found

    def days_of(self, measure: Measure) -> int:
        return int(np.count_nonzero(self._daily(measure)[1]))

    def _daily(self, measure: Measure) -> tuple[Array, Array]:
        daily, scope = self.daily, self.scope
        if measure == "footfall":
            hours = np.mean([door.seconds(scope.open_hours) for door in scope.doors] or [0 * scope.entrants], 0) / 3600
            return scope.entrants * (hours > 0), hours
        if measure == "attraction":
            usable = scope.together([*scope.doors, *self.cameras]) * self.has_camera
            return daily.people * usable, scope.entrants * usable
        if measure in ("stopped", "attention_s"):
            return daily.stopped if measure == "stopped" else daily.seconds, daily.people
        acted = {"interacted": daily.touched, "bought": daily.kept, "browsed": daily.touched - daily.kept}[measure]
        usable = self._sensed * (measure == "interacted" or self.sees_takes)
        return acted * usable, daily.people * usable

    @cached_property
    def _sensed(self) -> Array:
        return np.asarray(self.scope.together([*self.cameras, *self.shelves]) * self.names_shoppers)
