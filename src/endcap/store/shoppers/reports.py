"""Every report by name, as flat tables, and the data dictionary that their row types spell out."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import date, datetime
from types import NoneType
from typing import Any, get_args, get_type_hints

from sqlalchemy import func, select

from endcap.core.errors import EndcapError
from endcap.store.database import Database
from endcap.store.shoppers import categories, footfall, funnels, gaps, habits, heat_cells, journeys, till
from endcap.store.shoppers.comparing import Arm
from endcap.store.shoppers.estimates import Estimate, Row
from endcap.store.shoppers.schema import events
from endcap.store.shoppers.scope import Scope
from endcap.store.stores import get_store

MOST_EXPORTED, _AT_ONCE = 2_000_000, 20_000
REPORTS: dict[str, Callable[[Scope, str | None], Sequence[Row]]] = {
    "hours": footfall.hours,
    "days": footfall.days,
    "categories": categories.categories,
    "bays": funnels.bays,
    "products": funnels.products,
    "heights": habits.heights,
    "time-bands": habits.time_bands,
    "handling": habits.handling,
    "heat": heat_cells.cells,
    "paths": journeys.paths,
    "trips": journeys.trips,
    "gaps": gaps.passed_gaps,
    "till": till.till,
}
_OF_AN_ESTIMATE = {
    "low": (float, "The low end of its 95% interval."),
    "high": (float, "The high end."),
    "of": (int, "Its denominator."),
}


class EventRow(Row):
    """Single shoppers' events, for as long as the store keeps them."""

    id: str
    """Unique in the store."""
    type: str
    """crossing, visit, shelf or trip."""
    time: datetime
    """When it happened, or began."""
    source: str
    """The camera or the smart shelf."""
    shopper: str | None
    """A random key that lasts for one visit to the store."""
    line: str | None
    """Of a crossing."""
    direction: str | None
    """in or out."""
    zone: str | None
    """Of a visit, or in front of the shelf."""
    category: str | None
    """If the zone names one."""
    dwell_s: float | None
    """The length of a visit or a trip."""
    cut_off: bool | None
    """The visit touches an outage."""
    kind: str | None
    """pick_up, put_back, touch or refill."""
    bin: str | None
    """Where on the shelf."""
    sku: str | None
    """The product that moved."""
    units: int | None
    """Taken, so negative for a put-back or a refill."""
    grams: float | None
    """The change in the bin's weight."""
    height: str | None
    """top, middle or bottom."""
    confidence: float | None
    """The sensor's own estimate, from 0 to 1."""
    returning: bool | None
    """The shopper had been in the store before."""


ROW_TYPES: dict[str, type[Row]] = {
    **{name: get_args(get_type_hints(report)["return"])[0] for name, report in REPORTS.items()},
    "compare": Arm,
    "events": EventRow,
}


def shopper_report(
    database: Database,
    store: str,
    name: str,
    first: date | None = None,
    last: date | None = None,
    place: str | None = None,
) -> Sequence[Row]:
    """One of REPORTS, over the days from `first` to `last`. By default, the week up to the latest with figures."""
    if name not in REPORTS:
        raise EndcapError(f"there is no report called {name!r}; choose from {', '.join(REPORTS)}")
    with database.reading() as connection:
        return REPORTS[name](Scope(connection, get_store(connection, store), first, last), place)


def summary_of(name: str) -> str:
    return (REPORTS.get(name) or ROW_TYPES[name]).__doc__ or ""


def columns_of(kind: type[Row]) -> dict[str, tuple[type, str]]:
    """Each column's type and meaning. An estimate takes four."""
    columns = {}
    for name, field in kind.model_fields.items():
        own: Any = next(one for one in get_args(field.annotation) or [field.annotation] if one is not NoneType)
        columns[name] = float if own is Estimate else own, field.description or ""
        columns |= {f"{name}_{part}": column for part, column in _OF_AN_ESTIMATE.items() if own is Estimate}
    return columns


def flat(rows: Iterable[Row]) -> Iterator[dict[str, object]]:
    for row in rows:
        cells = dict(row)
        for name, cell in row:
            if isinstance(cell, Estimate):
                cells |= {name: cell.value} | {f"{name}_{part}": getattr(cell, part) for part in _OF_AN_ESTIMATE}
        yield cells


def event_rows(scope: Scope) -> Iterator[list[dict[str, object]]]:
    """In batches, by type and then by time."""
    c, (start, end), zone = events.c, scope.midnights[[0, -1]].tolist(), scope.store.zone
    own = (
        c.type.in_(("crossing", "visit", "shelf", "trip")),
        c.store_id == scope.store.id,
        c.time >= start,
        c.time < end,
    )
    some = select(c.time).where(*own).limit(MOST_EXPORTED + 1).subquery()
    if (scope.connection.scalar(select(func.count()).select_from(some)) or 0) > MOST_EXPORTED:
        raise EndcapError(f"that period has over {MOST_EXPORTED:,} events; export it in parts")
    query = select(c.time, c.body).where(*own).order_by(c.type, c.time).execution_options(yield_per=_AT_ONCE)
    for rows in scope.connection.execute(query).partitions():
        yield [json.loads(body) | {"time": datetime.fromtimestamp(time, zone)} for time, body in rows]
