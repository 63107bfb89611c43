"""Forgets single shoppers. The sums stay, and so does enough of each id to refuse the event a second time."""

import time

from sqlalchemy import Connection, select

from endcap.core.events import TYPES
from endcap.store.database import Database
from endcap.store.shoppers.ingest import digest, lock
from endcap.store.shoppers.rows import insert_rows
from endcap.store.shoppers.schema import events, heat, quarter_hours, spent_ids, tallies, watched
from endcap.store.shoppers.scope import earliest_day
from endcap.store.shoppers.sums import QUARTER_S
from endcap.store.stores import Store, all_stores

_AT_ONCE, _HARMLESS_TWICE = 2000, ("coverage", "stock")
_BETWEEN_RUNS_S = 3600


def expire(database: Database, now: float | None = None) -> int:
    """To be run hourly: it takes what would outlast its store's `track_hours` before the next run. Returns how many."""
    with database.reading() as connection:
        stores, gone = all_stores(connection), 0
    for store in stores:
        before = (now or time.time()) - max(3600 * store.track_hours - _BETWEEN_RUNS_S, _BETWEEN_RUNS_S / 2)
        some = _AT_ONCE
        while some == _AT_ONCE:
            with database.writing() as connection:
                gone += (some := _forget_events(connection, store, before))
        with database.writing() as connection:
            _forget_sums(connection, store)
    return gone


def _forget_events(connection: Connection, store: Store, before: float) -> int:
    lock(connection, store)
    here = events.c.store_id == store.id
    old = (
        select(events.c.id, events.c.type)
        .where(here, events.c.type.in_(TYPES), events.c.received < before)
        .limit(_AT_ONCE)
    )
    rows = connection.execute(old).all()
    connection.execute(events.delete().where(here, events.c.id.in_([row.id for row in rows])))
    insert_rows(connection, spent_ids, [(store.id, digest(r.id)) for r in rows if r.type not in _HARMLESS_TWICE])
    return len(rows)


def _forget_sums(connection: Connection, store: Store) -> None:
    if store.history_days is not None:
        day, start = earliest_day(store).toordinal(), store.start_of(earliest_day(store)).timestamp()
        for table, is_old in (
            *((table, (table.c.block + 1) * table.c.days <= day) for table in (tallies, heat)),
            (quarter_hours, quarter_hours.c.quarter < start // QUARTER_S),
            (watched, watched.c.until < start),
        ):
            connection.execute(table.delete().where(table.c.store_id == store.id, is_old))
