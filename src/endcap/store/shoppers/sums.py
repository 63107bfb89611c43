"""Adds to the sums that outlive the events, and takes away from them."""

from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import datetime
from functools import cache
from itertools import pairwise
from operator import add, sub
from typing import get_args

from sqlalchemy import Connection, Integer, func, literal_column, select

from endcap.store.shoppers.blocks import BLOCK_DAYS, is_kept
from endcap.store.shoppers.rows import add_rows
from endcap.store.shoppers.schema import quarter_hours, seals, tallies
from endcap.store.shoppers.stays import Counts, Entry, Topic
from endcap.store.stores import Store

QUARTER_S = 900
"""Every time zone's hours, and so its days, begin on a quarter of an hour."""
_TIMED, _DAILY = ("in", "out", "zone"), ("in", "out", "zone", "category", "till")
_NOTHING = Counts()


class Sums:
    """Gathers changes, so that each row is written once."""

    def __init__(self, store: Store) -> None:
        self._store, self._people = store, Counter[tuple[str, str, int]]()
        self._daily = dict[tuple[str, int, str, str], Sequence[float]]()
        self._day = cache(lambda quarter: datetime.fromtimestamp(quarter * QUARTER_S, store.zone).toordinal())

    def add(self, entries: Iterable[Entry], sign: int = 1) -> None:
        for topic, time, place, item, counts in entries:
            key = topic, self._day(quarter := int(time // QUARTER_S)), place, item
            self._daily[key] = tuple(map(add if sign > 0 else sub, self._daily.get(key, _NOTHING), counts))
            if topic in _TIMED:
                self._people[topic, place, quarter] += sign * int(counts.people)

    def write(self, connection: Connection) -> None:
        store, sealed = self._store.id, sealed_day(connection, self._store)
        blocks = dict[tuple[str, int, int, str, str], Sequence[float]]()
        for (topic, day, place, item), counts in self._daily.items():
            for days in (BLOCK_DAYS[:1] if topic in _DAILY else BLOCK_DAYS) if any(counts) else ():
                if is_kept(days, day // days, sealed):
                    key = topic, days, day // days, place, item
                    blocks[key] = tuple(map(add, blocks[key], counts)) if key in blocks else counts
        add_rows(connection, tallies, [(store, *key, *counts) for key, counts in blocks.items()])
        add_rows(connection, quarter_hours, [(store, *key, people) for key, people in self._people.items() if people])
        latest = min(self._store.day_of().toordinal(), max((key[1] for key in self._daily), default=0))
        if latest - 1 > sealed:
            _seal(connection, store, sealed, latest - 1)


def sealed_day(connection: Connection, store: Store) -> int:
    return connection.scalar(select(seals.c.day).where(seals.c.store_id == store.id)) or 0


def _seal(connection: Connection, store: int, before: int, now: int) -> None:
    c, topics = tallies.c, [topic for topic in get_args(Topic) if topic not in _DAILY]
    for shorter, days in pairwise(BLOCK_DAYS):
        parts = days // shorter
        keys = c.store_id, c.topic, c.days * literal_column(str(parts)), c.block // literal_column(str(parts), Integer)
        sums = select(*keys, c.place, c.item, *(func.sum(c[name]) for name in Counts._fields))
        ended = c.days == shorter, c.block >= before // days * parts, c.block < now // days * parts
        sums = sums.where(c.store_id == store, c.topic.in_(topics), *ended).group_by(*keys, c.place, c.item)
        connection.execute(tallies.insert().from_select(list(c), sums))
    add_rows(connection, seals, [(store, now - before)])
