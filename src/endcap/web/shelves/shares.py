"""Share of shelf, from the table down to the crops."""

from collections import Counter
from datetime import date, timedelta
from typing import Annotated, Literal

from fastapi import APIRouter, Query, Request, Response

from endcap.store.questions.shares import brand_shares_of, categories, crops_behind
from endcap.store.stores import Store, monday_of
from endcap.web.access import Db, Readable, Start, Visible
from endcap.web.charts import Chart
from endcap.web.pages import page
from endcap.web.shelves.floor import Words

router = APIRouter(prefix="/stores/{store}", include_in_schema=False)
View = Literal["here", "all", "stores"]
Weeks = Annotated[int, Query(ge=1, le=53)]
Day = Annotated[date, Query(gt=date(2000, 1, 1), lt=date(3000, 1, 1))]
_CROPS, _LINES, _BRANDS = 96, 6, 40


def last_weeks(store: Store, count: int) -> list[date]:
    return [monday_of(store.day_of()) - timedelta(weeks=back) for back in reversed(range(count))]


@router.get("/share")
def share_page(
    request: Request,
    database: Db,
    store: Readable,
    visible: Visible,
    category: Words | None = None,
    view: View = "here",
    measure: Literal["facings", "length"] = "facings",
    week: Day | None = None,
) -> Response:
    among, weeks = [store] if view == "here" else visible, last_weeks(store, 8)
    with database.reading() as connection:
        known = categories(connection, [store]) or categories(connection, among)
        category = category if category is not None else known[0] if known else ""
        rows = brand_shares_of(connection, among, weeks, category, "week")
        weeks = [one for one in weeks if any(row.week and row.week <= one for row in rows)]
        week = monday_of(week) if week else max((row.week for row in rows if row.week), default=None)
        if view == "stores" and week:
            rows = brand_shares_of(connection, among, [week], category, "store")
    sizes: Counter[str] = Counter()
    for row in rows:
        sizes[row.brand] += int(row.facings.numerator)
    brands = sorted(sizes, key=lambda brand: (not brand, -sizes[brand]))
    cells = {(row.brand, row.store or row.week): getattr(row, measure) for row in rows}
    seen = {row.week for row in rows if getattr(row, measure)}
    lines = {
        brand: [(cell.value if (cell := cells.get((brand, one))) else 0) if one in seen else None for one in weeks]
        for brand in [brand for brand in brands if brand][:_LINES]
    }
    chart = Chart([f"{one.day} {one:%b}" for one in weeks], lines, per_cent=True)
    choices = {"category": category, "view": view, "measure": measure, "week": week}
    shown = {"brands": brands if view != "stores" else brands[:_BRANDS], "weeks": weeks, "cells": cells, "chart": chart}
    columns = {row.store or row.week for row in rows if getattr(row, measure)}
    return page(request, "shelves/share.html", categories=known, stores=visible, known=columns, **choices, **shown)


@router.get("/share/crops")
def crops_page(
    request: Request,
    database: Db,
    store: Readable,
    visible: Visible,
    week: Day,
    category: Words = "",
    brand: Words = "",
    view: View = "here",
    start: Start = 0,
) -> Response:
    among, week = [store] if view == "here" else visible, monday_of(week)
    with database.reading() as connection:
        crops = crops_behind(connection, among, week, category, brand, start, _CROPS)
        shares = [row for row in brand_shares_of(connection, among, [week], category, "week") if row.brand == brand]
    choices = {"week": week, "category": category, "brand": brand, "view": view}
    names = {one.key: one.name for one in among}
    return page(
        request, "shelves/crops.html", crops=crops, shares=shares, start=start, most=_CROPS, names=names, **choices
    )
