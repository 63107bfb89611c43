"""What the other facings in a photo say about each one."""

import numpy as np

from endcap.core.arrays import Array
from endcap.core.boxes import centres, sizes
from endcap.models.matching import match_scores
from endcap.shelf.recognition import Readings

_UNLIKE, _ALIKE = 0.55, 0.75


def support_from_neighbours(readings: Readings, skus: Array, chances: Array) -> Array:
    """For each candidate, from 0 to 1: how firmly the packs alongside that look the same back it."""
    support, middles, extents = np.zeros(chances.shape), centres(readings.boxes), sizes(readings.boxes)
    for row in range(len(readings)):
        apart = np.abs(middles - middles[row]) / ((extents + extents[row]) / 2)
        beside = np.flatnonzero((apart < (1.6, 0.5)).all(1) & (np.arange(len(readings)) != row))
        weights = np.interp(
            match_scores(readings.looks[row : row + 1], readings.looks[beside]), (_UNLIKE, _ALIKE), (0, 1)
        )
        backing = ((skus[row, :, None, None] == skus[beside]) * chances[beside]).sum(2)
        support[row] = backing @ weights / (weights.sum() + 0.5)
    return support


def doubt_from_peers(readings: Readings, skus: Array) -> Array:
    """Log-odds that a pack is an unlisted sister of the product that it is taken for."""
    doubt, scores = np.zeros(len(readings)), readings.scores[:, 0]
    for row in range(len(readings)):
        peers = np.flatnonzero((skus == skus[row]) & (scores > scores[row]))
        peers = peers[np.argsort(-scores[peers])[:1]]
        if len(peers):
            likeness = match_scores(readings.looks[row : row + 1], readings.looks[peers])
            doubt[row] = 11 * ((scores[peers] - scores[row]) * np.interp(likeness, (0.6, 0.9), (1, 0))).max()
    return doubt
