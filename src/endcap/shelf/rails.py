"""Traces the shelves' front edges in a straightened bay, and stands each pack on one."""

from dataclasses import dataclass, field

import cv2
import numpy as np

from endcap.core.arrays import Array, Boxes
from endcap.core.boxes import centres, sizes
from endcap.core.graphs import rows_by_value
from endcap.shelf.sighting import Maps

_FAINTEST_EDGE, _SEAM = 0.18, 0.22


@dataclass(eq=False)
class Rail:
    xs: Array
    tops: Array
    """Points along its upper edge, from the left."""
    thickness: float = 0
    """0 where no edge shows, and the rail is only the line that a row of packs stands on."""
    stacks: list[list[int]] = field(default_factory=list)
    """Rows of the boxes, each from the bottom up."""

    def y(self, x: float) -> float:
        return float(np.interp(x, self.xs, self.tops))

    def beyond(self, x: float) -> float:
        return float(max(self.xs[0] - x, x - self.xs[-1], 0))

    def extend(self, xs: Array, tops: Array) -> None:
        order = np.argsort(np.append(self.xs, xs))
        self.xs, self.tops = np.append(self.xs, xs)[order], np.append(self.tops, tops)[order]


def trace_rails(maps: Maps, packs: Boxes, pack_height: float) -> list[Rail]:
    """Pieces that line up are one rail, across a label, a shopper or a joint."""
    edges = cv2.blur(maps.edges, (7, 1))
    on_edge = edges > np.maximum(_FAINTEST_EDGE, 0.55 * cv2.dilate(edges, np.ones((7, 1))))
    steps = np.diff(on_edge.T.astype(np.int8), prepend=0, append=0)
    (x, tops), (_, bottoms) = np.nonzero(steps > 0), np.nonzero(steps < 0)
    middles = np.zeros(on_edge.shape, np.uint8)
    middles[(tops + bottoms - 1) // 2, x] = 1
    labels = cv2.connectedComponents(middles)[1][(tops + bottoms - 1) // 2, x]
    rails: list[Rail] = []
    for rows in sorted(rows_by_value(labels).values(), key=len, reverse=True):
        if len(rows) < 6:
            break
        xs, thickness = (x[rows] + 0.5) * maps.cell, float(np.median(bottoms[rows] - tops[rows])) * maps.cell
        ys = np.polyval(np.polyfit(xs, (tops[rows] + bottoms[rows]) / 2, 1), xs) * maps.cell - thickness / 2
        piece = Rail(xs, ys, thickness)
        misses = [_step(rail, piece, packs) for rail in rails]
        if misses and min(misses) < max(0.2 * pack_height, 0.7 * thickness):
            rail = rails[int(np.argmin(misses))]
            fresh = np.abs(xs[:, None] - rail.xs).min(1) > maps.cell / 2
            rail.extend(xs[fresh], ys[fresh])
        else:
            rails.append(piece)
    return [rail for rail in rails if len(rail.xs) * maps.cell > min(pack_height, 0.3 * on_edge.shape[1] * maps.cell)]


def _step(rail: Rail, piece: Rail, packs: Boxes) -> float:
    """How far two pieces are out of line where they come nearest. No rail runs through a row of packs."""
    x = float(np.clip(rail.xs.mean(), piece.xs[0], piece.xs[-1]))
    left, right = sorted([x, float(rail.xs[np.abs(rail.xs - x).argmin()])])
    y, (xs, ys), (widths, heights) = piece.y(x) + piece.thickness / 2, centres(packs).T, sizes(packs).T
    crossed = (xs > left) & (xs < right) & (np.abs(ys - y) < 0.4 * heights)
    return (
        np.inf if crossed.sum() > 1 and widths[crossed].sum() > 0.25 * (right - left) else abs(rail.y(x) - piece.y(x))
    )


def find_seams(maps: Maps, top: float, bottom: float, pack_height: float) -> tuple[float, ...]:
    """Joints between fixtures run from top to bottom."""
    rows = maps.window(0, top, 0, bottom)[0]
    profile = cv2.dilate(maps.seams[rows], np.ones((1, 3))).sum(0) / maps.seen[rows].sum(0).clip(
        0.6 * (rows.stop - rows.start)
    )
    summits = 1 + np.flatnonzero((profile[1:-1] > profile[:-2]) & (profile[1:-1] >= profile[2:].clip(_SEAM)))
    seams: list[float] = []
    for x in ((summits[np.argsort(-profile[summits], kind="stable")] + 0.5) * maps.cell).tolist():
        if all(abs(x - stronger) >= 2 * pack_height for stronger in seams):
            seams.append(round(x, 1))
    return tuple(sorted(seams))


def stand_packs(boxes: Boxes, rails: list[Rail]) -> list[Rail]:
    """Fill the rails' stacks from the lowest pack up, adding a rail under each row that has none."""
    rails, homes = list(rails), dict[int, tuple[Rail, list[int]]]()
    (x, y), (widths, heights) = centres(boxes).T, sizes(boxes).T
    for row in np.argsort(-boxes[:, 3]).tolist():
        foot, height = boxes[row, 3], heights[row]
        below = [
            r
            for r in rails
            if r.thickness and r.beyond(x[row]) < 1.5 * widths[row] and r.y(x[row]) > foot - 0.45 * height
        ]
        rail = min(below, key=lambda rail: rail.y(x[row]) + rail.beyond(x[row]), default=None)
        floor = rail.y(x[row]) if rail else np.inf
        shared = np.minimum(boxes[:, 2], boxes[row, 2]) - np.maximum(boxes[:, 0], boxes[row, 0])
        under = np.flatnonzero(
            (shared > 0.4 * np.minimum(widths, widths[row])) & (y > foot) & (y < floor) & (boxes[:, 3] > foot)
        )
        base = min(under.tolist(), key=lambda other: boxes[other, 1] - shared[other] / 4, default=None)
        near_a_rail = floor - foot < 2.2 * height or (
            base is not None and homes[base][0] is rail and floor - foot < 1.3 * heights[base]
        )
        if base is not None and boxes[base, 1] - foot < (0.4 if near_a_rail else 0.12) * height:
            homes[row] = homes[base]
        else:
            if rail is None or base is not None or floor - foot > 1.6 * height:
                level = [
                    r for r in rails if abs(r.y(x[row]) - foot) < 0.4 * height and r.beyond(x[row]) < 6 * widths[row]
                ]
                rail = min(level, key=lambda rail: rail.beyond(x[row]), default=None) or Rail(np.zeros(0), np.zeros(0))
                rails += [] if level else [rail]
                if not rail.thickness:
                    rail.extend(x[[row]], boxes[[row], 3])
            rail.stacks.append([])
            homes[row] = rail, rail.stacks[-1]
        homes[row][1].append(row)
    for rail in rails:
        rail.stacks.sort(key=lambda stack: x[stack[0]])
    return rails
