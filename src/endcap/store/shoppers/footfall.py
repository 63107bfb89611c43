"""People through the doors."""

import time
from datetime import date, datetime
from typing import Any

import numpy as np
from sqlalchemy import select

from endcap.core.arrays import Array
from endcap.store.shoppers.coverage import Watch
from endcap.store.shoppers.estimates import Row
from endcap.store.shoppers.schema import quarter_hours
from endcap.store.shoppers.scope import Scope
from endcap.store.shoppers.sums import QUARTER_S


class Hour(Row):
    hour: datetime
    """Its start, with the store's offset from UTC. The day on which the clocks go back has 25."""
    entered: int | None
    """Crossings inwards. Empty if the lines were not watched at all."""
    left: int | None
    """Crossings outwards."""
    coverage: float | None
    """The share of the hour in which the lines were watched."""


class Day(Row):
    day: date
    """In the store's time zone."""
    entered: int | None
    """Crossings inwards. Empty if the lines were not watched at all."""
    left: int | None
    """Crossings outwards."""
    coverage: float | None
    """The share of the opening hours in which the lines were watched."""


def hours(scope: Scope, place: str | None = None) -> list[Hour]:
    """Footfall by hour, at the entrances or at one line."""
    edges = np.concatenate([*(np.arange(start, end, 3600) for start, end in scope.whole_days), scope.midnights[-1:]])
    figures, zone = _figures(scope, place, edges, np.column_stack([edges[:-1], edges[1:]])), scope.store.zone
    return [
        Hour(hour=datetime.fromtimestamp(at, zone), **own) for at, own in zip(edges.tolist(), figures, strict=False)
    ]


def days(scope: Scope, place: str | None = None) -> list[Day]:
    """Footfall by day, at the entrances or at one line."""
    figures = _figures(scope, place, scope.midnights, scope.open_hours)
    return [Day(day=day, **own) for day, own in zip(scope.days, figures, strict=True)]


def _figures(scope: Scope, line: str | None, edges: Array, due: Array) -> list[dict[str, Any]]:
    """Between each two edges. `due` is the part of that time in which the lines should have been watched."""
    lines, c, counts = [line] if line else scope.entrances, quarter_hours.c, []
    own = select(c.quarter, c.people).where(c.store_id == scope.store.id, c.place.in_(lines))
    own = own.where(c.quarter >= int(edges[0] // QUARTER_S), c.quarter < int(edges[-1] // QUARTER_S))
    for way in ("in", "out"):
        rows = scope.connection.execute(own.where(c.topic == way)).all()
        counts.append(np.histogram([row[0] * QUARTER_S for row in rows], edges, weights=[row[1] for row in rows])[0])
    watches, due = [scope.coverage.of("line", line) for line in lines] or [Watch()], due.clip(max=time.time())
    whole = np.column_stack([edges[:-1], edges[1:]])
    known = np.any([*counts, *(watch.seconds(whole) for watch in watches)], 0)
    watched = np.mean([watch.seconds(due) for watch in watches], 0)
    return [
        {
            "entered": round(entered) if seen else None,
            "left": round(left) if seen else None,
            "coverage": round(seconds / length, 6) if length else None,
        }
        for entered, left, seen, seconds, length in np.column_stack([*counts, known, watched, np.diff(due)]).tolist()
    ]
