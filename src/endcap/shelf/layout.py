"""What was seen in a picture, to a Bay: shelves, the order along each, stacks and gaps."""

from dataclasses import replace
from itertools import count

import numpy as np

from endcap.core.arrays import Array, Boxes
from endcap.core.audit import PhotoAudit
from endcap.core.bay import Bay, Shelf, View
from endcap.core.boxes import Box, areas, around, as_boxes, sizes
from endcap.core.facing import Facing
from endcap.core.planes import as_matrix, bounds, shift, straightened
from endcap.shelf.gaps import read_holes
from endcap.shelf.projection import facings_in, onto_photo
from endcap.shelf.rails import Rail, find_seams, stand_packs, trace_rails
from endcap.shelf.sighting import Maps, Sighting, bay_maps


def lay_out(sighting: Sighting, photos: list[PhotoAudit], placements: list[Array]) -> tuple[Bay, list[PhotoAudit]]:
    """Each placement maps its photo to the sighted picture. The photos come back with what the bay knows of them."""
    frames = [
        bounds(sighting.straightening @ at, as_boxes([0, 0, photo.width, photo.height]))
        for photo, at in zip(photos, placements, strict=True)
    ]
    extent = around(np.reshape(frames, (-1, 2)))
    to_bay, size_wh = shift(*-extent[:2]) @ sighting.straightening, np.ceil(sizes(extent) - 1e-6)
    views = [View(p.file, p.width, p.height, as_matrix(to_bay @ at)) for p, at in zip(photos, placements, strict=True)]
    sighted = sighting.photo.facings
    boxes = straightened(to_bay, as_boxes([facing.box for facing in sighted])).round(1)
    facings = [replace(f, box=tuple(box), frame=None) for f, box in zip(sighted, boxes.tolist(), strict=True)]
    height = float(np.median(sizes(boxes)[:, 1])) if facings else size_wh.max() / 10
    maps = bay_maps(sighting, to_bay, views, size_wh, float(np.median(np.sqrt(areas(boxes)))) if facings else height)

    rails = stand_packs(boxes, trace_rails(maps, boxes, height))
    rails = [rail for rail in rails if _is_a_shelf(rail, rails, facings, maps, height)]
    spans = {rail: _span(rail, boxes) for rail in rails}
    shelves, numbers = [], count(1)
    for rail in sorted(rails, key=lambda rail: rail.tops.mean()):
        above = _above(rail, spans)
        for position, stack in enumerate(rail.stacks, start=1):
            for tier, row in enumerate(stack, start=1):
                facings[row] = replace(facings[row], shelf=len(above) + 1, position=position, tier=tier)
        box = _box(rail, spans[rail], above, boxes, height)
        confidence = 0.99 if rail.thickness and rail.stacks else 0.6
        standing = tuple(facings[row] for stack in rail.stacks for row in stack)
        shelf = Shelf(len(above) + 1, box, confidence, standing, runs_off=_runs_off(box, maps, height))
        gaps, not_visible = read_holes(shelf, rail, maps, boxes)
        shelves.append(
            replace(shelf, gaps=tuple(replace(g, number=next(numbers)) for g in gaps), not_visible=not_visible)
        )

    seams = find_seams(maps, shelves[0].box[1], shelves[-1].box[3], height) if len(shelves) > 1 else ()
    unshelved = tuple(facing for facing in facings if facing.shelf is None)
    bay = Bay(tuple(views), int(size_wh[0]), int(size_wh[1]), tuple(shelves), unshelved, seams)
    placed = [replace(f, box=seen.box, frame=seen.frame) for f, seen in zip(facings, sighted, strict=True)]
    return bay, [
        onto_photo(bay, view, replace(photo, facings=facings_in(photo, at, placed)))
        for view, photo, at in zip(views, photos, placements, strict=True)
    ]


def _is_a_shelf(rail: Rail, rails: list[Rail], facings: list[Facing], maps: Maps, pack_height: float) -> bool:
    """A stray box in a poster is no shelf, nor is a plinth or a lamp."""
    named = any(facings[row].sku for stack in rail.stacks for row in stack)
    if not rail.thickness:
        return named or len(rail.stacks) >= 3 or not any(other.thickness and other.stacks for other in rails)
    if named or len(rail.stacks) >= 2:
        return True
    y = rail.tops.mean()
    window = maps.window(rail.xs[0], y - 0.8 * pack_height, rail.xs[-1], y)
    return bool(y > 0.5 * pack_height and maps.empty[window].mean() > 0.4 and maps.edges[window].mean() < 0.2)


def _span(rail: Rail, boxes: Boxes) -> tuple[float, float]:
    packs = boxes[[row for stack in rail.stacks for row in stack]]
    return float(packs[:, 0].min(initial=rail.xs[0])), float(packs[:, 2].max(initial=rail.xs[-1]))


def _above(rail: Rail, spans: dict[Rail, tuple[float, float]]) -> list[Rail]:
    """The rails over this one's middle, nearest first."""
    x = sum(spans[rail]) / 2
    over = [other for other, (left, right) in spans.items() if left <= x <= right and other.y(x) < rail.y(x)]
    return sorted(over, key=lambda other: -other.y(x))


def _box(rail: Rail, span: tuple[float, float], above: list[Rail], boxes: Boxes, pack_height: float) -> Box:
    x = sum(span) / 2
    floor = rail.y(x)
    tops = [boxes[stack[-1], 1] for stack in rail.stacks] or [floor - pack_height]
    highest = floor - 1.25 * (floor - np.quantile(tops, 0.1))
    top = max(above[0].y(x) + above[0].thickness, 2 * highest - floor) if above else highest
    return tuple(np.round([span[0], min(max(top, 0), floor - 1), span[1], floor + rail.thickness], 1).tolist())


def _runs_off(box: Box, maps: Maps, pack_height: float) -> tuple[bool, bool]:
    def out_of_sight(start: float, end: float) -> bool:
        window = maps.window(start, (box[1] + box[3]) / 2, end, box[3])
        outside = start < 0 or end > maps.seen.shape[1] * maps.cell
        return bool(outside or (~maps.seen[window] | (maps.obstacles[window] > 0.5)).mean(0).max() > 0.5)

    return out_of_sight(box[0] - 0.4 * pack_height, box[0]), out_of_sight(box[2], box[2] + 0.4 * pack_height)
