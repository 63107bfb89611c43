"""What the till sold, beside what the shelves saw leave."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from datetime import date
from pathlib import Path

import numpy as np
from pydantic import BaseModel
from sqlalchemy import Connection, select

from endcap.core.errors import BadFileError
from endcap.io.folders import PathLike, name_key
from endcap.io.till import read_sales
from endcap.store.database import Database
from endcap.store.schema import products
from endcap.store.shoppers.estimates import Row
from endcap.store.shoppers.ingest import lock
from endcap.store.shoppers.schema import tallies
from endcap.store.shoppers.scope import MOST_DAYS, Scope
from endcap.store.shoppers.stays import Counts, Entry, Topic
from endcap.store.shoppers.sums import Sums
from endcap.store.stores import Store, get_store


class TillLine(Row):
    sku: str
    """A product that a shelf sensor watched."""
    name: str | None
    """From the catalogue."""
    days: int
    """The days of the period that an uploaded export covers. Only those count."""
    units_kept: int
    """Taken less put back."""
    units_sold: float | None
    """Empty if the till has no line for it on any of those days."""
    difference: float | None
    """Kept less sold. Theft, packs left elsewhere and false takes raise it; other places of sale lower it."""
    shelf_coverage: float | None
    """The share of those days' opening hours in which its sensors worked."""


class TillReceipt(BaseModel):
    first: date
    last: date
    days: int
    products: int


def record_sales(database: Database, store: str, export: PathLike, day_first: bool | None = None) -> TillReceipt:
    """A CSV or XLSX with a date, a SKU or barcode, and units. It takes the place of the days that it covers."""
    with database.reading() as connection:
        found, by_day = get_store(connection, store), defaultdict[date, dict[tuple[date, str], float]](dict)
    for key, units in (sales := read_sales(Path(export), found.zone, day_first)).items():
        by_day[key[0]][key] = units
    if ((last := max(by_day)) - (first := min(by_day))).days >= MOST_DAYS:
        raise BadFileError(export, f"runs from {first} to {last}, which is over {MOST_DAYS} days")
    for day in sorted(by_day):  # One at a time, so that sensors are not kept waiting.
        with database.writing() as connection:
            save_sales(connection, found, by_day[day])
    return TillReceipt(first=first, last=last, days=len(by_day), products=len({code for _, code in sales}))


def save_sales(connection: Connection, store: Store, sales: Mapping[tuple[date, str], float]) -> None:
    """Units by day and by SKU or barcode. They take the place of all earlier sales of those days."""
    lock(connection, store)
    c, sums, days = tallies.c, Sums(store), {day for day, _ in sales}
    old = select(c.topic, c.block, c.item, c.people, c.units_taken).where(c.store_id == store.id, c.days == 1)
    old = old.where(c.topic.in_(("sold", "till")), c.block.in_([day.toordinal() for day in days]))
    for topic, day, code, lines, units in connection.execute(old):
        sums.add([_entry(topic, store, date.fromordinal(day), code, lines, units)], -1)
    sums.add(_entry("sold", store, day, _key(code), 1, units) for (day, code), units in sales.items())
    sums.add(_entry("till", store, day, "", 1, 0) for day in days)  # The days on which the till has reported.
    sums.write(connection)


def till(scope: Scope, place: str | None = None) -> list[TillLine]:
    """Takes against the till, with the largest differences first."""
    reported = scope.daily("till")
    if not (counted := np.flatnonzero(reported[""].people).tolist() if reported else []):
        return []
    days, watched = [scope.days[n] for n in counted], defaultdict(list)
    moved = scope.totals("product", fields=("units_taken", "units_returned"), days=days)
    sold = scope.totals("sold", fields=("people", "units_taken"), days=days)
    for zone in scope.coverage.places("shelf"):
        for sku, share in scope.coverage.products(zone, scope.open_hours[counted]).items():
            watched[sku].append(share or 0)
    barcodes, rows = dict(scope.connection.execute(select(products.c.sku, products.c.gtin)).all()), []
    for sku in sorted({*(sku for sku, shares in watched.items() if any(shares)), *(sku for (sku,) in moved)} - {""}):
        counts = moved.get((sku,), Counts())
        lines = [sold[key,].units_taken for key in {_key(sku), _key(barcodes.get(sku) or sku)} if (key,) in sold]
        kept, shares = round(counts.units_taken - counts.units_returned), watched[sku] or [0]
        rows.append(
            TillLine(
                sku=sku,
                name=scope.names.get(sku),
                days=len(days),
                units_kept=kept,
                units_sold=round(sum(lines), 3) if lines else None,
                difference=round(kept - sum(lines), 3) if lines else None,
                shelf_coverage=sum(shares) / len(shares),
            )
        )
    return sorted(rows, key=lambda row: -abs(row.units_kept if row.difference is None else row.difference))


def agreement(rows: Iterable[TillLine]) -> float | None:
    """One less the differences over the sales. Misses and false takes of different products do not cancel."""
    pairs = [(abs(row.difference or 0), row.units_sold) for row in rows if row.units_sold is not None]
    sold = sum(units for _, units in pairs)
    return max(0, 1 - sum(miss for miss, _ in pairs) / sold) if sold > 0 else None


def _entry(topic: Topic, store: Store, day: date, code: str, lines: float, units: float) -> Entry:
    return Entry(topic, store.start_of(day).timestamp(), "", code, Counts(people=lines, units_taken=units))


def _key(code: str) -> str:
    """Spreadsheets drop leading zeros, and barcodes are padded with them."""
    return name_key(code).lstrip("0") or code
