"""What a store's manager asks: what is empty, how are we doing, and where is it?"""

from collections import defaultdict
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from statistics import median
from typing import Any

from sqlalchemy import Connection, func, select

from endcap.core.audit import PhotoAudit
from endcap.core.boxes import Box, around, as_boxes
from endcap.core.compliance import Ratio
from endcap.core.errors import EndcapError
from endcap.core.facing import Facing
from endcap.shelf.directions import directions
from endcap.shelf.finding import skus_for
from endcap.store.catalog import products_by_sku
from endcap.store.questions.audits import PRODUCT, Figure, records
from endcap.store.questions.catalog import listings
from endcap.store.schema import audits, bays, facings, gaps, photos, products
from endcap.store.stores import Store, monday_of

_MOST_PLACES = 60


@dataclass(frozen=True)
class StoredGap:
    id: int
    aisle: str | None
    bay: str
    section: int
    shelf: int
    position: int
    facings: int | None
    sku: str | None
    product: str | None
    lost_sales: float | None
    """A week's, were nothing done."""
    first_seen: datetime
    last_seen: datetime
    is_unseen: bool
    """The bay's latest photos did not show its place."""
    closed_at: datetime | None
    outcome: str | None
    audit_id: int | None
    photo_id: int | None
    box: Box | None


@dataclass(frozen=True)
class Period:
    """Numerators and denominators are summed over its audits."""

    start: date
    audits: int
    availability: Figure
    compliance: Figure
    coverage: Figure
    gaps_opened: int | None
    """None with no audit."""
    gaps_refilled: int
    median_refill_s: float | None


@dataclass(frozen=True)
class Whereabouts:
    sku: str
    product: str
    aisle: str | None
    bay: str
    words: str
    facings: int
    seen_at: datetime
    audit_id: int
    photo_id: int
    box: Box


def gaps_of(
    connection: Connection, store: Store, *which: Any, closed: bool = False, limit: int | None = None
) -> list[StoredGap]:
    """Open ones in walking order, or closed ones, latest first."""
    unseen = (gaps.c.closed_at.is_(None) & ~func.coalesce(audits.c.is_latest, False)).label("is_unseen")
    query = select(gaps, bays.c.aisle, bays.c.name.label("bay"), PRODUCT, unseen).join(bays, bays.c.id == gaps.c.bay_id)
    query = query.outerjoin(products, products.c.sku == gaps.c.sku).outerjoin(audits, audits.c.id == gaps.c.audit_id)
    if closed:
        query = query.where(gaps.c.closed_at.is_not(None)).order_by(gaps.c.closed_at.desc())
    else:
        walk = bays.c.walk_order, bays.c.id, gaps.c.section, gaps.c.shelf, gaps.c.position
        query = query.where(gaps.c.closed_at.is_(None)).order_by(*walk)
    return records(StoredGap, connection, query.where(gaps.c.store_id == store.id, *which).limit(limit))


def trend(connection: Connection, store: Store, days: int, step: int = 1, bay_id: int | None = None) -> list[Period]:
    """Up to today, in the store's zone, in periods of `step` days. Weeks start on Monday."""
    first = store.day_of() - timedelta(days - 1)
    first = monday_of(first) if step == 7 else first
    starts = [first + timedelta(n) for n in range(0, (store.day_of() - first).days + 1, step)]
    sums, opened, refills = [[0] * 6 for _ in starts], [0] * len(starts), [list[float]() for _ in starts]
    parts = (func.sum(audits.c[name]) for name in ("present", "listed", "correct", "checked", "planned"))
    by_day = select(audits.c.day, func.count(), *parts).filter_by(store_id=store.id).group_by(audits.c.day)
    by_day = by_day.where(
        audits.c.day.between(first, store.day_of()), audits.c.state.not_in(("waiting", "retake", "failed"))
    )
    for day, *counts in connection.execute(by_day.filter_by(bay_id=bay_id) if bay_id else by_day):
        n = (day - first).days // step
        sums[n] = [total + int(count or 0) for total, count in zip(sums[n], counts, strict=True)]
    spells = select(gaps.c.first_seen, gaps.c.closed_at, gaps.c.outcome).filter_by(store_id=store.id)
    spells = spells.where(gaps.c.closed_at.is_(None) | (gaps.c.closed_at >= store.start_of(first)))
    for seen, closed, outcome in connection.execute(spells.filter_by(bay_id=bay_id) if bay_id else spells):
        if outcome != "withdrawn" and 0 <= (n := (store.day_of(seen) - first).days // step) < len(starts):
            opened[n] += 1
        if outcome in ("refilled", "ticked") and (n := (store.day_of(closed) - first).days // step) < len(starts):
            refills[n].append((closed - seen).total_seconds())
    return [_period(*parts) for parts in zip(starts, sums, opened, refills, strict=True)]


def _period(start: date, sums: list[int], opened: int, refills: list[float]) -> Period:
    count, present, listed, correct, checked, planned = sums
    ratios = Ratio(present, listed), Ratio(correct, checked), Ratio(checked, planned)
    return Period(start, count, *ratios, opened if count else None, len(refills), median(refills) if refills else None)


def where_is(connection: Connection, store: Store, query: str) -> tuple[list[Whereabouts], list[StoredGap]]:
    """Where each bay's latest audit shows what the words, SKU or barcode mean, and its open gaps."""
    latest = select(audits.c.id).filter_by(store_id=store.id, is_latest=True)
    missing = select(gaps.c.sku).filter_by(store_id=store.id, closed_at=None)
    ranged = products.c.sku.in_(select(facings.c.sku).where(facings.c.audit_id.in_(latest)).union(missing))
    try:
        skus = sorted(skus_for(query, products_by_sku(connection, ranged).values()))[:10_000]
    except EndcapError:
        if not listings(connection, query, False, 0, 1):
            raise
        return [], []
    about = bays.c.aisle, bays.c.name.label("bay"), audits.c.taken_at, photos.c.width, PRODUCT
    joined = facings.join(audits).join(bays).join(photos, photos.c.id == facings.c.photo_id)
    seen = select(facings, *about).select_from(joined.join(products, products.c.sku == facings.c.sku))
    seen = seen.where(facings.c.audit_id.in_(latest), facings.c.sku.concat("").in_(skus))  # Keeps it off the SKU index.
    shelves = defaultdict(list)
    for row in connection.execute(seen.order_by(bays.c.walk_order, facings.c.id)):
        shelves[row.audit_id, row.part, row.shelf, row.sku].append(row)
    places = []
    for rows in list(shelves.values())[:_MOST_PLACES]:
        one = rows[0]
        packs = [Facing(row.box, row.sku, 1, "named", shelf=row.shelf, position=row.position) for row in rows]
        words = directions(packs, PhotoAudit("", one.width, 0, ()))
        box = around(as_boxes([row.box for row in rows if row.photo_id == one.photo_id]).reshape(-1, 2))
        place = one.aisle, one.bay, words, len(rows), one.taken_at, one.audit_id, one.photo_id, tuple(box.tolist())
        places.append(Whereabouts(one.sku, one.product, *place))
    return places, gaps_of(connection, store, gaps.c.sku.in_(skus), limit=_MOST_PLACES)


@dataclass(frozen=True)
class Standing:
    """By each bay's latest audit."""

    bays: int
    availability: Figure
    compliance: Figure
    audited_at: datetime | None
    gaps: int
    lost_sales: float | None


def standings(connection: Connection, among: list[Store]) -> dict[int, Standing]:
    """By store's id."""
    ids, names = [store.id for store in among], ("present", "listed", "correct", "checked")
    sums = select(audits.c.store_id, func.count(), func.max(audits.c.taken_at), *(func.sum(audits.c[n]) for n in names))
    sums = sums.where(audits.c.store_id.in_(ids)).filter_by(is_latest=True).group_by(audits.c.store_id)
    empty = select(gaps.c.store_id, func.count(), func.sum(gaps.c.lost_sales)).group_by(gaps.c.store_id)
    empty = empty.where(gaps.c.store_id.in_(ids), gaps.c.closed_at.is_(None))
    audited, open_gaps = ({row[0]: row[1:] for row in connection.execute(query)} for query in (sums, empty))
    return {
        store_id: Standing(count, Ratio(a or 0, b or 0), Ratio(c or 0, d or 0), at, *open_gaps.get(store_id, (0, None)))
        for store_id in ids
        for count, at, a, b, c, d in [audited.get(store_id, (0, None, 0, 0, 0, 0))]
    }
