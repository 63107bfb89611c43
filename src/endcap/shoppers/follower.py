"""What every kind of camera shares: its clock, its tracker, and rows that come out a few seconds behind."""

from collections.abc import Iterator

import numpy as np

from endcap.core.arrays import Array, Pixels
from endcap.core.product import Problem
from endcap.core.tracks import WIDTH, Span, Tracks
from endcap.core.traffic import Parting, Reach, Step
from endcap.shoppers.camera import Camera
from endcap.shoppers.looking import Sightings
from endcap.shoppers.paths import PathWriter
from endcap.shoppers.tracker import Tracker
from endcap.shoppers.trails import Trail

SURE = 0.8
_WRITE_S, _OUTAGE_S, _OUTAGE_STEPS = 2.0, 2.0, 5


class Follower:
    """Times are seconds from the first frame."""

    def __init__(self, camera: Camera) -> None:
        self._overhead, self._paths = camera.view == "overhead", PathWriter()
        self._tracker = Tracker(None, self._overhead, SURE)
        self._looked_s, self._written_s, self._step_s = -np.inf, 0.0, np.inf
        self._rows, self._ended, self._reaches = list[Tracks](), list[Parting](), list[Reach]()
        self.size_wh, self.frames, self.time_s = (0, 0), 0, 0.0
        self.failures, self.outages = list[Problem](), list[Span]()

    def picture(self) -> Pixels | None:
        """The empty scene, once there has been a frame to look at."""
        return None

    def through_detections(self, detections: Array, fps: float) -> Iterator[Tracks]:
        """Frames that have no row are empty, and pass like any other."""
        self.size_wh = tuple(np.ceil(detections[:, 3:5].max(0, initial=0)).astype(int).tolist())
        # Each detector has its own scale of scores.
        self._tracker = Tracker(
            None, self._overhead, min(SURE, np.quantile(detections[:, 5], 0.3)) if len(detections) else 0
        )
        for rows in np.split(detections, np.flatnonzero(np.diff(detections[:, 0])) + 1)[: len(detections)]:
            number = int(rows[0, 0])
            while self.frames < number - 1 and self._tracker.trails:
                self._note(self.frames + 1, self.frames / fps)
                self._track(self.time_s, Sightings(np.zeros((0, 4)), np.zeros(0)))
            self._note(number, (number - 1) / fps, whole=True)
            self._track(self.time_s, Sightings(rows[:, 1:5], rows[:, 5]))
            if self._rows:
                yield self._step(self.time_s).tracks

    def finish(self) -> Step:
        self._end(self._tracker.finish())
        return self._step(self.time_s)

    def _note(self, number: int, time_s: float, whole: bool = False) -> None:
        step = time_s - self.time_s
        if not whole and step > max(_OUTAGE_S, _OUTAGE_STEPS * self._step_s):
            self.outages.append(Span(self.time_s, time_s))
        self._step_s = step if self.frames else self._step_s
        self.frames, self.time_s = number, time_s
        self._paths.note_frame(number, time_s)

    def _looks_now(self, every_s: float) -> bool:
        if due := self.time_s - self._looked_s >= every_s:
            self._paths.look_s, self._looked_s = min(self.time_s - self._looked_s, 2 * every_s) * 0.98, self.time_s
        return due

    def _track(self, time_s: float, seen: Sightings) -> None:
        self._end(self._tracker.update(time_s, seen))
        if time_s - self._written_s >= _WRITE_S:
            self._written_s = time_s
            self._rows.append(self._paths.rows([trail for trail in self._tracker.trails if trail.id], ended=False))

    def _end(self, trails: list[Trail]) -> None:
        if trails:
            self._rows.append(self._paths.rows(trails, ended=True))
        for trail in trails:
            look = None if trail.appearance is None else trail.appearance / np.linalg.norm(trail.appearance)
            self._ended.append(Parting(trail.id or 0, look))

    def _step(self, time_s: float) -> Step:
        marks = [(trail.id, trail.marks[-1]) for trail in self._tracker.trails if trail.id and not trail.misses]
        recent = np.reshape([[mark[0], track, *mark[1:5], *mark[6:], np.nan] for track, mark in marks], (-1, WIDTH))
        step = Step(time_s, Tracks.joined(self._rows), Tracks(recent), tuple(self._reaches), tuple(self._ended))
        self._rows, self._ended, self._reaches = [], [], []
        return step
