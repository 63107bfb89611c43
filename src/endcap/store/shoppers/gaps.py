"""The shoppers who passed each gap while it was open."""

import time
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any, NamedTuple

import numpy as np
from sqlalchemy import Connection, bindparam, case, func, or_, select

from endcap.io.folders import name_key
from endcap.store.schema import bays, gaps
from endcap.store.shoppers.coverage import share
from endcap.store.shoppers.estimates import Row
from endcap.store.shoppers.schema import events, quarter_hours
from endcap.store.shoppers.scope import Scope
from endcap.store.shoppers.sums import QUARTER_S
from endcap.store.stores import Store, StoreBay, bays_of

_MANY = 1000
_q, _e = quarter_hours.c, events.c
_AT_ENDS = (func.sum(case((_q.quarter == bindparam(end), _q.people), else_=0)) for end in ("first", "last"))
_PEOPLE = select(func.sum(_q.people), *_AT_ENDS).where(
    _q.store_id == bindparam("store"),
    _q.topic == "zone",
    _q.place == bindparam("zone"),
    _q.quarter.between(bindparam("first"), bindparam("last")),
)
_ARRIVALS = select(func.min(_e.time)).where(
    _e.store_id == bindparam("store"),
    _e.type == "visit",
    _e.time >= bindparam("start"),
    _e.time < bindparam("end"),
    _e.zone == bindparam("zone"),
).group_by(func.coalesce(_e.shopper, _e.id))  # fmt: skip


class PassedGap(Row):
    gap: int
    """Its id."""
    bay: str
    """Its bay's name."""
    shelf: int
    """From the top."""
    sku: str | None
    """What belongs there, if a planogram says."""
    name: str | None
    """From the catalogue."""
    first_seen: datetime
    """In a photo. It may have been empty for longer."""
    closed: datetime | None
    """Empty while it is open."""
    zone: str | None
    """The zone in front of the bay. Empty if no camera watches it."""
    passed: int | None
    """Shoppers who came into that zone from then until it closed, or until now."""
    camera_coverage: float | None
    """The share of the opening hours in that time in which the zone was watched."""


def passed_gaps(scope: Scope, place: str | None = None, most: int | None = None) -> list[PassedGap]:
    """The shoppers who passed each gap that was open in the period, of all bays or of one. Open gaps come first."""
    start, end = (datetime.fromtimestamp(moment, UTC) for moment in scope.midnights[[0, -1]])
    query = (
        select(gaps, bays.c.name.label("bay"))
        .join(bays)
        .where(gaps.c.store_id == scope.store.id, *([bays.c.name == place] if place else []))
    )
    query = query.where(gaps.c.first_seen < end, or_(gaps.c.closed_at.is_(None), gaps.c.closed_at > start))
    query = query.order_by(gaps.c.closed_at.is_not(None), gaps.c.first_seen.desc(), gaps.c.id).limit(most)
    found, local = scope.connection.execute(query).all(), scope.store.zone
    traffic = passers(scope.connection, scope.store, found)
    return [
        PassedGap(
            gap=gap.id,
            bay=gap.bay,
            shelf=gap.shelf,
            sku=gap.sku,
            name=scope.names.get(gap.sku),
            first_seen=gap.first_seen.astimezone(local),
            closed=gap.closed_at and gap.closed_at.astimezone(local),
            **traffic[gap.id]._asdict(),
        )
        for gap in found
    ]


class Passers(NamedTuple):
    zone: str | None = None
    passed: int | None = None
    camera_coverage: float | None = None


def passers(connection: Connection, store: Store, found: Sequence[Any]) -> dict[int, Passers]:
    """By id, for gaps that have an `id`, a `bay` by name, `first_seen` and `closed_at`."""
    if not found:
        return {}
    first, last = min(store.day_of(g.first_seen) for g in found), max(store.day_of(g.closed_at) for g in found)
    scope, traffic = Scope.at_most(connection, store, first, last), {}
    known = watched_zones(scope)
    zones = {bay.name: zone_of(bay, scope.rules.zones, known) for bay in bays_of(connection, store)}
    cameras = {zone: scope.coverage.of("zone", zone) for zone in zones.values() if zone}
    for gap in found:
        traffic[gap.id] = Passers()
        if zone := zones[gap.bay]:
            since, until = gap.first_seen.timestamp(), gap.closed_at.timestamp() if gap.closed_at else time.time()
            passed = _arrivals(connection, store, zone, since, until)
            seen = passed or cameras[zone].seconds(np.array([[since, until]])).any()
            coverage = share([cameras[zone]], scope.open_hours.clip(since, until))
            traffic[gap.id] = Passers(zone, passed if seen else None, coverage)
    return traffic


def watched_zones(scope: Scope) -> list[str]:
    return sorted({*scope.coverage.places("zone"), *scope.places("zone")})


def zone_of(bay: StoreBay, chosen: dict[str, str], zones: Sequence[str]) -> str | None:
    by_key = {name_key(zone): zone for zone in zones}
    return chosen.get(bay.name) or by_key.get(name_key(bay.name)) or by_key.get(name_key(bay.category or ""))


def _arrivals(connection: Connection, store: Store, zone: str, start: float, end: float) -> int:
    """The quarter hours at the two ends are split by their visits, or by time if those are many or expired."""
    first, last, place = int(start // QUARTER_S), int(end // QUARTER_S), {"store": store.id, "zone": zone}
    total, *ends = connection.execute(_PEOPLE, place | {"first": first, "last": last}).one()
    for quarter, people in dict(zip((first, last), ends, strict=True)).items():
        if people:
            span = {"start": quarter * QUARTER_S, "end": (quarter + 1) * QUARTER_S}
            times = np.array(connection.scalars(_ARRIVALS, place | span).all() if people < _MANY else [])
            times = times if len(times) else np.arange(span["start"], span["end"])
            total -= people * np.mean((times < start) | (times >= end))
    return round(float(total or 0))
