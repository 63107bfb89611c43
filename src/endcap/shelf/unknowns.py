"""Groups unknown packs by look, across all the photos of an audit."""

from collections import Counter
from dataclasses import replace

import numpy as np

from endcap.core.audit import Audit, PhotoAudit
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

    def assign(self, photo: PhotoAudit, looks: Looks | None) -> PhotoAudit:
        facings = list(photo.facings)
        for row in sorted(range(len(facings)), key=lambda row: -facings[row].confidence):  # The clearest found groups.
            if looks is not None and facings[row].status == "unknown":
                facings[row] = replace(facings[row], group=self._join(looks[row : row + 1]))
        return replace(photo, facings=tuple(facings))

    def _join(self, look: Looks) -> int:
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


def numbered_by_size(audit: Audit) -> Audit:
    """Renumber the groups from 1, largest first."""
    sizes = Counter(facing.group for photo in audit.photos for facing in photo.facings if facing.group is not None)
    numbers: dict[int | None, int] = {group: number for number, (group, _) in enumerate(sizes.most_common(), start=1)}

    def renumbered(facings: tuple[Facing, ...]) -> tuple[Facing, ...]:
        return tuple(replace(facing, group=numbers.get(facing.group)) for facing in facings)

    bays = [
        replace(
            bay,
            shelves=tuple(replace(shelf, facings=renumbered(shelf.facings)) for shelf in bay.shelves),
            unshelved=renumbered(bay.unshelved),
        )
        for bay in audit.bays
    ]
    return replace(
        audit, photos=tuple(replace(p, facings=renumbered(p.facings)) for p in audit.photos), bays=tuple(bays)
    )
