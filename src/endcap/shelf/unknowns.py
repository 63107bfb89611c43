"""Groups unknown packs by look, across all the photos of an audit."""

from collections import Counter
from dataclasses import replace

import numpy as np

from endcap.core.audit import PhotoAudit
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

    def join(self, look: Looks) -> int:
        """The group of a single crop."""
        self._clock += 1
        nearest = np.argsort(self._vectors[: len(self._founders)] @ -look.vectors[0])[:_COMPARED].tolist()
        score, slot = max(((match_scores(look, self._founders[slot][1])[0], slot) for slot in nearest), default=(0, 0))
        if score < _SAME_LOOK:
            slot = int(self._last_seen.argmin())
            # Indexing by a list copies, which lets the photo's other crops be freed.
            self._founders[slot], self._vectors[slot] = (self._clock, look[np.array([0])]), look.vectors[0]
        self._last_seen[slot] = self._clock
        return self._founders[slot][0]


def numbered_by_size(photos: list[PhotoAudit]) -> tuple[PhotoAudit, ...]:
    """Renumber the groups from 1, largest first."""
    sizes = Counter(facing.group for photo in photos for facing in photo.facings if facing.group is not None)
    numbers: dict[int | None, int] = {group: number for number, (group, _) in enumerate(sizes.most_common(), start=1)}
    return tuple(replace(p, facings=tuple(replace(f, group=numbers.get(f.group)) for f in p.facings)) for p in photos)
