"""Where people stood, summed for each camera."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime

import numpy as np
from sqlalchemy import Connection, select, union_all

from endcap.core.arrays import Array
from endcap.core.events import GRID, PresenceEvent
from endcap.store.shoppers.blocks import BLOCK_DAYS, tiling
from endcap.store.shoppers.schema import heat
from endcap.store.stores import Store


@dataclass(frozen=True)
class HeatMap:
    people: int
    seconds: Array
    """Rows x columns of the picture."""
    size: tuple[int, int]
    outlines: dict[str, list[list[float]]]


def add_heat(connection: Connection, store: Store, changes: Sequence[tuple[int, PresenceEvent]]) -> None:
    """Each event comes with 1 to add it, or -1 to take it away."""
    blocks = defaultdict(list)
    for sign, event in changes:
        seconds, day = np.zeros((GRID, GRID)), datetime.fromtimestamp(event.time, store.zone).toordinal()
        columns, rows, spent = np.reshape(event.cells, (-1, 3)).T
        np.add.at(seconds, (rows.astype(int), columns.astype(int)), sign * spent)
        for days in BLOCK_DAYS:
            blocks[event.source, days, day // days].append((sign * event.people, seconds, event))
    for key, parts in blocks.items():
        place = dict(zip(heat.primary_key.columns.keys(), (store.id, *key), strict=True))
        old = connection.execute(heat.delete().filter_by(**place).returning(heat.c.people, heat.c.seconds)).all()
        people, grids, told = zip(*parts, strict=True)
        made = {
            "people": sum(people) + sum(row.people for row in old),
            "seconds": np.sum([*grids, *(_grid(row.seconds) for row in old)], 0).astype("<f4").tobytes(),
            "picture": told[-1].model_dump(include={"size", "outlines"}),
        }
        connection.execute(heat.insert(), place | made)


def cameras_with_heat(connection: Connection, store: Store) -> list[str]:
    return sorted(connection.scalars(select(heat.c.source).where(heat.c.store_id == store.id).distinct()))


def heat_map(connection: Connection, store: Store, source: str, days: Sequence[date]) -> HeatMap | None:
    own = select(heat).where(heat.c.store_id == store.id, heat.c.source == source)
    if not (rows := connection.execute(union_all(*(own.where(blocks) for blocks in tiling(heat, days)))).all()):
        return None
    seconds, latest = np.sum([_grid(row.seconds) for row in rows], 0), max(rows, key=lambda row: row.days * row.block)
    return HeatMap(sum(row.people for row in rows), seconds.clip(0), **latest.picture)


def _grid(stored: bytes) -> Array:
    return np.frombuffer(stored, "<f4").reshape(GRID, GRID)
