"""Tells 330 ml from 500 ml, by the scale that the neighbours give."""

import numpy as np

from endcap.core.arrays import Array, Boxes
from endcap.core.boxes import centres, sizes

_SPREAD = 0.06
"""Of a box's height, in logarithms."""
_MISFIT = 0.01
"""The chance left for a pack that is hidden in part, set back, or listed with a wrong height."""
_NEIGHBOURS = 8


def size_evidence(boxes: Boxes, heights_mm: Array, chances: Array) -> Array:
    """Log-odds for each candidate of each box, 0 for the best fit and wherever a height is unknown (NaN).

    Each neighbour allows the scales that its own candidates imply. If they all could be either size, nothing follows.
    """
    evidence = np.zeros(heights_mm.shape)
    scales = np.log(sizes(boxes)[:, 1:] / heights_mm)
    known = np.isfinite(scales)
    shares = chances * known
    witnesses = np.flatnonzero(shares.sum(1) > 0.5)
    for row in np.flatnonzero(known.sum(1) > 1):
        others = witnesses[witnesses != row]
        # Perspective changes the scale more from shelf to shelf than along one.
        distances = np.linalg.norm(
            (centres(boxes[others]) - centres(boxes[row])) * (1, 2) / sizes(boxes[row])[1], axis=1
        )
        nearest = np.argsort(distances)[:_NEIGHBOURS]
        near, spread = others[nearest], _SPREAD * (1 + 0.15 * distances[nearest, None])
        misses = (scales[row, known[row], None, None] - np.nan_to_num(scales[near])) / spread
        # A neighbour's slight leaning between look-alikes is no evidence of scale, so it allows each in full.
        allowed = (np.exp(-(misses**2) / 2) * np.minimum(5 * shares[near], 1)).max(2)
        support = np.log(_MISFIT + allowed).sum(1)
        evidence[row, known[row]] = (support - support.max(initial=-np.inf)).clip(-6)
    return evidence
