"""Deletes what a store has kept for as long as its settings say. Each bay keeps its latest audit."""

from datetime import timedelta
from typing import Any

from sqlalchemy import Table, select

from endcap.store.columns import now
from endcap.store.database import Database
from endcap.store.inbox import sweep
from endcap.store.schema import audits, facings, gaps, look_groups, outbox, photos, pictures, sessions
from endcap.store.stores import all_stores
from endcap.store.tallies import tally_groups

UNDELIVERED, UNAUDITED = timedelta(days=7), timedelta(days=3)
_BATCH = 100


def expire(database: Database) -> None:
    with database.reading() as connection:
        stores = all_stores(connection)
    for store in stores:
        past = [audits.c.store_id == store.id, ~audits.c.is_latest, audits.c.state != "waiting"]
        if store.photo_days is not None:
            old = (
                select(photos.c.id)
                .join(audits)
                .where(*past, audits.c.received_at < now() - timedelta(store.photo_days))
            )
            _delete(database, look_groups, look_groups.c.photo_id.in_(old))
            _delete(database, pictures, pictures.c.photo_id.in_(old))
        if store.history_days is not None:
            horizon = now() - timedelta(store.history_days)
            _delete(database, gaps, gaps.c.store_id == store.id, gaps.c.closed_at < horizon)
            if _delete(database, audits, *past, audits.c.taken_at < horizon):
                with database.writing(alone=True) as connection:
                    tally_groups(connection, select(facings.c.group_id))
    _delete(database, audits, audits.c.state == "failed", audits.c.received_at < now() - UNAUDITED)
    _delete(database, outbox, outbox.c.made_at < now() - UNDELIVERED)
    _delete(database, sessions, sessions.c.ends_at < now())
    sweep(database)


def _delete(database: Database, table: Table, *conditions: Any) -> int:
    """In short transactions, between which others may write."""
    (key,) = table.primary_key
    with database.reading() as connection:
        doomed = connection.scalars(select(key).where(*conditions)).all()
    for start in range(0, len(doomed), _BATCH):
        with database.writing(alone=True) as connection:
            connection.execute(table.delete().where(key.in_(doomed[start : start + _BATCH])))
    return len(doomed)
