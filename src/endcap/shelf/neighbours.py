"""Lets identical neighbours vote together."""

import numpy as np

from endcap.core.arrays import Array
from endcap.core.boxes import centres, sizes
from endcap.models.matching import match_scores
from endcap.shelf.recognition import Readings

_ALIKE, _IDENTICAL = (0.55, 0.75), (0.82, 0.92)
_NO_NEWS = 0.7
"""How much an unknown neighbour counts against, or a run of strangers would back each other into a name."""


class Neighbours:
    """For each facing, the packs alongside and how much they look like it."""

    def __init__(self, readings: Readings) -> None:
        middles, extents = centres(readings.boxes), sizes(readings.boxes)
        self._links = []
        for row in range(len(readings)):
            apart = np.abs(middles - middles[row]) / ((extents + extents[row]) / 2)
            beside = np.flatnonzero((apart < (1.6, 0.5)).all(1) & (np.arange(len(readings)) != row))
            self._links.append((beside, match_scores(readings.looks[row : row + 1], readings.looks[beside])))

    def support(self, skus: Array, chances: Array) -> Array:
        """For each candidate, up to 1: how firmly the neighbours that look alike back it."""
        support = np.zeros(chances.shape)
        for row, (beside, likeness) in enumerate(self._links):
            weights = np.interp(likeness, _ALIKE, (0, 1))
            backing = ((skus[row, :, None, None] == skus[beside]) * chances[beside]).sum(2)
            support[row] = (backing - _NO_NEWS * (1 - chances[beside].sum(1))) @ weights / (weights.sum() + 0.5)
        return support

    def shared(self, values: Array) -> Array:
        """Each facing's value, averaged with those of its identical neighbours."""
        means = values.copy()
        for row, (beside, likeness) in enumerate(self._links):
            weights = np.interp(likeness, _IDENTICAL, (0, 1))
            means[row] = (values[row] + values[beside] @ weights) / (1 + weights.sum())
        return means
