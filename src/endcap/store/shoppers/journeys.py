"""Shoppers who were followed through the store."""

from collections import Counter

import numpy as np

from endcap.store.shoppers.estimates import Estimate, Row, mean, median, proportion
from endcap.store.shoppers.scope import Scope
from endcap.store.shoppers.stays import Counts


class Step(Row):
    origin: str
    """A category at which shoppers stopped."""
    destination: str
    """The next at which they stopped. Steps taken by too few shoppers are left out."""
    shoppers: int
    """Each counts once for a step."""
    share: Estimate | None
    """Of all steps from the origin."""
    camera_coverage: float | None
    """The share of the opening hours in which the less watched of the two was watched."""


class Trips(Row):
    withheld: bool
    """Too few shoppers were followed for their figures to be shown."""
    shoppers: int | None
    """Followed from an entrance to an exit."""
    followed: Estimate | None
    """Their share of all who entered. Long trips are lost more often than short ones."""
    mean_s: Estimate | None
    """Mean time in the store."""
    median_s: float | None
    """Its median, interpolated within bands of time."""
    returning: Estimate | None
    """The share that had been in the store before, of those whose appearance was compared."""
    entrance_coverage: float | None
    """The share of the opening hours in which the entrances were watched."""


def paths(scope: Scope, place: str | None = None) -> list[Step]:
    """Paths between categories, from all or from one."""
    totals, leaving = scope.totals("path", place, ("place", "item"), ["people"]), Counter[str]()
    for (origin, _), counts in totals.items():
        leaving[origin] += round(counts.people)
    watched = {name: scope.share(scope.cameras(scope.zones_of(name))) or 0 for name in set().union(*totals)}
    return [
        Step(
            origin=origin,
            destination=destination,
            shoppers=round(counts.people),
            share=proportion(counts.people, leaving[origin]),
            camera_coverage=min(watched[origin], watched[destination]),
        )
        for (origin, destination), counts in sorted(totals.items(), key=lambda step: (-step[1].people, step[0]))
        if not scope.is_small(counts.people)
    ]


def trips(scope: Scope, place: str | None = None) -> list[Trips]:
    """Time in the store and returning shoppers, as one row, or none if nobody was followed."""
    if not (bands := {int(band): counts for (band,), counts in scope.totals("trip").items()}):
        return []
    total = Counts(*np.sum(list(bands.values()), 0).tolist())
    shown = not scope.is_small(total.people)
    return [
        Trips(
            withheld=not shown,
            shoppers=round(total.people) if shown else None,
            followed=proportion(total.people, float(scope.entrants.sum())) if shown else None,
            mean_s=mean(total.seconds, total.squares, total.people) if shown else None,
            median_s=median(bands) if shown else None,
            returning=None if scope.is_small(total.compared) else proportion(total.came_back, total.compared),
            entrance_coverage=scope.share(scope.doors),
        )
    ]
