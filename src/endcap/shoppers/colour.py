"""Follows people through an ordinary camera's frames."""

from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass

from endcap.core.arrays import Pixels
from endcap.core.errors import BadFileError
from endcap.core.pixels import stretched
from endcap.core.traffic import Step
from endcap.io.video import Frame
from endcap.models.people import SEARCHES_AT_ONCE, find_wrists, person_network, pose_network
from endcap.shoppers.appearance import looks_in_boxes, worth_a_look
from endcap.shoppers.camera import Camera
from endcap.shoppers.follower import SURE, Follower
from endcap.shoppers.looking import Lookout, Sightings, search
from endcap.shoppers.scene import Glance, Scene
from endcap.shoppers.tracker import Tracker

_LOOK_S, _NEAR_PIXELS = 0.19, 130


@dataclass(frozen=True)
class _Look:
    time_s: float
    pixels: Pixels
    glance: Glance
    seen: Future[Sightings]


class ColourFollower(Follower):
    def __init__(self, camera: Camera, appearance: bool) -> None:
        super().__init__(camera)
        self._camera, self._appearance, self._lookout = camera, appearance, Lookout()
        self._scene: Scene | None = None
        person_network().ready(), pose_network().ready()

    def picture(self) -> Pixels | None:
        return self._scene.picture() if self._scene else None

    def through_frames(self, frames: Iterable[Frame]) -> Iterator[Step]:
        """The next frames are searched while this one is tracked, which keeps two cores busy."""
        looks = deque[_Look]()
        with ThreadPoolExecutor(SEARCHES_AT_ONCE) as pool:
            for frame in frames:
                self._note(frame.number, frame.time_s)
                if self._looks_now(_LOOK_S):
                    try:
                        looks.append(self._start_look(frame.pixels(), pool))
                    except BadFileError as error:
                        self.failures.append(error.problem)
                if len(looks) >= SEARCHES_AT_ONCE:
                    yield self._finish_look(looks.popleft())
            yield from map(self._finish_look, looks)

    def _start_look(self, pixels: Pixels, pool: ThreadPoolExecutor) -> _Look:
        if self._scene is None:
            self.size_wh, self._scene = (pixels.shape[1], pixels.shape[0]), Scene(pixels)
            self._tracker = Tracker(self.size_wh, self._overhead, SURE)
        elif pixels.shape[1::-1] != self.size_wh:  # A camera may come back at another size.
            pixels = stretched(pixels, *self.size_wh)
        glance = self._scene.glance(pixels)
        plan = self._lookout.plan(pixels, glance, self.time_s, self._tracker.boxes(self.time_s, shoppers_only=True))
        return _Look(self.time_s, pixels, glance, pool.submit(search, pixels, glance, *plan))

    def _finish_look(self, look: _Look) -> Step:
        assert self._scene is not None
        self._lookout.learn(seen := look.seen.result())
        self._track(look.time_s, seen)
        for trail in self._tracker.trails:
            # Someone far away has hands of a few pixels, which are not worth every look.
            if not trail.misses and trail.id and (trail.motion.size > _NEAR_PIXELS or trail.sightings % 2):
                trail.marks[-1][6:] = find_wrists(look.pixels, trail.box).ravel()
        if self._appearance and (shown := list(filter(worth_a_look, self._tracker.trails))):
            looks = looks_in_boxes(look.pixels, [trail.box for trail in shown], self._camera)
            for trail, vector in zip(shown, looks, strict=True):
                trail.note_appearance(vector)
        shoppers, anyone = self._tracker.boxes(look.time_s, shoppers_only=True), self._tracker.boxes(look.time_s)
        self._scene.learn(look.glance, look.time_s, shoppers, anyone)
        return self._step(look.time_s)
