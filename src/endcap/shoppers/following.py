"""Frames, or stored detections, to tracks. Rows come out a few seconds behind, so memory stays flat."""

from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np

from endcap.core.arrays import Array, Pixels
from endcap.core.errors import BadFileError
from endcap.core.pixels import stretched
from endcap.core.product import Problem
from endcap.core.tracks import Span, Tracks
from endcap.io.video import Frame
from endcap.models.people import SEARCHES_AT_ONCE, find_wrists
from endcap.shoppers.camera import Camera
from endcap.shoppers.looking import Lookout, Sightings, search
from endcap.shoppers.paths import PathWriter
from endcap.shoppers.scene import Glance, Scene
from endcap.shoppers.tracker import Tracker

_LOOK_S, _WRITE_S, _OUTAGE_S, _OUTAGE_STEPS = 0.19, 2.0, 2.0, 5
_SURE, _NEAR_PIXELS = 0.8, 130


@dataclass(frozen=True)
class _Look:
    time_s: float
    pixels: Pixels
    glance: Glance
    seen: Future[Sightings]


class Follower:
    """Times are seconds from the first frame."""

    def __init__(self, camera: Camera) -> None:
        self._overhead, self._paths, self._lookout = camera.view == "overhead", PathWriter(), Lookout()
        self._tracker = Tracker(None, self._overhead, _SURE)
        self._looked_s, self._written_s, self._step_s = -np.inf, 0.0, np.inf
        self.scene: Scene | None = None
        self.size_wh, self.frames, self.time_s = (0, 0), 0, 0.0
        self.failures, self.outages = list[Problem](), list[Span]()

    def through_frames(self, frames: Iterable[Frame]) -> Iterator[Tracks]:
        """The next frames are searched while this one is tracked, which keeps two cores busy."""
        looks = deque[_Look]()
        with ThreadPoolExecutor(SEARCHES_AT_ONCE) as pool:
            for frame in frames:
                self._note(frame.number, frame.time_s)
                if frame.time_s - self._looked_s >= _LOOK_S:
                    try:
                        looks.append(self._start_look(frame.pixels(), pool))
                    except BadFileError as error:
                        self.failures.append(error.problem)
                if len(looks) >= SEARCHES_AT_ONCE:
                    yield from self._finish_look(looks.popleft())
            for look in looks:
                yield from self._finish_look(look)

    def through_detections(self, detections: Array, fps: float) -> Iterator[Tracks]:
        """Frames that have no row are empty, and pass like any other."""
        self.size_wh = tuple(np.ceil(detections[:, 3:5].max(0, initial=0)).astype(int).tolist())
        # Each detector has its own scale of scores.
        self._tracker = Tracker(
            None, self._overhead, min(_SURE, np.quantile(detections[:, 5], 0.3)) if len(detections) else 0
        )
        for rows in np.split(detections, np.flatnonzero(np.diff(detections[:, 0])) + 1)[: len(detections)]:
            number = int(rows[0, 0])
            while self.frames < number - 1 and self._tracker.trails:
                self._note(self.frames + 1, self.frames / fps)
                yield from self._track(self.time_s, Sightings(np.zeros((0, 4)), np.zeros(0)))
            self._note(number, (number - 1) / fps, whole=True)
            yield from self._track(self.time_s, Sightings(rows[:, 1:5], rows[:, 5]))

    def finish(self) -> Tracks:
        return self._paths.rows(self._tracker.finish(), ended=True)

    def _note(self, number: int, time_s: float, whole: bool = False) -> None:
        step = time_s - self.time_s
        if not whole and step > max(_OUTAGE_S, _OUTAGE_STEPS * self._step_s):
            self.outages.append(Span(self.time_s, time_s))
        self._step_s = step if self.frames else self._step_s
        self.frames, self.time_s = number, time_s
        self._paths.note_frame(number, time_s)

    def _start_look(self, pixels: Pixels, pool: ThreadPoolExecutor) -> _Look:
        if self.scene is None:
            self.size_wh, self.scene = (pixels.shape[1], pixels.shape[0]), Scene(pixels)
            self._tracker = Tracker(self.size_wh, self._overhead, _SURE)
        elif pixels.shape[1::-1] != self.size_wh:  # A camera may come back at another size.
            pixels = stretched(pixels, *self.size_wh)
        self._paths.look_s, self._looked_s = min(self.time_s - self._looked_s, 2 * _LOOK_S) * 0.98, self.time_s
        glance = self.scene.glance(pixels)
        plan = self._lookout.plan(pixels, glance, self.time_s, self._tracker.boxes(self.time_s, shoppers_only=True))
        return _Look(self.time_s, pixels, glance, pool.submit(search, pixels, glance, *plan))

    def _finish_look(self, look: _Look) -> list[Tracks]:
        assert self.scene is not None
        self._lookout.learn(seen := look.seen.result())
        done = list(self._track(look.time_s, seen))
        for trail in self._tracker.trails:
            # Someone far away has hands of a few pixels, which are not worth every look.
            if not trail.misses and trail.id and (trail.motion.size > _NEAR_PIXELS or trail.sightings % 2):
                trail.marks[-1][6:] = find_wrists(look.pixels, trail.box).ravel()
        shoppers, anyone = self._tracker.boxes(look.time_s, shoppers_only=True), self._tracker.boxes(look.time_s)
        self.scene.learn(look.glance, look.time_s, shoppers, anyone)
        return done

    def _track(self, time_s: float, seen: Sightings) -> Iterator[Tracks]:
        if ended := self._tracker.update(time_s, seen):
            yield self._paths.rows(ended, ended=True)
        if time_s - self._written_s >= _WRITE_S:
            self._written_s = time_s
            yield self._paths.rows([trail for trail in self._tracker.trails if trail.id], ended=False)
