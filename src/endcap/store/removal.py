"""Deletes what was stored by mistake, and takes back what followed from it."""

from typing import Any

from sqlalchemy import Connection, Row, func, select

from endcap.store.columns import now
from endcap.store.database import Database, NotFoundError
from endcap.store.gaps import close_gap, reopen_gap
from endcap.store.inbox import discard
from endcap.store.planograms import check_again
from endcap.store.schema import audits, bays, facings, gaps, look_groups, photos
from endcap.store.settling import corrected_audit, settle
from endcap.store.stores import Store, get_bay
from endcap.store.tallies import rank, tally_groups


def delete_audit(database: Database, store: Store, audit_id: int) -> None:
    """With its photos. If it was its bay's latest, the gaps go back to what the one before showed."""
    with database.writing(alone=True) as connection:
        held = audits.update().filter_by(id=audit_id, store_id=store.id).values(state="retake")
        if (audit := connection.execute(held.returning(audits)).first()) is None:
            raise NotFoundError(f"{store.name} has no such audit")
        rank(connection, audit.bay_id, audit.week)
        if audit.is_latest:
            _take_back_gaps(connection, audit)
        _delete_audits(connection, audits.c.id == audit_id)
    discard(database, audit_id)


def delete_bay(database: Database, store: Store, bay_id: int) -> None:
    """With all its audits and gaps."""
    with database.writing(alone=True) as connection:
        bay = get_bay(connection, store, bay_id)
        for gap_id in connection.scalars(select(gaps.c.id).filter_by(bay_id=bay.id, closed_at=None)).all():
            close_gap(connection, gap_id, "withdrawn", now())
        _delete_audits(connection, audits.c.bay_id == bay.id)
        connection.execute(bays.delete().filter_by(id=bay.id))


def _take_back_gaps(connection: Connection, audit: Row[Any]) -> None:
    own = select(gaps.c.id).filter_by(bay_id=audit.bay_id)
    for gap_id in connection.scalars(own.filter_by(first_seen=audit.taken_at)).all():
        close_gap(connection, gap_id, "withdrawn", now())
    for gap_id in connection.scalars(
        own.filter_by(closed_at=audit.taken_at).where(gaps.c.outcome != "withdrawn")
    ).all():
        reopen_gap(connection, gap_id)
    if before := connection.scalar(select(audits.c.id).filter_by(bay_id=audit.bay_id, is_latest=True)):
        settle(connection, before, corrected_audit(connection, before))
        check_again(connection, audits.c.id == before)


def _delete_audits(connection: Connection, which: Any) -> None:
    """A group that has facings elsewhere lives on."""
    doomed = select(audits.c.id).where(which)
    groups = connection.scalars(select(facings.c.group_id).where(facings.c.audit_id.in_(doomed)).distinct()).all()
    others = select(func.max(facings.c.photo_id)).where(
        facings.c.group_id == look_groups.c.id, facings.c.audit_id.not_in(doomed)
    )
    moved = look_groups.update().where(
        look_groups.c.photo_id.in_(select(photos.c.id).where(photos.c.audit_id.in_(doomed)))
    )
    connection.execute(moved.values(photo_id=func.coalesce(others.scalar_subquery(), look_groups.c.photo_id)))
    connection.execute(audits.delete().where(which))
    tally_groups(connection, groups)
