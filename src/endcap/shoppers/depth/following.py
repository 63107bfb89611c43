"""Follows heads through an overhead depth camera's frames, and hands through its walls."""

import math
import uuid
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from itertools import starmap

import numpy as np

from endcap.core.arrays import Array, Pixels
from endcap.core.boxes import sizes
from endcap.core.errors import BadFileError
from endcap.core.pixels import stretched
from endcap.core.traffic import Step
from endcap.io.depth import DepthFootage, DepthFrame
from endcap.io.images import write_picture
from endcap.models.overhead import HAND_CLASSES, overhead_network
from endcap.shoppers.appearance import overhead_looks, worth_a_look
from endcap.shoppers.camera import Camera
from endcap.shoppers.depth.background import Background, farthest, floor_under
from endcap.shoppers.depth.crops import person_crop
from endcap.shoppers.depth.heads import HeadFinder, Heads
from endcap.shoppers.depth.reaching import Moment, WallWatch
from endcap.shoppers.depth.walls import Sheet
from endcap.shoppers.follower import Follower
from endcap.shoppers.looking import Sightings
from endcap.shoppers.tracker import Tracker

_LOOK_S, _AHEAD, _WORKING_PIXELS, _SURE = 0.06, 2, 100_000, 0.7
_SHOULDERS_MM, _HEIGHT_TURN_MM = 480, 350


class DepthFollower(Follower):
    def __init__(self, footage: DepthFootage, camera: Camera, appearance: bool) -> None:
        super().__init__(camera)
        survey, focal_px = footage.survey(), camera.focal_px or footage.focal_px
        if camera.walls and not focal_px:
            raise BadFileError(footage.name, "walls need focal_px in the camera file")
        self._camera, self._appearance, self._run = camera, appearance, uuid.uuid4().hex[:6]
        self.size_wh = survey[0].shape[::-1]
        self._stride = max(1, round(math.sqrt(survey[0].size / _WORKING_PIXELS)))
        empty = farthest([depth[:: self._stride, :: self._stride] for depth in survey])
        self._floor = floor = floor_under(empty, focal_px and focal_px / self._stride, footage.name)
        self._background, self._finder = (
            Background(empty, floor),
            HeadFinder(floor, network=camera.networks.get("heads")),
        )
        self._tracker = Tracker(self.size_wh, True, _SURE)
        walls = (wall.model_copy(update={"points": np.divide(wall.points, self._stride)}) for wall in camera.walls)
        self._walls = [WallWatch(Sheet(wall, floor), floor, self._classify) for wall in walls]

    def picture(self) -> Pixels:
        return self._background.picture()

    def through_frames(self, frames: Iterable[DepthFrame]) -> Iterator[Step]:
        """The next frames are read and searched while this one is tracked."""
        looks = deque[tuple[DepthFrame, Future[tuple[Array, Array, Heads]]]]()
        with ThreadPoolExecutor(_AHEAD) as pool:
            for frame in frames:
                self._note(frame.number, frame.time_s)
                if self._looks_now(_LOOK_S):
                    looks.append((frame, pool.submit(self._search, frame)))
                if len(looks) > _AHEAD:
                    yield self._finish_look(*looks.popleft())
            yield from starmap(self._finish_look, looks)

    def finish(self) -> Step:
        self._reaches += [reach for wall in self._walls for reach in wall.close()]
        return super().finish()

    def _search(self, frame: DepthFrame) -> tuple[Array, Array, Heads]:
        depth = np.ascontiguousarray(frame.depth()[:: self._stride, :: self._stride])
        heights = self._floor.heights(depth)
        return depth, heights, self._finder(heights)

    def _finish_look(self, frame: DepthFrame, search: Future[tuple[Array, Array, Heads]]) -> Step:
        try:
            depth, heights, heads = search.result()
        except BadFileError as error:
            self.failures.append(error.problem)
            return self._step(frame.time_s)
        now = Moment(
            frame.time_s, depth, heights, self._background.foreground(depth), cache(lambda: self._colour(frame))
        )
        self._track(now.time_s, self._sightings(heads, now))
        crowns = {trail: heads.crowns[trail.seen_as] for trail in self._tracker.trails if not trail.misses}
        self._reaches += [reach for wall in self._walls for reach in wall.update(now, crowns)]
        describes = self._appearance and frame.has_colour  # Shape alone would be taken for someone else's.
        if (describes or self._camera.save_crops) and (shown := list(filter(worth_a_look, crowns))):
            crops = [person_crop(self._floor, heights, now.colour(), crowns[trail]) for trail in shown]
            self._save(crops, [trail.id and f"people/{self._run}-{trail.id}" for trail in shown])
            looks = overhead_looks(crops, self._camera.networks.get("looks")) if describes else ()
            for trail, look in zip(shown, looks, strict=False):
                trail.note_appearance(look)
        near = self._tracker.boxes(now.time_s, shoppers_only=True) / self._stride
        self._background.learn(depth, now.time_s, near + np.tile(sizes(near), 2) * [-0.6, -0.6, 0.6, 0.6])
        return self._step(now.time_s)

    def _sightings(self, heads: Heads, now: Moment) -> Sightings:
        """A person's box is as wide as shoulders, and centred on the head. Their height stands in for their colours."""
        halves = _SHOULDERS_MM / 2 * self._floor.focal_px / self._floor.seen_at(heads.crowns)[:, 2:].clip(600)
        novelty = []
        for x, y in heads.centres.round().astype(int).clip(3):
            window = slice(y - 3, y + 4), slice(x - 3, x + 4)
            novelty.append((now.foreground[window] | (now.depth[window] == 0)).mean())
        turns = heads.crowns[:, 2] / _HEIGHT_TURN_MM
        boxes = np.hstack([heads.centres - halves, heads.centres + halves]) * self._stride
        return Sightings(boxes, heads.scores, np.array(novelty), np.column_stack([np.cos(turns), np.sin(turns)]))

    def _colour(self, frame: DepthFrame) -> Pixels | None:
        try:
            return stretched(frame.pixels(), *self._floor.size_wh) if frame.has_colour else None
        except BadFileError as error:
            self.failures.append(error.problem)
            return None

    def _classify(self, crops: list[Pixels]) -> Array:
        odds = np.exp(overhead_network("hands", self._camera.networks.get("hands"))(np.stack(crops))[0])
        self._save(crops, [f"hands/{HAND_CLASSES[kind]}" for kind in odds.argmax(1)])
        return np.asarray(odds / odds.sum(1, keepdims=True))

    def _save(self, crops: list[Pixels], folders: Iterable[str | int | None]) -> None:
        for crop, folder in zip(crops, folders, strict=True):
            if self._camera.save_crops and folder:
                write_picture(self._camera.save_crops / str(folder) / f"{uuid.uuid4().hex[:12]}.png", crop)
