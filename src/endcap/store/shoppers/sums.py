"""Adds to the sums that outlive the events, and takes away from them."""

from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import datetime
from functools import cache
from operator import add, sub

from sqlalchemy import Connection, Table

from endcap.store.database import upsert
from endcap.store.shoppers.blocks import BLOCK_DAYS
from endcap.store.shoppers.rows import write_rows
from endcap.store.shoppers.schema import quarter_hours, tallies
from endcap.store.shoppers.stays import Counts, Entry
from endcap.store.stores import Store

QUARTER_S = 900
"""Every time zone's hours, and so its days, begin on a quarter of an hour."""
_TIMED, _DAILY = ("in", "out", "zone"), ("in", "out", "zone", "category")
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
        blocks = dict[tuple[str, int, int, str, str], Sequence[float]]()
        for (topic, day, place, item), counts in self._daily.items():
            for days in (BLOCK_DAYS[:1] if topic in _DAILY else BLOCK_DAYS) if any(counts) else ():
                key = topic, days, day // days, place, item
                blocks[key] = tuple(map(add, blocks[key], counts)) if key in blocks else counts
        store = self._store.id
        _add_to(connection, tallies, [(store, *key, *counts) for key, counts in blocks.items()])
        _add_to(connection, quarter_hours, [(store, *key, people) for key, people in self._people.items() if people])


def _add_to(connection: Connection, table: Table, rows: list[tuple[object, ...]]) -> None:
    insert = upsert(connection, table)
    sums = {column: column + insert.excluded[column.name] for column in table.c if not column.primary_key}
    write_rows(connection, insert.on_conflict_do_update(index_elements=table.primary_key, set_=sums), rows)
