"""Patch matching: each cell of one description takes its best cell of the other, near the same place."""

import numpy as np

from endcap.core.arrays import Array
from endcap.models.features import CELL_XY, CROP_SHARE, DRIFT_COST, Looks

# Cost |p - q|^2 expands to a dot product, so the one matrix product that compares cells also pays it.
_SQUARES, _ONES = DRIFT_COST * np.square(CELL_XY).sum(1, keepdims=True), np.ones((len(CELL_XY), 1), np.float32)
_PLACE_OF_ONE = np.hstack([2 * DRIFT_COST * CELL_XY, -_SQUARES, -_ONES])
_PLACE_OF_OTHER = np.hstack([CELL_XY, _ONES, _SQUARES])


def cell_table(cells: Array, other_cells: Array) -> Array:
    """Similarity less drift, for each cell of one crop with each of another."""
    return np.asarray(np.hstack([cells, _PLACE_OF_ONE]) @ np.hstack([other_cells, _PLACE_OF_OTHER]).T)


def match_scores(one: Looks, others: Looks) -> Array:
    """How well a single crop fits each of the others, from 0 to 1."""
    scores = []
    for cells, weights in zip(others.cells, others.weights, strict=True):
        table = cell_table(one.cells[0], cells)
        scores.append(CROP_SHARE * table.max(1) @ one.weights[0] + (1 - CROP_SHARE) * table.max(0) @ weights)
    return np.array(scores)
