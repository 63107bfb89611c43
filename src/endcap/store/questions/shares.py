"""Share of shelf by brand, store and week. Each bay counts once a week, by its last audit."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime
from typing import Any, Literal

from sqlalchemy import Connection, func, select

from endcap.core.boxes import Box
from endcap.core.compliance import Ratio
from endcap.store.questions.audits import PRODUCT, Figure, records
from endcap.store.schema import audits, bays, brand_shares, facings, products, stores
from endcap.store.stores import Store
from endcap.store.tallies import BRAND, CATEGORY, NAMED_FACINGS

Split = Literal["week", "store"]


@dataclass(frozen=True)
class BrandShare:
    """Of its category, packs with no name included. The brand or the category is empty where it is not known."""

    category: str
    brand: str
    week: date | None
    store: str | None
    facings: Figure
    length: Figure | None
    """In millimetres. None unless every audit in it has a scale, which products' heights give."""


@dataclass(frozen=True)
class Crop:
    id: int
    store: str
    bay: str
    audit_id: int
    taken_at: datetime
    photo_id: int
    box: Box
    shelf: int | None
    product: str | None


def categories(connection: Connection, among: Sequence[Store]) -> list[str]:
    """Those in the stores' latest audits, the largest first."""
    latest = select(audits.c.id).where(audits.c.store_id.in_([store.id for store in among]), audits.c.is_latest)
    query = select(brand_shares.c.category).where(brand_shares.c.audit_id.in_(latest)).group_by("category")
    return list(connection.scalars(query.order_by(func.sum(brand_shares.c.facings).desc(), "category")))


def brand_shares_of(
    connection: Connection, among: Sequence[Store], weeks: Sequence[date], category: str | None, split: Split
) -> list[BrandShare]:
    """Summed over the weeks or the stores that it is not split by. With no category, each in turn."""
    table, keys = brand_shares.c, {store.id: store.key for store in among}
    part = table.week if split == "week" else table.store_id
    sums = func.sum(table.facings), func.sum(table.length_mm), func.count() - func.count(table.length_mm)
    query = select(table.category, table.brand, part, *sums).group_by(table.category, part, table.brand)
    query = query.where(table.week.in_(weeks), table.store_id.in_(keys))
    wholes: dict[tuple[Any, ...], Counter[str]] = defaultdict(Counter)
    rows = []
    for row in connection.execute(query if category is None else query.where(table.category == category)):
        whole = row.category, row._mapping.get("week"), keys.get(row._mapping.get("store_id", 0))
        wholes[whole].update(facings=int(row[-3]), length=row[-2] or 0, unscaled=row[-1])
        rows.append((whole, row.brand, int(row[-3]), row[-2]))
    return [
        BrandShare(whole[0], brand, *whole[1:], Ratio(count, total["facings"]),
                   None if total["unscaled"] else Ratio(round(length), round(total["length"])))
        for whole, brand, count, length in sorted(rows, key=lambda row: (row[0], -row[2], row[1]))
        for total in [wholes[whole]]
    ]  # fmt: skip


def crops_behind(
    connection: Connection, among: Sequence[Store], week: date, category: str, brand: str, start: int, count: int
) -> list[Crop]:
    """Some of the facings that make up one figure."""
    table = brand_shares.c
    holding = select(table.audit_id).filter_by(week=week, category=category, brand=brand)
    holding = holding.where(table.store_id.in_([store.id for store in among]))
    joined = NAMED_FACINGS.join(bays).join(stores, stores.c.id == audits.c.store_id)
    query = select(facings, audits.c.taken_at, stores.c.key.label("store"), bays.c.name.label("bay"), PRODUCT)
    query = query.select_from(joined.outerjoin(products, products.c.sku == facings.c.sku))
    query = query.where(facings.c.audit_id.in_(holding), CATEGORY.in_([category]), BRAND.in_([brand]))
    return records(Crop, connection, query.order_by(facings.c.audit_id, facings.c.id).offset(start).limit(count))
