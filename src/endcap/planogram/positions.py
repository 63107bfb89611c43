"""Gives each planned facing its status in one bay."""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from itertools import groupby, zip_longest

import numpy as np

from endcap.core.bay import Bay, Shelf, Stack
from endcap.core.boxes import Box, as_boxes, share_inside
from endcap.core.compliance import FREE_SPACE, Extra, Planogram, Position, PositionStatus, Slot, Spot
from endcap.core.facing import Facing, Gap, Stretch
from endcap.planogram.sequences import Planned, align
from endcap.planogram.shelves import Pairing, paired_shelves


@dataclass
class Findings:
    positions: dict[Slot, Position] = field(default_factory=dict)
    extras: list[Extra] = field(default_factory=list)
    gap_skus: dict[int, list[str]] = field(default_factory=dict)
    """By gap number, the product of each stack that belongs there."""


class BayCheck:
    def __init__(self, plan: Planogram, bay: Bay, bay_number: int, checkable: set[str]) -> None:
        self._bay, self._number, self._checkable = bay, bay_number, checkable
        self._widths = _widths(plan, bay)
        pairings = paired_shelves(plan, bay)
        self._check(pairings, [True, True])
        # Where most shelves show the planogram's edge, none has packs beyond the photo's.
        open_sides = [not self._shows_edge(pairings, end) for end in (0, -1)]
        if not all(open_sides):
            self._check(pairings, open_sides)
        self._drop_neighbours()

    def _check(self, pairings: list[Pairing], open_sides: list[bool]) -> None:
        self.findings = Findings()
        for pairing in pairings:
            if shelf := pairing.shelf:
                left, right = (own and side for own, side in zip(shelf.runs_off, open_sides, strict=True))
                self._along(pairing.slots, replace(shelf, runs_off=(left, right)))
            else:
                self._note(pairing.slots, "empty" if pairing.in_view else "not_visible", None, no_place=True)

    def _shows_edge(self, pairings: list[Pairing], end: int) -> bool:
        ends = [(self.findings.positions[p.slots[end]].spot, p.shelf) for p in pairings if p.shelf]
        shown = sum(spot is not None and self._in_full_view(spot.box, shelf) for spot, shelf in ends)
        hidden = any(stretch.confidence > 0.3 for _, shelf in ends for stretch in shelf.not_visible)
        return shown > max(1, len(ends) / 2) and not hidden

    def _along(self, slots: list[Slot], shelf: Shelf) -> None:
        stacks = [list(stack) for _, stack in groupby(slots, lambda slot: (slot.section, slot.position))]
        widths = np.array([self._widths[stack[0]] for stack in stacks])
        skus = [[slot.product.sku for slot in stack] for stack in stacks]
        checkable = np.array([stack[0] in self._checkable for stack in skus])
        free = np.array([stack[0].product == FREE_SPACE for stack in stacks])
        x = shelf.box[0]
        for span, *step in align(Planned(skus, widths, checkable, free), shelf):
            planned = stacks[span.start : span.stop]
            if not step:
                for stack in planned:
                    self._note(
                        stack,
                        "empty",
                        (x - widths.min() / 8, shelf.box[1], x + widths.min() / 8, shelf.box[3]),
                        no_place=True,
                    )
            elif step[0] is None:
                self._note([slot for stack in planned for slot in stack], "not_visible", None)
            elif isinstance(step[0], tuple):
                before = stacks[max(0, span.stop - 1)][0]
                self._compare(planned[0] if planned else [], step[0], shelf, before, before.position * (span.stop > 0))
                x = step[0][0].box[2]
            else:
                self._spread(planned, step[0])
                x = step[0].box[2]

    def _spread(self, planned: list[list[Slot]], hole: Gap | Stretch) -> None:
        x0, y0, x1, y1 = hole.box
        edges = np.linspace(x0, x1, len(planned) + 1).tolist()
        for stack, left, right in zip(planned, edges, edges[1:], strict=False):
            self._note(stack, "empty" if isinstance(hole, Gap) else "not_visible", (left, y0, right, y1))
        if isinstance(hole, Gap):
            self.findings.gap_skus[hole.number] = [s[0].product.sku for s in planned if s[0].product != FREE_SPACE]

    def _compare(self, planned: list[Slot], stack: Stack, shelf: Shelf, beside: Slot, after: int) -> None:
        """More of a product stacked on its own place is no fault."""
        skus = {slot.product.sku for slot in planned}
        x0, y0, x1, y1 = stack[-1].box
        slot: Slot | None
        facing: Facing | None
        for slot, facing in zip_longest(planned, stack):
            if facing is None:
                assert slot is not None
                above = x0, y0 - (y1 - y0) * (slot.tier - len(stack)), x1, y1 - (y1 - y0) * (slot.tier - len(stack))
                self._note([slot], "empty" if self._in_full_view(above, shelf) else "not_visible", above, no_place=True)
            elif slot is not None:
                self._note([slot], self._status(slot.product.sku, facing, shelf), facing.box, facing.sku)
            elif (not planned or (facing.sku and facing.sku not in skus)) and self._is_telling(facing, shelf):
                spot = Spot(self._number, facing.box)
                self.findings.extras.append(Extra(facing.sku, beside.section, beside.shelf, after, spot))

    def _status(self, sku: str, facing: Facing, shelf: Shelf) -> PositionStatus:
        if facing.sku == sku:
            return "ok"
        if sku not in self._checkable or facing.could_be(sku):
            return "unverified"
        if self._is_telling(facing, shelf):
            return "wrong_product"
        return "unverified" if self._in_full_view(facing.box, shelf) else "not_visible"

    def _is_telling(self, facing: Facing, shelf: Shelf) -> bool:
        return facing.is_sure and self._in_full_view(facing.box, shelf, -0.2 if facing.sku else 0.01)

    def _in_full_view(self, box: Box, shelf: Shelf, margin: float = 0.01) -> bool:
        """A pack that is cut off, or partly behind someone, may be the right one unrecognised."""
        grown = as_boxes(box) + np.tile(np.subtract(box[2:], box[:2]), 2) * margin * [-1, -1, 1, 1]
        hidden = as_boxes([stretch.box for stretch in shelf.not_visible if stretch.confidence > 0.3])
        in_a_photo = max(view.box_of(tuple(grown[0]))[1] for view in self._bay.views) > 0.999
        return in_a_photo and not share_inside(grown, hidden).any()

    def _note(
        self,
        slots: list[Slot],
        status: PositionStatus,
        box: Box | None,
        found: str | None = None,
        no_place: bool = False,
    ) -> None:
        """With `no_place`, nothing shows that the place is empty, except that no pack was recognised for it."""
        spot = box and Spot(self._number, tuple(np.round(box, 1).tolist()))
        for slot in slots:
            own: PositionStatus = (
                "unverified" if no_place and status == "empty" and slot.product.sku not in self._checkable else status
            )
            self.findings.positions[slot] = Position(
                slot.product.sku, slot.section, slot.shelf, slot.position, slot.tier, own, found, spot, slot.box
            )

    def _drop_neighbours(self) -> None:
        """Packs past the planogram's sides belong to the next bay: beyond a joint, on several shelves, or in a run."""
        placed = as_boxes([p.spot.box for p in self.findings.positions.values() if p.spot])
        for side, edge in ((-1, placed[:, 0].min(initial=np.inf)), (1, placed[:, 2].max(initial=-np.inf))):
            middles = {extra: (extra.spot.box[0] + extra.spot.box[2]) / 2 for extra in self.findings.extras}
            outside = [extra for extra, x in middles.items() if side * (x - edge) > 0]
            joints = [x for x in self._bay.seams if side * (x - edge) > -np.median(list(self._widths.values()))]
            dropped = {extra for extra, x in middles.items() if any(side * (x - joint) > 0 for joint in joints)}
            if len({extra.shelf for extra in outside}) > 1 or len({extra.spot.box[0] for extra in outside}) > 2:
                dropped |= set(outside)
            self.findings.extras = [extra for extra in self.findings.extras if extra not in dropped]


def _widths(plan: Planogram, bay: Bay) -> dict[Slot, float]:
    """In the bay's pixels: as the product is seen, or else as it is drawn, or else as most packs are."""
    by_sku = defaultdict(list)
    for facing in bay.facings:
        by_sku[facing.sku].append(facing.box[2] - facing.box[0])
    usual = float(np.median([width for widths in by_sku.values() for width in widths] or [bay.width / 10]))
    seen = {sku: float(np.median(widths)) for sku, widths in by_sku.items()}
    drawn = {slot: slot.box[2] - slot.box[0] if slot.box else slot.product.width_mm for slot in plan.slots}
    scales = [seen[slot.product.sku] / width for slot, width in drawn.items() if width and slot.product.sku in seen]
    scale = float(np.median(scales)) if scales else 0
    return {slot: seen.get(slot.product.sku) or scale * (width or 0) or usual for slot, width in drawn.items()}
