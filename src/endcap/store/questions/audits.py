"""Audits, as pages and the API give them."""

from dataclasses import dataclass, fields
from datetime import datetime
from typing import Annotated, Any, Literal, TypeVar

from pydantic import PlainSerializer
from sqlalchemy import Connection, Row, Select, func, select

from endcap.core.boxes import Box
from endcap.core.compliance import Ratio
from endcap.core.product import Problem
from endcap.store.database import NotFoundError
from endcap.store.schema import audits, bays, facings, fixes, photos, pictures, products
from endcap.store.stores import Store

Record = TypeVar("Record")
PRODUCT = func.coalesce(products.c.name, products.c.sku).label("product")
_FACINGS = select(facings, PRODUCT).select_from(
    facings.join(audits).outerjoin(products, products.c.sku == facings.c.sku)
)


Figure = Annotated[
    Ratio, PlainSerializer(lambda ratio: vars(ratio), dict[Literal["numerator", "denominator", "value"], float | None])
]
"""Left alone, the API would leave out its value."""


@dataclass(frozen=True)
class AuditSummary:
    id: int
    bay: str
    taken_at: datetime
    state: Literal["waiting", "done", "retake", "failed"]
    author: str | None
    advice: list[Problem]
    is_latest: bool
    is_stale: bool
    """It is about to be checked again, after a correction or with a new planogram."""
    facings: int | None
    unnamed: int | None
    to_fix: int
    photo_id: int | None
    """Its first."""
    planogram: str | None
    availability: Figure
    compliance: Figure
    coverage: Figure


@dataclass(frozen=True)
class StoredPhoto:
    id: int
    name: str
    width: int
    height: int
    is_kept: bool


@dataclass(frozen=True)
class StoredFacing:
    id: int
    audit_id: int
    photo_id: int
    box: Box
    shelf: int | None
    position: int | None
    sku: str | None
    product: str | None
    confidence: float
    candidates: list[str]
    is_reviewed: bool
    group_id: int | None


@dataclass(frozen=True)
class StoredFix:
    id: int
    action: str
    text: str
    section: int
    shelf: int
    position: int
    facings: int | None
    sku: str | None
    lost_sales: float | None
    photo_id: int | None
    box: Box | None
    gap_id: int | None
    done_at: datetime | None
    done_by: str | None


@dataclass(frozen=True)
class StoredAudit:
    audit: AuditSummary
    photos: list[StoredPhoto]
    fixes: list[StoredFix]
    facings: list[StoredFacing]


def records(kind: type[Record], connection: Connection, query: Select[Any]) -> list[Record]:
    """A dataclass for each row, from the columns that share its fields' names."""
    names = [field.name for field in fields(kind)]  # type: ignore[arg-type]
    return [kind(*(row[name] for name in names)) for row in connection.execute(query).mappings()]


def audits_of(connection: Connection, store: Store, *which: Any, limit: int | None = None) -> list[AuditSummary]:
    """Newest first."""
    undone = select(func.count()).where(fixes.c.audit_id == audits.c.id, fixes.c.done_at.is_(None))
    first = select(func.min(photos.c.id)).where(photos.c.audit_id == audits.c.id).scalar_subquery().label("photo_id")
    query = select(audits, bays.c.name.label("bay"), undone.scalar_subquery().label("to_fix"), first).join(bays)
    query = query.where(audits.c.store_id == store.id, *which).order_by(audits.c.id.desc()).limit(limit)
    return [_summary(row) for row in connection.execute(query)]


def stored_audit(connection: Connection, store: Store, audit_id: int) -> StoredAudit:
    if not (found := audits_of(connection, store, audits.c.id == audit_id)):
        raise NotFoundError(f"{store.name} has no such audit")
    if found[0].state == "waiting":
        return StoredAudit(found[0], [], [], [])
    kept = select(photos, pictures.c.photo_id.is_not(None).label("is_kept")).outerjoin(pictures)
    return StoredAudit(
        found[0],
        records(StoredPhoto, connection, kept.where(photos.c.audit_id == audit_id).order_by(photos.c.id)),
        records(StoredFix, connection, select(fixes).filter_by(audit_id=audit_id).order_by(fixes.c.id)),
        records(StoredFacing, connection, _FACINGS.where(facings.c.audit_id == audit_id).order_by(facings.c.id)),
    )


def stored_facing(connection: Connection, store: Store, facing_id: int) -> StoredFacing:
    query = _FACINGS.where(facings.c.id == facing_id, audits.c.store_id == store.id)
    if not (found := records(StoredFacing, connection, query)):
        raise NotFoundError(f"{store.name} has no such facing")
    return found[0]


def _summary(row: Row[Any]) -> AuditSummary:
    same = {field.name: row._mapping[field.name] for field in fields(AuditSummary) if field.name in row._mapping}
    ratios: dict[str, Any] = {
        "availability": Ratio(row.present or 0, row.listed or 0),
        "compliance": Ratio(row.correct or 0, row.checked or 0),
        "coverage": Ratio(row.checked or 0, row.planned or 0),
    }
    same["advice"] = [Problem(**note) for note in row.advice]
    return AuditSummary(**same, **ratios)
