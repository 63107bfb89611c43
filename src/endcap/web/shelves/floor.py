"""The manager's pages: gaps, trends and where things are."""

from datetime import timedelta
from typing import Annotated

from fastapi import APIRouter, Form, Query, Request, Response

from endcap.core.errors import EndcapError
from endcap.store.columns import now
from endcap.store.questions.floor import Period, gaps_of, trend, where_is
from endcap.store.schema import gaps
from endcap.store.settling import tick_gap
from endcap.store.shoppers.gaps import passers
from endcap.store.stores import bays_of
from endcap.web.access import Asker, Db, Readable, RowId, Writable
from endcap.web.charts import Chart
from endcap.web.pages import home_of, page, see

router = APIRouter(prefix="/stores/{store}", include_in_schema=False)
Words = Annotated[str, Query(max_length=200, pattern=r"^[^\x00]*$")]
_MOST_GAPS = 500


def shelf_chart(periods: list[Period]) -> Chart:
    series = {
        "Availability": [p.availability.value for p in periods],
        "Compliance": [p.compliance.value for p in periods],
    }
    return Chart([f"{p.start.day} {p.start:%b}" for p in periods], series, per_cent=True, is_sampled=True)


@router.get("/gaps")
def gaps_page(request: Request, database: Db, store: Readable) -> Response:
    with database.reading() as connection:
        waiting = gaps_of(connection, store, limit=_MOST_GAPS)
        closed = gaps_of(connection, store, gaps.c.closed_at > now() - timedelta(2), closed=True, limit=30)
        passed = passers(connection, store, waiting)
    return page(request, "shelves/gaps.html", gaps=waiting, closed=closed, passed=passed, most=_MOST_GAPS)


@router.post("/gaps/{gap_id}")
def tick(database: Db, store: Writable, asker: Asker, gap_id: RowId, done: Annotated[bool, Form()]) -> Response:
    tick_gap(database, store, gap_id, done, asker.name)
    return see(f"{home_of(store)}/gaps")


@router.get("/trends")
def trends_page(
    request: Request,
    database: Db,
    store: Readable,
    days: Annotated[int, Query(ge=1, le=731)] = 28,
    bay: Annotated[int, Query(ge=0, lt=2**63)] = 0,
) -> Response:
    step = 1 if days <= 35 else 7
    with database.reading() as connection:
        periods, bays = trend(connection, store, days, step, bay), [(b.id, b.name) for b in bays_of(connection, store)]
        whole = trend(connection, store, span := (store.day_of() - periods[0].start).days + 1, span + 7, bay)[0]
    chart = shelf_chart(periods)
    hours = [None if p.median_refill_s is None else round(p.median_refill_s / 3600, 1) for p in periods]
    charts = {
        "shelf": chart,
        "gaps": Chart(chart.labels, {"New gaps": [period.gaps_opened for period in periods]}),
        "refill": Chart(chart.labels, {"Hours": hours}),
    }
    return page(
        request,
        "shelves/trends.html",
        periods=periods,
        whole=whole,
        charts=charts,
        bays=bays,
        bay=bay,
        days=days,
        step=step,
    )


@router.get("/find")
def find_page(request: Request, database: Db, store: Readable, q: Words = "") -> Response:
    try:
        with database.reading() as connection:
            places, empty = where_is(connection, store, q) if q.strip() else ([], [])
    except EndcapError as error:
        return page(request, "shelves/find.html", q=q, places=[], gaps=[], fault=str(error))
    return page(request, "shelves/find.html", q=q, places=places, gaps=empty, fault=None)
