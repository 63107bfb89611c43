"""Gives each shopper a random key, which follows them from camera to camera where journeys are set up."""

import threading
from typing import Any

from endcap.core.arrays import Array
from endcap.core.events import TripEvent, key_of
from endcap.core.tracks import Tracks
from endcap.shoppers.as_events import CameraEvents
from endcap.shoppers.journeys import JourneyRules, Journeys, passage_of

_MOST_REMEMBERED = 5000


class Shoppers:
    """All cameras' threads share one."""

    def __init__(self, rules: JourneyRules | None = None) -> None:
        self._journeys, self._lock = Journeys(rules) if rules else None, threading.Lock()
        self._joined, self._trips = dict[str, str](), dict[int, tuple[str, float | None]]()

    def key(self, run: str, track: int) -> str:
        return self.renamed(key_of(run, track))

    def renamed(self, key: str) -> str:
        return self._joined.get(key, key)

    def part(self, camera: CameraEvents, rows: Tracks, look: Array | None) -> list[TripEvent]:
        """Takes a whole track, and gives the trip that it ends, if any."""
        if self._journeys is None:
            return []
        passage = passage_of(camera.source, camera.camera, rows, look)
        with self._lock:
            leg, own = self._journeys.add(passage), key_of(camera.run, passage.track)
            key, entered = self._trips.setdefault(leg.shopper, (own, leg.entered))
            self._joined[own] = key
            _trim(self._joined)
            _trim(self._trips)
        if entered is None or leg.left is None or leg.left <= entered:
            return []
        id, length = camera.id_of("trip", "", leg.left - camera.start, passage.track), round(leg.left - entered, 1)
        return [
            TripEvent(id=id, time=entered, source=camera.source, shopper=key, dwell_s=length, returning=leg.returning)
        ]

    def forget(self, now: float) -> None:
        if self._journeys:
            with self._lock:
                self._journeys.forget(now)


def _trim(oldest_first: dict[Any, Any]) -> None:
    if len(oldest_first) > _MOST_REMEMBERED:
        del oldest_first[next(iter(oldest_first))]
