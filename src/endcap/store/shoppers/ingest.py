"""Takes events in, each exactly once, in any order."""

import hashlib
import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from functools import cache

from pydantic import TypeAdapter
from sqlalchemy import ColumnElement, Connection, func, select

from endcap.core.events import MOST_EVENTS, CoverageEvent, Event, PresenceEvent, Receipt, StockEvent, as_json
from endcap.store.schema import stores
from endcap.store.shoppers.coverage import note_coverage
from endcap.store.shoppers.heat import add_heat
from endcap.store.shoppers.live import note_heartbeats, note_stock
from endcap.store.shoppers.rows import insert_rows
from endcap.store.shoppers.schema import events, spent_ids
from endcap.store.shoppers.stays import Entry, entries
from endcap.store.shoppers.sums import Sums
from endcap.store.stores import Store

MOST_OF_A_SHOPPER = 500
_EVENT = TypeAdapter[Event](Event)


def add_events(connection: Connection, store: Store, sent: Sequence[Event]) -> Receipt:
    """In a writing transaction. An event whose id has been seen is left out, unless its revision is higher."""
    lock(connection, store)
    parts = (sent[start : start + MOST_EVENTS] for start in range(0, len(sent), MOST_EVENTS))
    stored = sum(_add(connection, store, part) for part in parts)
    return Receipt(stored=stored, repeated=len(sent) - stored)


def lock(connection: Connection, store: Store) -> None:
    """One writer at a time changes a store's sums."""
    connection.execute(select(stores.c.id).where(stores.c.id == store.id).with_for_update(key_share=True))
    if connection.dialect.name == "postgresql":  # A plan kept from when the table was empty would read all of it.
        connection.exec_driver_sql("SET LOCAL plan_cache_mode = force_custom_plan")


def stored_events(connection: Connection, store: Store, *conditions: ColumnElement[bool]) -> list[Event]:
    bodies = connection.scalars(select(events.c.body).where(events.c.store_id == store.id, *conditions))
    return [_EVENT.validate_json(body) for body in bodies.all()]


def digest(id: str) -> bytes:
    """What is kept of an expired event. Ids that are alike up to their last colon share the first half."""
    return b"".join(hashlib.blake2b(part.encode(), digest_size=8).digest() for part in (id.rpartition(":")[0], id))


def _add(connection: Connection, store: Store, sent: Sequence[Event]) -> int:
    newest = {event.id: event for event in sorted(sent, key=lambda event: -event.revision)[::-1]}
    known = {event.id: event for event in stored_events(connection, store, events.c.id.in_(newest))}
    digests = {digest(id): id for id in newest}
    spent = select(spent_ids.c.digest).where(spent_ids.c.store_id == store.id, spent_ids.c.digest.in_(digests))
    for found in connection.scalars(spent):
        del newest[digests[found]]
    fresh = {id: event for id, event in newest.items() if id not in known or event.revision > known[id].revision}
    stay_of, replaced = _Stays(store), [known[id] for id in fresh.keys() & known.keys()]
    added = _within_bounds(connection, store, list(fresh.values()), replaced, stay_of)

    # A shopper counts once however many events they make, so their old share is exchanged for their new one.
    stays = {stay_of(event) for event in (*added, *replaced)} - {None}
    others = [e for e in stored_events(connection, store, events.c.shopper.in_(stays)) if e.id not in fresh]
    sums = Sums(store)
    sums.add(_entries([*others, *replaced], stay_of), -1)
    sums.add(_entries([*others, *added], stay_of))
    sums.write(connection)
    presence = [(sign, e) for sign, some in ((-1, replaced), (1, added)) for e in some if isinstance(e, PresenceEvent)]
    add_heat(connection, store, presence)
    note_coverage(connection, store, coverage := [event for event in added if isinstance(event, CoverageEvent)])
    note_heartbeats(connection, store, coverage)
    note_stock(connection, store, [event for event in added if isinstance(event, StockEvent)])

    if replaced:
        connection.execute(
            events.delete().where(events.c.store_id == store.id, events.c.id.in_([e.id for e in replaced]))
        )
    now = time.time()
    rows = [
        (store.id, e.id, e.revision, e.type, e.time, stay_of(e), vars(e).get("zone"), now, as_json(e)) for e in added
    ]
    insert_rows(connection, events, rows)
    return len(added)


class _Stays:
    """Names a shopper's key on one day, which turns at 4 in the morning. A sensor may use the key again tomorrow."""

    def __init__(self, store: Store) -> None:
        self._day = cache(lambda hour: datetime.fromtimestamp(3600 * (hour - 4), store.zone).toordinal())

    def __call__(self, event: Event) -> str | None:
        shopper = vars(event).get("shopper")
        return f"{shopper}@{self._day(event.time // 3600)}" if shopper else None


def _within_bounds(
    connection: Connection, store: Store, added: list[Event], replaced: list[Event], stay_of: _Stays
) -> list[Event]:
    """A key with more events than any one person makes names nobody, or each batch would read ever more of them."""
    c, stays = events.c, [stay_of(event) for event in added]
    sizes = select(c.shopper, func.count()).where(c.store_id == store.id, c.shopper.in_({*stays} - {None}))
    counts = Counter[str | None](dict(connection.execute(sizes.group_by(c.shopper)).all()))
    counts.subtract(map(stay_of, replaced))
    for n, stay in enumerate(stays):
        counts[stay] += 1
        if stay and counts[stay] > MOST_OF_A_SHOPPER:
            added[n] = added[n].model_copy(update={"shopper": None})
    return added


def _entries(some: Iterable[Event], stay_of: _Stays) -> Iterator[Entry]:
    by_shopper = defaultdict(list)
    for event in some:
        by_shopper[stay_of(event) or (event.id,)].append(event)
    return (entry for own in by_shopper.values() for entry in entries(own))
