"""What follows from a stored audit: its figures, its fix list and its bay's gaps."""

from dataclasses import replace
from typing import Any

from sqlalchemy import Connection, Row, select

from endcap.core.audit import Audit
from endcap.core.facing import Facing
from endcap.planogram.fixes import fixes as fixes_in
from endcap.store.catalog import products_by_sku
from endcap.store.columns import now
from endcap.store.database import Database, NotFoundError
from endcap.store.drafts import unpacked
from endcap.store.gaps import GapTracker, close_gap, place_of, reopen_gap
from endcap.store.schema import audits, facings, fixes, gaps, photos, products, results
from endcap.store.stores import Store
from endcap.store.tallies import rank, tally, tally_groups


def settle(connection: Connection, audit_id: int, audit: Audit) -> None:
    """May be done again, after a correction or with a new planogram. What was ticked off stays so."""
    plan = audit.compliance if audit.compliance and audit.compliance.verdict == "checked" else None
    figures: dict[str, object] = dict.fromkeys(("planogram", "present", "listed", "correct", "checked", "planned"))
    if plan:
        counts = plan.presence.numerator, plan.presence.denominator, plan.position.numerator, plan.position.denominator
        figures = dict(zip(figures, (plan.planogram, *map(int, counts), len(plan.positions)), strict=True))
    notes = *audit.warnings, *(audit.compliance.notes if audit.compliance else ())
    this = audits.update().values(advice=list(map(vars, notes))).where(audits.c.id == audit_id)
    counted = this.values(facings=sum(len(bay.facings) for bay in audit.bays), **figures)
    rank(connection, *connection.execute(counted.returning(audits.c.bay_id, audits.c.week)).one())
    tally(connection, [audit_id])
    tally_groups(connection, select(facings.c.group_id).where(facings.c.audit_id == audit_id))
    stored = connection.execute(select(audits).where(audits.c.id == audit_id)).one()
    if stored.state == "done":
        _list_fixes(connection, stored, audit)


def _list_fixes(connection: Connection, stored: Row[Any], audit: Audit) -> None:
    photo_ids = {row.name: row.id for row in connection.execute(select(photos).where(photos.c.audit_id == stored.id))}
    found = fixes_in(audit)
    refills = [fix for fix in found if fix.action == "refill"]
    gap_ids = GapTracker(connection, stored, audit, photo_ids).follow(refills) if stored.is_latest else {}
    closed = {gap.id: gap.closed_at for gap in connection.execute(select(gaps).where(gaps.c.id.in_(gap_ids.values())))}
    before = connection.execute(fixes.delete().where(fixes.c.audit_id == stored.id).returning(fixes))
    same = {(fix.text, fix.section, fix.shelf, fix.position): fix for fix in before}
    for fix in found:
        values = {"audit_id": stored.id, "action": fix.action, "text": fix.text, "gap_id": gap_ids.get(fix)}
        if old := same.get((fix.text, fix.section, fix.shelf, fix.position)):
            values |= {"done_at": old.done_at, "done_by": old.done_by}
        if fix in gap_ids:
            values["done_at"] = closed[gap_ids[fix]]
        connection.execute(fixes.insert().values(values | place_of(fix, photo_ids)))


def corrected_audit(connection: Connection, audit_id: int) -> Audit:
    """As it was found, with the names that people have given since."""
    audit = unpacked(
        connection.execute(select(results.c.audit_json).where(results.c.audit_id == audit_id)).scalar_one()
    )
    rows = iter(connection.execute(select(facings).where(facings.c.audit_id == audit_id).order_by(facings.c.id)).all())

    def named(some: tuple[Facing, ...]) -> tuple[Facing, ...]:
        return tuple(_named(facing, next(rows)) for facing in some)

    bays = [
        replace(
            bay,
            shelves=tuple(replace(s, facings=named(s.facings)) for s in bay.shelves),
            unshelved=named(bay.unshelved),
        )
        for bay in audit.bays
    ]
    skus = {facing.sku for bay in bays for facing in bay.facings}
    mentioned = {product.sku: product for product in audit.products} | products_by_sku(
        connection, products.c.sku.in_(skus)
    )
    return replace(audit, bays=tuple(bays), products=tuple(mentioned.values()))


def _named(facing: Facing, row: Row[Any]) -> Facing:
    if not row.is_reviewed:
        return replace(facing, sku=row.sku)
    status: Any = "named" if row.sku else "unknown"
    return replace(facing, sku=row.sku, status=status, confidence=1, candidates=(), chances=())


def use_anyway(database: Database, store: Store, audit_id: int) -> None:
    """Lets an audit count although a retake was asked for."""
    with database.writing(alone=True) as connection:
        held = audits.update().where(audits.c.id == audit_id, audits.c.store_id == store.id, audits.c.state == "retake")
        if connection.execute(held.values(state="done")).rowcount:
            settle(connection, audit_id, corrected_audit(connection, audit_id))


def tick_fix(database: Database, store: Store, fix_id: int, done: bool, by: str | None) -> int:
    """Ticking a refill closes its gap, and taking the tick back opens it again. Returns the audit's id."""
    with database.writing(alone=True) as connection:
        query = select(fixes).join(audits).where(fixes.c.id == fix_id, audits.c.store_id == store.id)
        if (fix := connection.execute(query).first()) is None:
            raise NotFoundError("that fix is no longer on the list; load the page again")
        if fix.gap_id:
            _tick_gap(connection, fix.gap_id, done, by)
        else:
            marks = {"done_at": fix.done_at or now(), "done_by": by} if done else {"done_at": None, "done_by": None}
            connection.execute(fixes.update().where(fixes.c.id == fix_id).values(marks))
        return int(fix.audit_id)


def tick_gap(database: Database, store: Store, gap_id: int, done: bool, by: str | None) -> None:
    with database.writing(alone=True) as connection:
        if connection.scalar(select(gaps.c.id).where(gaps.c.id == gap_id, gaps.c.store_id == store.id)) is None:
            raise NotFoundError(f"{store.name} has no such gap")
        _tick_gap(connection, gap_id, done, by)


def _tick_gap(connection: Connection, gap_id: int, done: bool, by: str | None) -> None:
    if done:
        return close_gap(connection, gap_id, "ticked", now(), by)
    # Once the bay has been photographed again, that audit has the last word.
    newer = select(audits.c.id).where(audits.c.bay_id == gaps.c.bay_id, audits.c.is_latest)
    newer = newer.where(audits.c.taken_at >= gaps.c.closed_at)
    if connection.scalar(select(gaps.c.id).filter_by(id=gap_id, outcome="ticked").where(~newer.exists())):
        reopen_gap(connection, gap_id)
