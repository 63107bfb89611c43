"""How shoppers behave at the shelf: the heights they take from, and how time and handling go with buying."""

from bisect import bisect_right
from collections import defaultdict
from typing import Any, get_args

import numpy as np

from endcap.core.events import Height
from endcap.store.shoppers.estimates import Estimate, Row, mean, proportion
from endcap.store.shoppers.scope import Scope
from endcap.store.shoppers.stays import MOST_ACTIONS, Counts, Topic

_BANDS_S = (0, 3, 5, 10, 20, 30, 60, 120)


class Takes(Row):
    height: str
    """The top, middle or bottom third of the bay, or "not stated"."""
    units_taken: int
    """Refills are left out."""
    units_returned: int
    """Units that were put back at this height."""
    share: Estimate | None
    """Of all units taken."""
    shelf_coverage: float | None
    """The share of the opening hours in which the products' sensors worked."""


class _Buyers(Row):
    withheld: bool
    """The group is too small for its figures to be shown."""
    shoppers: int | None
    """Counted once in each category that they passed."""
    attention_s: Estimate | None
    """Their mean seconds in the category's zones."""
    bought: Estimate | None
    """The share of them that took more than they put back."""
    camera_coverage: float | None
    """The share of the opening hours in which the zones were watched."""
    shelf_coverage: float | None
    """The same for the products' sensors."""


class TimeBand(_Buyers):
    from_s: int
    """The least time at the shelf in this group."""
    under_s: int | None
    """The next group's."""


class Handling(_Buyers):
    actions: int
    """Touches, pick-ups and put-backs by one shopper in one category; 6 stands for 6 or more."""


def heights(scope: Scope, place: str | None = None) -> list[Takes]:
    """Takes by shelf height, in all categories or in one."""
    totals = scope.totals("height", place, fields=("units_taken", "units_returned"))
    taken, coverage = sum(counts.units_taken for counts in totals.values()), scope.shelf_share(_sensed(scope, place))
    return [
        Takes(
            height=height or "not stated",
            units_taken=round(counts.units_taken),
            units_returned=round(counts.units_returned),
            share=proportion(counts.units_taken, taken),
            shelf_coverage=coverage,
        )
        for height in (*get_args(Height), "")
        if (counts := totals.get((height,)))
    ]


def time_bands(scope: Scope, place: str | None = None) -> list[TimeBand]:
    """Time at the shelf against purchases, in the categories whose shelves name shoppers."""
    groups = _groups(scope, "dwell", place, _BANDS_S)
    ends = dict(zip(_BANDS_S, (*_BANDS_S[1:], None), strict=True))
    return [TimeBand(from_s=start, under_s=ends[start], **figures) for start, figures in groups.items()]


def handling(scope: Scope, place: str | None = None) -> list[Handling]:
    """Time at the shelf and purchases, by the number of actions."""
    groups = _groups(scope, "actions", place, tuple(range(MOST_ACTIONS + 1)))
    return [Handling(actions=actions, **figures) for actions, figures in groups.items()]


def _groups(scope: Scope, topic: Topic, place: str | None, starts: tuple[int, ...]) -> dict[int, dict[str, Any]]:
    totals = scope.totals(topic, place, ("place", "item"), ("people", "seconds", "squares", "picked_up", "kept"))
    sensed, parts = {name for (name, _), counts in totals.items() if counts.picked_up}, defaultdict(list)
    for (name, item), counts in totals.items():
        if name in sensed:
            parts[starts[bisect_right(starts, int(item)) - 1]].append(counts)
    zones = [zone for name in sensed for zone in scope.zones_of(name)]
    coverage = {"camera_coverage": scope.share(scope.cameras(zones)), "shelf_coverage": scope.shelf_share(zones)}
    groups = dict[int, dict[str, Any]]()
    for start in sorted(parts):
        counts = Counts(*np.sum(parts[start], 0).tolist())
        shown = not scope.is_small(counts.people)
        groups[start] = coverage | {
            "withheld": not shown,
            "shoppers": round(counts.people) if shown else None,
            "attention_s": mean(counts.seconds, counts.squares, counts.people) if shown else None,
            "bought": proportion(counts.kept, counts.people) if shown else None,
        }
    return groups


def _sensed(scope: Scope, category: str | None) -> list[str]:
    return [zone for zone in scope.zones_of(category) if zone in scope.coverage.places("shelf")]
