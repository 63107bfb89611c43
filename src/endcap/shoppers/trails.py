"""One person's sightings so far, and whether they are a shopper or a mannequin."""

from collections import deque

import numpy as np

from endcap.core.arrays import Array
from endcap.core.boxes import centres
from endcap.shoppers.motion import Motion

STILL, _NOVEL = 0.06, 0.18
"""Shares of a box that differ from the empty scene."""
_MOST_WAITING, _TRAVEL = 20_000, 0.3
NO_WRISTS = np.full(6, np.nan)


class Trail:
    def __init__(self, time_s: float, box: Array, novelty: float | None, overhead: bool) -> None:
        self.motion, self.born_s, self.first_box = Motion(time_s, box, overhead), time_s, box
        self.id: int | None = None
        """Given once they are surely a shopper."""
        self.marks: deque[Array] = deque(maxlen=_MOST_WAITING)
        """Time, box, weight and wrists of the sightings that are not written out yet, and a few before."""
        self.written_s = -np.inf
        self.look: Array | None = None
        self.appearance: Array | None = None
        """The sum of the vectors by which another camera may know them, if those are asked for."""
        self.seen_as = 0
        """Which of the latest sightings they are, unless they were missed."""
        self.sightings = self.sure_sightings = self.misses = 0
        self._walked_in, self._stirs, self.travel = (novelty or 0) > _NOVEL, 0, 0.0

    @property
    def box(self) -> Array:
        return self.marks[-1][1:5]

    def add(
        self, time_s: float, box: Array, score: float, novelty: float | None, look: Array | None, crowding: float
    ) -> None:
        """`crowding` is how much of the box others cover."""
        doubt = 1 + 2 * crowding + 3 * (1 - score)
        if self.sightings:
            self.motion.update(time_s, box, doubt)
        self.marks.append(np.concatenate([[time_s], box, [1 / doubt], NO_WRISTS]))
        self.sightings, self.misses = self.sightings + 1, 0
        self.sure_sightings += score > 0.9
        if look is not None:
            rate = max(0.15, 1 / self.sightings) * max(0.05, 1 - 2 * crowding)
            blend = look if self.look is None else self.look + rate * (look - self.look)
            self.look = blend / np.linalg.norm(blend)
        if novelty is None or novelty > _NOVEL:
            moved = centres(self.motion.box_at(time_s)) - centres(self.first_box)
            self.travel = max(self.travel, float(np.linalg.norm(moved)) / self.motion.size)
        self._stirs += (novelty or 0) > 2 * STILL and crowding < 0.05

    def note_appearance(self, vector: Array) -> None:
        self.appearance = vector if self.appearance is None else self.appearance + vector

    def take_over(self, later: "Trail") -> None:
        self.marks.extend(later.marks)
        self.motion, self.sightings, self.misses = later.motion, self.sightings + later.sightings, 0
        self.seen_as = later.seen_as

    @property
    def is_established(self) -> bool:
        return self.sightings >= 3 and self.motion.time_s - self.born_s >= 0.3

    @property
    def is_alive(self) -> bool:
        """Detections of a poster jitter, but go nowhere, and its pixels stay as they were."""
        fidgets = self._stirs >= max(15, 0.4 * self.sightings)
        return self.is_established and (self.travel >= (_TRAVEL / 2 if self._walked_in else _TRAVEL) or fidgets)
