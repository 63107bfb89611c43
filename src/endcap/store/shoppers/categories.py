"""Attraction, attention and action for each category."""

from collections import defaultdict

from endcap.store.shoppers.estimates import Estimate, Row, median, proportion
from endcap.store.shoppers.measures import Place
from endcap.store.shoppers.scope import Scope
from endcap.store.shoppers.stays import Counts


class Category(Row):
    category: str
    """A zone, or the zones that name this category."""
    withheld: bool
    """Too few shoppers passed for their figures to be shown."""
    passed: int | None
    """Shoppers who were in its zones, each counted once. Staff are left out."""
    attraction: Estimate | None
    """Shoppers who passed, over those who entered the store."""
    stopped: Estimate | None
    """The share of those who passed that stayed 3 s or more."""
    attention_s: Estimate | None
    """Mean seconds in its zones, of those who passed."""
    median_s: float | None
    """Their median, interpolated within bands of time."""
    cut_off: int | None
    """Stays that touched an outage, and may have been longer."""
    interacted: Estimate | None
    """The share of those who passed that touched, took or put back something."""
    bought: Estimate | None
    """The share that took more than they put back. Only a till can say that they paid."""
    browsed: Estimate | None
    """The share that interacted and kept nothing."""
    returning: Estimate | None
    """The share that had been in the store before, of those whose appearance was compared."""
    entrance_coverage: float | None
    """The share of the opening hours in which the entrances were watched."""
    camera_coverage: float | None
    """The same for its zones."""
    shelf_coverage: float | None
    """The same for its products' sensors."""


def categories(scope: Scope, place: str | None = None) -> list[Category]:
    """Attraction, attention and action by category."""
    daily, bands, rows = scope.daily("category"), defaultdict[str, dict[int, Counts]](dict), []
    for (name, band), counts in scope.totals(
        "dwell", place, ("place", "item"), ("people", "seconds", "squares")
    ).items():
        bands[name][int(band)] = counts
    for name in [place] if place else sorted({*daily, *scope.coverage.categories.values()}):
        own = Place(scope, zones := scope.zones_of(name), daily.get(name))
        total, small = own.total, scope.is_small(own.total.people)
        shown = own.has_camera and not small
        rows.append(
            Category(
                category=name,
                withheld=small,
                passed=round(total.people) if shown else None,
                attraction=own.estimate("attraction"),
                stopped=own.estimate("stopped"),
                attention_s=own.estimate("attention_s"),
                median_s=median(bands[name]) if shown else None,
                cut_off=round(total.cut_off) if shown else None,
                interacted=own.estimate("interacted"),
                bought=own.estimate("bought"),
                browsed=own.estimate("browsed"),
                returning=None if scope.is_small(total.compared) else proportion(total.came_back, total.compared),
                entrance_coverage=scope.share(scope.doors),
                camera_coverage=scope.share(own.cameras),
                shelf_coverage=scope.shelf_share(zones),
            )
        )
    return sorted(rows, key=lambda row: -(row.passed or 0))
