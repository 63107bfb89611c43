"""The shelves' figures as a workbook."""

from collections.abc import Iterator
from urllib.parse import urlencode

from fastapi import APIRouter, Request, Response
from sqlalchemy import Connection

from endcap.core.compliance import Ratio
from endcap.io.workbooks import Link, Table
from endcap.store.questions.floor import gaps_of, trend
from endcap.store.questions.shares import brand_shares_of
from endcap.store.stores import Store
from endcap.web.access import Db, Readable, Visible
from endcap.web.pages import download, home_of
from endcap.web.shelves.shares import View, Weeks, last_weeks

router = APIRouter(include_in_schema=False)
_Rows = Iterator[list[object]]
_SHARE = "week category brand facings all_facings share_of_facings length_mm all_length_mm share_of_length crops"
_WEEKS = "week audits present products_checked share_available right facings_checked share_compliant share_checked"
_GAPS = "aisle bay shelf position sku product facings first_seen lost_sales_a_week"


@router.get("/stores/{store}/export.xlsx")
def export(
    request: Request, database: Db, store: Readable, visible: Visible, view: View = "here", weeks: Weeks = 8
) -> Response:
    among, site = [store] if view == "here" else visible, str(request.base_url).rstrip("/")
    with database.reading() as connection:
        sheets = [
            _sheet("Share", _SHARE, {one: _shares(connection, one, weeks, site) for one in among}),
            _sheet("Weeks", _WEEKS, {one: _weeks(connection, one, weeks) for one in among}),
            _sheet("Open gaps", _GAPS, {one: _gaps(connection, one) for one in among}),
        ]
    return download(f"shelves-{store.key if view == 'here' else 'all'}-{store.day_of()}.xlsx", sheets)


def _sheet(name: str, header: str, rows: dict[Store, _Rows]) -> Table:
    return Table(name, ["store", *header.split()], [[store.name, *row] for store, own in rows.items() for row in own])


def _cells(ratio: Ratio | None) -> list[object]:
    return list(vars(ratio).values()) if ratio else [None] * 3


def _shares(connection: Connection, store: Store, weeks: int, site: str) -> _Rows:
    for row in brand_shares_of(connection, [store], last_weeks(store, weeks), None, "week"):
        query = urlencode({"week": row.week, "category": row.category, "brand": row.brand})
        names = row.category or "(not known)", row.brand or "(not known)"
        crops = Link("crops", f"{site}{home_of(store)}/share/crops?{query}")
        yield [str(row.week), *names, *_cells(row.facings), *_cells(row.length), crops]


def _weeks(connection: Connection, store: Store, weeks: int) -> _Rows:
    for week in trend(connection, store, 7 * weeks - 6, 7):
        if week.audits:
            yield [
                str(week.start),
                week.audits,
                *_cells(week.availability),
                *_cells(week.compliance),
                week.coverage.value,
            ]


def _gaps(connection: Connection, store: Store) -> _Rows:
    for gap in gaps_of(connection, store):
        seen = gap.first_seen.astimezone(store.zone).isoformat(" ", "minutes")
        yield [gap.aisle, gap.bay, gap.shelf, gap.position, gap.sku, gap.product, gap.facings, seen, gap.lost_sales]
