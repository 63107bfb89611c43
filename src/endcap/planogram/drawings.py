"""Turns a planogram that is drawn, as rectangles on fixtures, into shelves, positions and tiers."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from endcap.core.boxes import Box
from endcap.core.compliance import Slot
from endcap.core.product import Product

MOST_FACINGS = 20_000
TOO_MANY = f"over the limit of {MOST_FACINGS:,} facings in one planogram"
Front = tuple[Product, Box]


@dataclass(frozen=True)
class Fixture:
    """In any one unit, with y downwards. Of fronts that cover each other, the one listed first shows."""

    left: float
    right: float
    top: float
    fronts: list[Front] = field(default_factory=list)


@dataclass
class _Row:
    floor: float
    stacks: list[list[Front]] = field(default_factory=list)


def slots_on(fixtures: list[Fixture]) -> tuple[Slot, ...]:
    """A new section starts wherever one fixture follows another."""
    slack = 0.15 * max((fixture.right - fixture.left for fixture in fixtures), default=0)
    starts: list[float] = []
    for left in sorted({fixture.left for fixture in fixtures}):
        if any(f.left < left - slack and abs(f.right - left) <= slack for f in fixtures):
            starts += [] if starts and left - starts[-1] < slack else [left]
    sections: dict[int, list[_Row]] = defaultdict(list)
    for fixture in fixtures:
        fronts: dict[int, list[Front]] = {bisect(starts, (fixture.left + fixture.right) / 2): []}
        for product, box in fixture.fronts:
            fronts.setdefault(bisect(starts, (box[0] + box[2]) / 2), []).append((product, box))
        for section, some in fronts.items():
            sections[section] += _rows(some) or [_Row(fixture.top)]
    return tuple(slot for section in sorted(sections) for slot in _numbered(section + 1, sections[section]))


def _rows(fronts: list[Front]) -> list[_Row]:
    """One row for a shelf, and several for a pegboard."""
    rows: list[_Row] = []
    for front in sorted(fronts, key=lambda front: -round(front[1][3], 3)):
        x0, y0, x1, y1 = front[1]
        stacks = [
            stack for row in rows[-2:] for stack in row.stacks if stack[-1][1][0] <= (x0 + x1) / 2 < stack[-1][1][2]
        ]
        if stacks and stacks[-1][-1][1][1] < (y0 + y1) / 2:
            continue
        if stacks and stacks[-1][-1][1][1] - y1 < 0.12 * (y1 - y0):
            stacks[-1].append(front)
            continue
        if not rows or rows[-1].floor - y1 > 0.5 * (y1 - y0):
            rows.append(_Row(y1))
        rows[-1].stacks.append([front])
    return rows


def _numbered(section: int, rows: list[_Row]) -> Iterator[Slot]:
    for shelf, row in enumerate(sorted(rows, key=lambda row: row.floor), start=1):
        for position, stack in enumerate(sorted(row.stacks, key=lambda stack: stack[0][1][0]), start=1):
            for tier, (product, box) in enumerate(stack, start=1):
                yield Slot(product, section, shelf, position, tier, box)
