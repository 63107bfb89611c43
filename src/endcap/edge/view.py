"""The last minutes of a camera's tracks, shared with the smart shelves that it sees. They never reach a disk."""

import threading
import time
from collections import deque
from collections.abc import Sequence

import numpy as np

from endcap.core.tracks import Tracks
from endcap.edge.shoppers import Shoppers

CONTEXT_S, _UNWRITTEN_S = 600.0, 10.0
"""How long a put-back is matched with its pick-up; how far smoothed rows may lag."""


class View:
    def __init__(self, shoppers: Shoppers) -> None:
        self._lock, self._shoppers, self.is_fed = threading.Lock(), shoppers, False
        self.begin("")

    def begin(self, run: str) -> None:
        """The camera has started, and numbers its tracks afresh."""
        with self._lock:
            self._final, self._recent = deque[Tracks](), deque[Tracks]()
            self._run, self.since = run, time.time()

    def add(self, final: Tracks, recent: Tracks, now: float) -> None:
        """In Unix time. `recent` sightings stand in until their final rows come."""
        with self._lock:
            for parts, rows, kept_s in ((self._final, final, CONTEXT_S), (self._recent, recent, _UNWRITTEN_S)):
                parts.extend([rows] if len(rows) else [])
                while parts and parts[0].times[-1] < now - kept_s:
                    parts.popleft()
            self.is_fed = bool(self._final or self._recent)

    def tracks(self) -> Tracks:
        with self._lock:
            final, recent = Tracks.joined(self._final), Tracks.joined(self._recent)
        written = dict(zip(final.ids.tolist(), final.times.tolist(), strict=True))
        return Tracks.joined(
            [final, recent[recent.times > np.array([written.get(id, 0) for id in recent.ids.tolist()])]]
        )

    def shopper(self, tracks: Sequence[int]) -> str:
        """Of someone who was seen as these tracks."""
        return self._shoppers.key(self._run, tracks[0])

    def renamed(self, key: str) -> str:
        return self._shoppers.renamed(key)
