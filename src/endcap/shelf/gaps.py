"""Reads the holes between a shelf's packs as gaps, or as not visible."""

from dataclasses import dataclass

import cv2
import numpy as np

from endcap.core.arrays import Boxes
from endcap.core.bay import Shelf, Stack
from endcap.core.boxes import Box, as_boxes, sizes
from endcap.core.facing import Gap, Outline, Stretch, as_outline
from endcap.core.graphs import runs
from endcap.shelf.rails import Rail
from endcap.shelf.sighting import Maps

_LEAST_WIDTH = 0.6
"""Of the neighbours' width. Anything narrower is only spacing."""
_SOME, _SURE = 0.15, 0.4


@dataclass(frozen=True)
class _Hole:
    box: Box
    pack_width: float | None
    sku: str | None


def read_holes(shelf: Shelf, rail: Rail, maps: Maps, bay_boxes: Boxes) -> tuple[tuple[Gap, ...], tuple[Stretch, ...]]:
    """The gaps are not numbered yet."""
    gaps, unseen = [], []
    for hole in _holes(shelf, rail, bay_boxes):
        x0, y0, x1, y1 = hole.box
        least = _LEAST_WIDTH * (hole.pack_width or (y1 - y0) / 2)
        if x1 - x0 < least:
            continue
        window = maps.window(x0, y0 + 0.2 * (y1 - y0), x1, y1)
        hidden = np.maximum(maps.obstacles[window], ~maps.seen[window]).mean(0)
        empty = maps.empty[window].mean(0) * (hidden < 0.5)
        edges, done = np.linspace(x0, x1, len(empty) + 1), x0
        for start, end in runs(empty > _SOME).tolist():
            # The maps are blurry, and the packs on either side know better where a gap ends.
            left, right = edges[start], edges[end]
            left, right = x0 if left - x0 < least else left, x1 if x1 - right < least else right
            confidence = float(np.quantile(empty[start:end], 0.7))
            if confidence >= _SURE and right - left >= least:
                box = _rounded(left, y0, right, y1)
                missing = max(1, round((right - left) / hole.pack_width)) if hole.pack_width else None
                sku = hole.sku if (left, right) == (x0, x1) else None
                gaps.append(Gap(box, round(confidence, 3), shelf.number, 0, missing, sku, _outline(box, maps)))
                unseen.append((done, y0, left, y1, least))
                done = right
        unseen.append((done, y0, x1, y1, least))
    return tuple(gaps), tuple(
        Stretch(_rounded(*box), round(float(maps.obstacles[maps.window(*box)].mean()), 3), shelf.number)
        for *box, least in unseen
        if box[2] - box[0] >= least
    )


def _holes(shelf: Shelf, rail: Rail, bay_boxes: Boxes) -> list[_Hole]:
    stacks, holes, left = shelf.stacks, [], shelf.box[0]
    for after in range(len(stacks) + 1):
        right = min(facing.box[0] for facing in stacks[after]) if after < len(stacks) else shelf.box[2]
        if right > left:
            holes.append(_hole(left, right, stacks[max(0, after - 1) : after + 1], shelf, rail, bay_boxes))
        left = max([left, *(facing.box[2] for stack in stacks[after : after + 1] for facing in stack)])
    return holes


def _hole(left: float, right: float, beside: list[Stack], shelf: Shelf, rail: Rail, bay_boxes: Boxes) -> _Hole:
    floor = rail.y((left + right) / 2)
    near = as_boxes([stack[0].box for stack in beside]) if beside else bay_boxes
    top = min((stack[-1].box[1] for stack in beside), default=shelf.box[1])
    skus = {stack[0].sku for stack in beside}
    return _Hole(
        (left, min(max(top, shelf.box[1]), floor - 1), right, floor),
        float(np.median(sizes(near)[:, 0])) if len(near) else None,
        skus.pop() if len(beside) == 2 and len(skus) == 1 else None,
    )


def _rounded(*box: float) -> Box:
    return tuple(np.round(box, 1).tolist())


def _outline(box: Box, maps: Maps) -> Outline:
    empty = maps.empty[maps.window(*box)]
    mask = cv2.resize(
        (empty >= min(_SURE, empty.max())).astype(np.uint8), None, fx=3, fy=3, interpolation=cv2.INTER_NEAREST
    )
    contour = max(cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0], key=cv2.contourArea)
    fractions = cv2.approxPolyDP(contour, 2, True)[:, 0] / (np.array(mask.shape[::-1]) - 1)
    return as_outline(box[:2] + fractions * sizes(as_boxes(box)))
