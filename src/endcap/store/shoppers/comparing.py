"""A against B, or before against after, with or without a control."""

from collections.abc import Sequence
from datetime import date

from endcap.store.shoppers.estimates import Estimate, Row, difference
from endcap.store.shoppers.measures import Measure, Place
from endcap.store.shoppers.schema import tallies
from endcap.store.shoppers.scope import Scope

_ARMS = {"A": -1, "B": 1, "control in A's days": 1, "control in B's days": -1}


class Arm(Row):
    """A against B, or before against after."""

    arm: str
    """A, B, a control, or the difference: B less A, less the control's change over the same days."""
    store: str | None = None
    """Its key."""
    category: str | None = None
    """Empty for footfall, which is entrants per hour watched."""
    first: date | None = None
    """Its first day."""
    last: date | None = None
    """Its last day."""
    days: int | None = None
    """The days that counted. With a single one, the interval cannot allow for how days differ."""
    figure: Estimate | None
    """The measure. Its interval is the wider of the one over shoppers and the one over days."""
    coverage: float | None = None
    """The share of the opening hours in which the least watched of its sensors ran."""


def compare(measure: Measure, sides: Sequence[tuple[Scope, str]]) -> list[Arm]:
    """`sides` are A and B, each with its category, and then a control over the days of each if there is one."""
    arms = [_arm(name, measure, *side) for name, side in zip(_ARMS, sides, strict=False)]
    terms = [(_ARMS[arm.arm], arm.figure) for arm in arms if arm.figure]
    return [*arms, Arm(arm="difference", figure=difference(terms) if len(terms) == len(arms) else None)]


def _arm(name: str, measure: Measure, scope: Scope, category: str) -> Arm:
    zones, daily = scope.zones_of(category), scope.daily("category", tallies.c.place == category)
    place = Place(scope, zones, daily.get(category))
    shares = [scope.share(scope.doors)] if measure in ("footfall", "attraction") else []
    shares += [] if measure == "footfall" else [scope.share(place.cameras)]
    shares += [scope.shelf_share(zones)] if measure in ("interacted", "bought", "browsed") else []
    return Arm(
        arm=name,
        store=scope.store.key,
        category=None if measure == "footfall" else category,
        first=scope.first,
        last=scope.last,
        days=place.days_of(measure),
        figure=place.estimate(measure, by_days=True),
        coverage=min(share or 0 for share in shares),
    )
