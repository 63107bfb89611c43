"""Sums are kept by day, by 8 days and by 64, so that any period is a few dozen rows a place."""

from collections.abc import Iterable
from datetime import date

from sqlalchemy import ColumnElement, Table, and_

BLOCK_DAYS = (1, 8, 64)


def tiling(table: Table, days: Iterable[date], sealed: int = date.max.toordinal()) -> list[ColumnElement[bool]]:
    """For each size, the blocks that together hold each of the days once. Long blocks end before `sealed`."""
    left, conditions = {day.toordinal() for day in days}, []
    for size in reversed(BLOCK_DAYS):
        blocks = {block: set(range(block * size, (block + 1) * size)) for block in {day // size for day in left}}
        whole = [block for block, own in blocks.items() if own <= left and is_kept(size, block, sealed)]
        left.difference_update(*(blocks[block] for block in whole))
        conditions.append(and_(table.c.days == size, table.c.block.in_(whole)))
    return conditions


def is_kept(days: int, block: int, sealed: int) -> bool:
    """A long block is added up only once it is over, so that today's events write one row, not three."""
    return days == 1 or block < sealed // days
