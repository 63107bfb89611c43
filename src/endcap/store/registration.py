"""Lays an earlier audit of a bay over a later one, by the packs that both show. Nobody stands twice in one place."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np

from endcap.core.arrays import Array, Boxes
from endcap.core.boxes import centres, sizes
from endcap.core.planes import shift, zoom

_MOST_PAIRS, _LEAST_PACKS, _LEAST_SHARE = 1500, 3, 0.3
_SLACK = np.array([0.45, 0.3])
"""In pack widths and heights."""


@dataclass(frozen=True)
class Packs:
    labels: Sequence[Hashable]
    """Equal for packs of one product; None where nothing is known."""
    boxes: Boxes


def register(old: Packs, new: Packs) -> Array | None:
    """The map from the old straightened picture to the new, or None if they show too little in common."""
    rows = defaultdict(list)
    for row, label in enumerate(new.labels):
        rows[label].append(row)
    pairs = np.array([(a, b) for a, label in enumerate(old.labels) if label is not None for b in rows[label]], int)
    if len(pairs) < _LEAST_PACKS:
        return None
    before, after = old.boxes[pairs[:, 0]], new.boxes[pairs[:, 1]]
    scale, slack = np.median(sizes(after) / sizes(before), 0), _SLACK * np.median(sizes(after), 0)
    before, after = centres(before), centres(after)
    offsets = after - scale * before
    tried = offsets[:: 1 + len(offsets) // _MOST_PAIRS]
    # Nearer pairs count for more, or a run of one product would fit as well one place along.
    offset = max(tried, key=lambda offset: (1 - np.abs((offsets - offset) / slack).max(1) ** 2).clip(0).sum())
    for _ in range(3):
        agree = (np.abs(after - scale * before - offset) < slack).all(1)
        for axis in np.flatnonzero(np.ptp(before[agree], axis=0) * scale > 5 * slack) if agree.any() else ():
            scale[axis], offset[axis] = np.polyfit(before[agree, axis], after[agree, axis], 1)
    matched = min(len(set(column)) for column in pairs[agree].T)
    if matched < max(_LEAST_PACKS, _LEAST_SHARE * min(len(set(column)) for column in pairs.T)):
        return None
    return shift(*offset) @ zoom(*scale)
