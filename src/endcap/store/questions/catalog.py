"""What a category manager asks: what is in the catalogue, and what is left to name?"""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Connection, Select, func, or_, select

from endcap.core.boxes import Box
from endcap.store.database import NotFoundError
from endcap.store.questions.audits import PRODUCT, records
from endcap.store.schema import (
    audits,
    corrected,
    corrections,
    facings,
    look_groups,
    pack_shots,
    pictures,
    products,
    stores,
)

_SHOWN = 10
_FIRST_SHOT = select(func.min(pack_shots.c.id)).where(pack_shots.c.sku == products.c.sku).scalar_subquery()


@dataclass(frozen=True)
class Listing:
    sku: str
    product: str
    gtin: str | None
    brand: str | None
    category: str | None
    shot_id: int | None


@dataclass(frozen=True)
class Member:
    id: int
    store: str
    audit_id: int
    photo_id: int
    box: Box
    candidates: list[str]


@dataclass(frozen=True)
class LookGroup:
    id: int
    waiting: int
    shown: list[Member]
    """Its newest facings."""
    suggestions: list[Listing]


@dataclass(frozen=True)
class Correction:
    id: int
    sku: str | None
    product: str | None
    facings: int
    shot_id: int | None
    author: str | None
    made_at: datetime


def listings(connection: Connection, words: str, lacking: bool, start: int, count: int) -> list[Listing]:
    """Those that hold all the words; with `lacking`, only those that have no pack shot."""
    query = _listings().where(_FIRST_SHOT.is_(None)) if lacking else _listings()
    for word in words.split()[:8]:
        texts = (products.c[name] for name in ("sku", "name", "gtin", "brand", "category"))
        query = query.where(or_(*(text.icontains(word, autoescape=True) for text in texts)))
    return records(Listing, connection, query.order_by(products.c.sku).offset(start).limit(count))


def listed(connection: Connection, skus: list[str]) -> list[Listing]:
    found = records(Listing, connection, _listings().where(products.c.sku.in_(skus)))
    return sorted(found, key=lambda listing: skus.index(listing.sku))


def catalog_size(connection: Connection) -> dict[str, int]:
    count, pictured = connection.execute(select(func.count(), func.count(_FIRST_SHOT)).select_from(products)).one()
    shots, taught = connection.execute(select(func.count(), func.count(pack_shots.c.correction_id))).one()
    return {"products": count, "lacking": count - pictured, "pack_shots": shots - taught, "taught": taught}


def views_of(connection: Connection, sku: str) -> list[tuple[int, bool]]:
    """Each view's id, and whether a correction added it."""
    query = select(pack_shots.c.id, pack_shots.c.correction_id).filter_by(sku=sku).order_by("id")
    return [(row.id, row.correction_id is not None) for row in connection.execute(query)]


def thumbnail(connection: Connection, shot_id: int) -> bytes:
    if (jpeg := connection.scalar(select(pack_shots.c.thumbnail).filter_by(id=shot_id))) is None:
        raise NotFoundError("there is no such pack shot")
    return bytes(jpeg)


def groups_waiting(connection: Connection) -> int:
    return connection.scalar(select(func.count()).where(look_groups.c.waiting > 0)) or 0


def groups_to_review(connection: Connection, start: int, count: int) -> list[LookGroup]:
    """The largest first."""
    largest = select(look_groups.c.id, look_groups.c.waiting).where(look_groups.c.waiting > 0)
    members = select(facings, stores.c.key.label("store")).select_from(facings.join(audits).join(stores))
    members = members.join(pictures, pictures.c.photo_id == facings.c.photo_id)
    members = members.where(~facings.c.is_reviewed, audits.c.state != "retake").order_by(facings.c.id.desc())
    groups = []
    for group in connection.execute(
        largest.order_by(look_groups.c.waiting.desc(), "id").offset(start).limit(count)
    ).all():
        shown = records(Member, connection, members.where(facings.c.group_id == group.id).limit(_SHOWN))
        likely = Counter(sku for member in shown for sku in member.candidates)
        groups.append(
            LookGroup(group.id, group.waiting, shown, listed(connection, [s for s, _ in likely.most_common(3)]))
        )
    return groups


def standing_corrections(connection: Connection, count: int, facing_id: int | None = None) -> list[Correction]:
    """Newest first."""
    size = select(func.count()).where(corrected.c.correction_id == corrections.c.id).scalar_subquery()
    shot = select(pack_shots.c.id).where(pack_shots.c.correction_id == corrections.c.id).scalar_subquery()
    query = select(corrections, PRODUCT, size.label("facings"), shot.label("shot_id")).where(
        corrections.c.undone_at.is_(None)
    )
    if facing_id:
        query = query.where(corrections.c.id.in_(select(corrected.c.correction_id).filter_by(facing_id=facing_id)))
    query = query.select_from(corrections.outerjoin(products, products.c.sku == corrections.c.sku))
    return records(Correction, connection, query.order_by(corrections.c.id.desc()).limit(count))


def _listings() -> Select:  # type: ignore[type-arg]
    return select(products, PRODUCT, _FIRST_SHOT.label("shot_id"))
