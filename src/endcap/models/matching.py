"""Patch matching: each cell of one description takes its best cell of the other, near the same place."""

import numpy as np

from endcap.core.arrays import Array
from endcap.models.features import CELL_XY, CROP_SHARE, DRIFT_COST, Looks

_DRIFT = DRIFT_COST * np.square(CELL_XY[:, None] - CELL_XY).sum(2)


def cell_table(cells: Array, other_cells: Array) -> Array:
    """Similarity less drift, for each cell of one crop with each of another."""
    table: Array = cells @ other_cells.T
    table -= _DRIFT
    return table


def match_scores(one: Looks, others: Looks) -> Array:
    """How well a single crop fits each of the others, from 0 to 1."""
    scores = []
    for cells, weights in zip(others.cells, others.weights, strict=True):
        table = cell_table(one.cells[0], cells)
        scores.append(CROP_SHARE * table.max(1) @ one.weights[0] + (1 - CROP_SHARE) * table.max(0) @ weights)
    return np.array(scores)
