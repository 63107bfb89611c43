"""Chooses the four parts of a pack that Santra's part level reads."""

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from endcap.core.arrays import Array, Pixels
from endcap.core.pixels import scaled
from endcap.models.features import CELL_DEPTH, GRID_WH, Looks
from endcap.models.matching import cell_table

PARTS, PART_CELLS = 4, 8
SEQUENCE_WH = (PART_CELLS, (PARTS + 1) * PART_CELLS)
LEVELS = 200
"""In a sequence, for each unit of a descriptor."""
_ENLARGED, _KEYPOINTS, _MOST_PROPOSALS = 2, 200, 40
_LAST_CORNER = np.subtract(GRID_WH, PART_CELLS)
_REGULAR_GRID = np.array([(x, y) for y in range(0, _LAST_CORNER[1] + 1, 4) for x in range(0, _LAST_CORNER[0] + 1, 4)])


def contrast(look: Looks, rivals: Looks) -> Array:
    """Per cell of a crop, how much better it fits one of the first and last pack shots than the other."""
    first, last = (cell_table(look.cells[0], cells).max(1) for cells in rivals.cells[[0, -1]])
    return np.asarray(((np.abs(first - last) + 0.02) * look.weights[0]).reshape(GRID_WH[::-1]))


def part_sequence(crop: Pixels, cells: Array, telling: Array) -> Pixels:
    """The parts' cells from the top down, then the whole crop's, as one uint8 picture with a channel per feature."""
    cells = np.ascontiguousarray(cells.transpose(1, 2, 0))
    parts = [cells[y : y + PART_CELLS, x : x + PART_CELLS] for x, y in part_corners(crop, cells, telling)]
    rows, columns = (((np.arange(PART_CELLS) + 0.5) * side / PART_CELLS).astype(int) for side in GRID_WH[::-1])
    return np.asarray((np.vstack([*parts, cells[rows][:, columns]]) * LEVELS + 128.5).clip(0, 255), np.uint8)


def part_corners(crop: Pixels, cells: Array, telling: Array) -> Array:
    """In each group of patches, the one most like the others wins, in proportion to how `telling` it is."""
    corners = _proposals(crop)
    x, y = corners.T
    patches = sliding_window_view(cells, (PART_CELLS, PART_CELLS), (0, 1))[y, x].reshape(len(x), CELL_DEPTH, -1)
    bilinear = (patches @ patches.mT).reshape(len(x), -1)
    bilinear = np.copysign(np.sqrt(np.abs(bilinear)), bilinear)
    bilinear /= np.linalg.norm(bilinear, axis=1, keepdims=True)
    groups = _grouped(corners)
    worth = ((bilinear @ bilinear.T) * (groups[:, None] == groups)).sum(1)
    worth *= sliding_window_view(telling, (PART_CELLS, PART_CELLS))[y, x].sum((1, 2))
    winners = corners[[np.where(groups == group, worth, -1).argmax() for group in range(PARTS)]]
    return np.asarray(winners[np.lexsort(winners.T)])


def _proposals(crop: Pixels) -> Array:
    """The top left cells of the patches around the strongest keypoints."""
    grey = scaled(cv2.cvtColor(crop, cv2.COLOR_RGB2GRAY), _ENLARGED)
    points = sorted(cv2.ORB.create(_KEYPOINTS, nlevels=1, edgeThreshold=16).detect(grey), key=lambda p: -p.response)
    middles = np.reshape([point.pt for point in points], (-1, 2)) * GRID_WH / grey.shape[::-1]
    corners = (middles - PART_CELLS / 2).round().clip(0, _LAST_CORNER).astype(int)
    corners = corners[np.sort(np.unique(corners, axis=0, return_index=True)[1])][:_MOST_PROPOSALS]
    return corners if len(corners) >= 2 * PARTS else _REGULAR_GRID


def _grouped(corners: Array) -> Array:
    """k-means, started from bands across the crop so that no chance enters."""
    bands = (np.argsort(np.lexsort(corners.T)) * PARTS // len(corners)).astype(np.int32)
    stop = (cv2.TERM_CRITERIA_MAX_ITER, 10, 0)
    return cv2.kmeans(corners.astype(np.float32), PARTS, bands, stop, 1, cv2.KMEANS_USE_INITIAL_LABELS)[1].ravel()
