"""Chooses one box per pack from many that overlap. Each method returns the rows to keep."""

import heapq

import numpy as np

from endcap.core.arrays import Array, Boxes
from endcap.core.boxes import centres, iou, share_inside
from endcap.core.graphs import linked_groups

_SAME_PACK_IOU = 0.5
CONFLICT_SHARE = 0.5
"""Of the smaller box. Bags lean on each other, so some overlap is no conflict."""
_MOST_PATHS = 200


def greedy(boxes: Boxes, scores: Array, labels: Array, most_iou: float = 0.3) -> Array:
    """Keep the best, drop what overlaps it, repeat."""
    waiting, kept = np.argsort(-scores, kind="stable"), []
    while len(waiting):
        kept.append(waiting[0])
        waiting = waiting[1:][iou(boxes[waiting[:1]], boxes[waiting[1:]])[0] <= most_iou]
    return np.array(kept, int)


def graph(boxes: Boxes, scores: Array, labels: Array) -> Array:
    """Santra's graph-based suppression: the set without conflicts that has the most support.

    A box is supported by the boxes on the same pack that bear its label.
    """
    overlap, inside = iou(boxes, boxes), share_inside(boxes, boxes)
    support = (overlap * (overlap > _SAME_PACK_IOU) * (labels[:, None] == labels)) @ scores
    conflicts = np.maximum(inside, inside.T) > CONFLICT_SHARE
    kept = []
    for rows in linked_groups(len(boxes), np.argwhere(conflicts)):
        rows = rows[np.argsort(centres(boxes[rows])[:, 0], kind="stable")]
        kept += rows[_heaviest_path(support[rows], conflicts[np.ix_(rows, rows)])].tolist()
    return np.array(kept, int)


def _heaviest_path(weights: Array, conflicts: Array) -> list[int]:
    """Walk left to right, taking or leaving each box.

    The paper's path remembers only its last box, which fails on stacks. Here a path's state is every box ahead that
    it has ruled out, as bits. That is exact until there are more than _MOST_PATHS states.
    """
    paths = {0: (0.0, 0)}
    for box, weight in enumerate(weights.tolist()):
        rules_out = sum(1 << ahead for ahead in np.flatnonzero(conflicts[box, box:]).tolist())
        onward: dict[int, tuple[float, int]] = {}
        for barred, (total, taken) in paths.items():
            steps = [(barred, (total, taken))]
            if not barred & 1:
                steps.append((barred | rules_out, (total + weight, taken | 1 << box)))
            for state, path in steps:
                onward[state >> 1] = max(path, onward.get(state >> 1, path))
        paths = (
            onward if len(onward) <= _MOST_PATHS else dict(heapq.nlargest(_MOST_PATHS, onward.items(), lambda p: p[1]))
        )
    taken = max(paths.values())[1]
    return [box for box in range(len(weights)) if taken >> box & 1]
