"""Decides which shelf in a bay is which shelf of the planogram."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import cache
from itertools import groupby

import numpy as np

from endcap.core.bay import Bay, Shelf
from endcap.core.compliance import Planogram, Slot

# Matching contents gain up to 1, so two shelves that swapped their goods stay where they are.
_PAIRED, _SKIPPED, _UNSEEN = 0.2, 0.6, 0.3


@dataclass(frozen=True)
class Pairing:
    slots: list[Slot]
    shelf: Shelf | None
    in_view: bool
    """Without a shelf, whether the photos show where it should be."""


def paired_shelves(plan: Planogram, bay: Bay) -> list[Pairing]:
    """Planned shelves that run on level from one section into the next come as one."""
    on_shelf: dict[int, list[Slot]] = defaultdict(list)
    apart = []
    for _, slots in groupby(plan.slots, lambda slot: slot.section):
        rows = [list(row) for _, row in groupby(slots, lambda slot: slot.shelf)]
        crossed = _shelves_of(rows, bay, alone=plan.slots[0].section == plan.slots[-1].section)
        pairs = _in_order(rows, [bay.shelves[number] for number in crossed])
        for number, row in enumerate(rows):
            if number in pairs:
                on_shelf[crossed[pairs[number]]] += row
            else:
                apart.append(Pairing(row, None, min(pairs, default=number) < number < max(pairs, default=number)))
    return [*(Pairing(slots, bay.shelves[number], True) for number, slots in on_shelf.items()), *apart]


def _shelves_of(rows: list[list[Slot]], bay: Bay, alone: bool) -> list[int]:
    """From the top, the shelves that cross the middle of the section's products."""
    skus = {slot.product.sku for row in rows for slot in row}
    middles = [(facing.box[0] + facing.box[2]) / 2 for facing in bay.facings if facing.sku in skus]
    if not middles and not alone:
        return []
    x = np.median(middles) if middles else bay.width / 2
    crossed: list[int] = []
    for number in sorted(
        range(len(bay.shelves)), key=lambda n: max(bay.shelves[n].box[0] - x, x - bay.shelves[n].box[2])
    ):
        x0, y0, x1, y1 = bay.shelves[number].box
        beside = any(
            y0 < bay.shelves[n].box[3] - 0.25 * (y1 - y0) and bay.shelves[n].box[1] < y1 - 0.25 * (y1 - y0)
            for n in crossed
        )
        if x0 <= x <= x1 or not beside:
            crossed.append(number)
    return sorted(crossed, key=lambda number: bay.shelves[number].box[3])


def _in_order(rows: list[list[Slot]], shelves: list[Shelf]) -> dict[int, int]:
    """The pairs, in order from the top, whose contents agree best."""
    planned = [Counter(slot.product.sku for slot in row) for row in rows]
    seen = [Counter(facing.sku for facing in shelf.facings if facing.sku) for shelf in shelves]

    @cache
    def ending_at(row: int, shelf: int) -> tuple[float, tuple[tuple[int, int], ...]]:
        shared = (planned[row] & seen[shelf]).total()
        gain = _PAIRED + 2 * shared / (planned[row].total() + min(seen[shelf].total(), 1.2 * planned[row].total()))
        before: list[tuple[float, tuple[tuple[int, int], ...]]] = [(-_UNSEEN * (row > 0) - _SKIPPED * shelf, ())]
        for last_row in range(max(0, row - 3), row):
            unlisted = rows[row][0].shelf - rows[last_row][0].shelf - (row - last_row)
            for last in range(max(0, shelf - 3 - unlisted), shelf):
                total, pairs = ending_at(last_row, last)
                before.append((total - _SKIPPED * (row - last_row - 1 + max(0, shelf - last - 1 - unlisted)), pairs))
        total, pairs = max(before)
        return total + gain + 0.01 * (rows[row][0].shelf == shelves[shelf].number), (*pairs, (row, shelf))

    endings = [
        (total - _UNSEEN * (row < len(rows) - 1) - _SKIPPED * (len(shelves) - 1 - shelf), pairs)
        for row in range(len(rows))
        for shelf in range(len(shelves))
        for total, pairs in [ending_at(row, shelf)]
    ]
    return dict(max(endings)[1]) if endings else {}
