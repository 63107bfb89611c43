"""Groups unknown packs by look, across all the photos of an audit."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from endcap.core.bay import Bay
from endcap.core.facing import Facing
from endcap.models.features import VECTOR_DEPTH, Looks
from endcap.models.matching import match_scores

_SAME_LOOK = 0.76
_REMEMBERED, _COMPARED = 2000, 3


class LookGroups:
    """Each group is known by its first member. The longest unseen are forgotten, which bounds time and memory."""

    def __init__(self) -> None:
        self._founders: dict[int, tuple[int, Looks]] = {}
        self._vectors = np.zeros((_REMEMBERED, VECTOR_DEPTH), np.float32)
        self._last_seen = np.zeros(_REMEMBERED, int)
        self._clock = 0

    def assign(self, packed: Looks) -> list[int]:
        """Each crop's group."""
        # Indexing by an array copies, which lets the photo's other crops be freed.
        return [self._join(packed[np.array([row])]) for row in range(len(packed))]

    def _join(self, packed: Looks) -> int:
        self._clock += 1
        look = packed.unpacked()
        nearest = np.argsort(self._vectors[: len(self._founders)] @ -look.vectors[0])[:_COMPARED].tolist()
        scores = ((match_scores(look, self._founders[slot][1].unpacked())[0], slot) for slot in nearest)
        score, slot = max(scores, default=(0, 0))
        if score < _SAME_LOOK:
            slot = int(self._last_seen.argmin())
            self._founders[slot], self._vectors[slot] = (self._clock, packed), look.vectors[0]
        self._last_seen[slot] = self._clock
        return self._founders[slot][0]


def regrouped(facings: tuple[Facing, ...], numbers: Sequence[int | None]) -> tuple[Facing, ...]:
    return tuple(facing if facing.group is None else replace(facing, group=numbers[facing.group]) for facing in facings)


def regrouped_bay(bay: Bay, numbers: Sequence[int | None]) -> Bay:
    shelves = tuple(replace(shelf, facings=regrouped(shelf.facings, numbers)) for shelf in bay.shelves)
    return replace(bay, shelves=shelves, unshelved=regrouped(bay.unshelved, numbers))
