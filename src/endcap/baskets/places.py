"""Which product stands at a point of a wall, by its planogram or its latest audit."""

from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

import numpy as np

from endcap.core.arrays import Array
from endcap.core.boxes import Box, as_boxes
from endcap.core.compliance import Planogram
from endcap.core.errors import BadFileError
from endcap.io.audit_json import read_audit
from endcap.io.files import read_bytes
from endcap.planogram.files import read_planogram
from endcap.scales.layout import Bin
from endcap.shoppers.camera import Camera, Wall

_LOWEST_BOARD_MM, _UNDER_BOARD_MM = 200, 30


@dataclass(frozen=True)
class _Cell:
    section: int
    shelf: int
    sku: str | None
    box: Box
    """In any one unit, with y downwards."""


class Places:
    def __init__(self, camera: Camera) -> None:
        self.bins: dict[str, Bin] = {}
        self._tables = {wall.name: self._table(wall) for wall in camera.walls if wall.planogram}

    def at(self, wall: str, along: float, height_mm: float | None) -> Bin:
        """The wall as a whole, with no SKU, if it has no planogram or the height is not known."""
        if wall not in self._tables or height_mm is None:
            return self.bins.setdefault(wall, Bin(id=wall))
        bins, (lefts, rights, bottoms, tops) = self._tables[wall]
        aside = np.maximum(lefts - along, along - rights).clip(0)
        above = np.maximum(bottoms - _UNDER_BOARD_MM - height_mm, height_mm - tops + _UNDER_BOARD_MM).clip(0)
        return bins[int((aside + above).argmin())]

    def _table(self, wall: Wall) -> tuple[list[Bin], Array]:
        """Each cell's bin; and its ends as shares of the wall, its bottom and its top."""
        assert wall.planogram
        cells = sorted(_cells(wall.planogram), key=lambda cell: (cell.shelf, cell.box[0], cell.box[1]))
        x0, y0, x1, y1 = as_boxes([cell.box for cell in cells]).T
        shelves, sections = np.array([(cell.shelf, cell.section) for cell in cells]).T
        boards = np.array([y1[(shelves == cell.shelf) & (sections == cell.section)].max() for cell in cells])
        scale = (wall.height_mm - _LOWEST_BOARD_MM) / (y1.max() - y0.min())
        boards_mm = _LOWEST_BOARD_MM + (y1.max() - boards) * scale
        if wall.shelves_mm:
            if len(wall.shelves_mm) != shelves.max():
                cause = f"has {shelves.max()} shelves, and wall {wall.name!r} gives {len(wall.shelves_mm)} shelves_mm"
                raise BadFileError(wall.planogram, cause)
            boards_mm = np.sort(wall.shelves_mm)[::-1][shelves - 1]
        bottoms, middles = boards_mm + (boards - y1) * scale, (x0 + x1) / 2
        # A cell reaches up to whatever is over it, since a hand comes in above a low pack.
        over = (x0 <= middles[:, None]) & (middles[:, None] <= x1) & (bottoms > bottoms[:, None])
        over |= (sections == sections[:, None]) & (shelves < shelves[:, None])
        tops = np.where(over, bottoms, np.inf).min(1)
        bins = list[Bin]()
        for shelf, level in groupby(cells, lambda cell: cell.shelf):
            for position, (sku, run) in enumerate(groupby(level, lambda cell: cell.sku), start=1):
                bins += [Bin(id=f"{wall.name}/{shelf}/{position}", sku=sku)] * len(list(run))
        self.bins |= {bin.id: bin for bin in bins}
        lefts, rights = (np.array([x0, x1]) - x0.min()) / (x1.max() - x0.min())
        return bins, np.array([lefts, rights, bottoms, tops])


def _cells(path: Path) -> list[_Cell]:
    if path.is_dir():
        path = max(path.rglob("audit.json"), key=lambda file: file.stat().st_mtime, default=path / "audit.json")
    if path.suffix.lower() == ".json" and b'"facing_counts"' in read_bytes(path):
        return _audited(path)
    plan = read_planogram(path)
    if plan.may_count_from_bottom:
        raise BadFileError(path, "it does not say from which end its shelves count; name the column shelf_from_top")
    boxed = [_Cell(slot.section, slot.shelf, slot.product.sku or None, slot.box) for slot in plan.slots if slot.box]
    return boxed or _spread_out(plan)


def _audited(path: Path) -> list[_Cell]:
    bays = read_audit(path).bays
    if len(bays) != 1 or not any(shelf.facings for shelf in bays[0].shelves):
        raise BadFileError(path, "a wall needs an audit of one bay, with packs on its shelves")
    return [
        _Cell(int(shelf.box[0]), shelf.number, sku, box)
        for shelf in bays[0].shelves
        for sku, box in (*((f.sku, f.box) for f in shelf.facings), *((None, gap.box) for gap in shelf.gaps))
    ]


def _spread_out(plan: Planogram) -> list[_Cell]:
    """A position list has no boxes. Its sections are taken as equally wide, and its shelves as full."""
    cells = []
    for (section, shelf), level in groupby(plan.slots, lambda slot: (slot.section, slot.shelf)):
        stacks = [list(stack) for _, stack in groupby(level, lambda slot: slot.position)]
        known = [stack[0].product.width_mm for stack in stacks]
        widths = np.array([width or np.median([each for each in known if each] or [1]) for width in known])
        edges = (section + np.append(0, widths.cumsum()) / widths.sum()).tolist()
        for stack, left, right in zip(stacks, edges, edges[1:], strict=False):
            for below, slot in enumerate(stack):
                top, bottom = (shelf - tiers / len(stack) for tiers in (below + 1, below))
                cells.append(_Cell(section, shelf, slot.product.sku or None, (left, top, right, bottom)))
    return cells
