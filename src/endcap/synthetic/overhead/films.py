"""Drawn people who walk and reach, filmed by an overhead depth camera."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from pathlib import Path

import numpy as np

from endcap.core.arrays import Array, Pixels
from endcap.core.progress import Progress, silent
from endcap.core.traffic import ReachKind
from endcap.io.depth import SURVEY_FRAMES, DepthFootage, DepthFrame, in_grey
from endcap.io.images import write_picture
from endcap.shoppers.depth.floor import Floor
from endcap.synthetic.chance import Dice
from endcap.synthetic.overhead.casting import Sight, Solid, level_axes
from endcap.synthetic.overhead.people import Figure, Pose, body, crown_of
from endcap.synthetic.overhead.reaching import AT_REST_MM, Reacher
from endcap.synthetic.overhead.sensors import Sensor
from endcap.synthetic.overhead.things import Pack, trolley

FPS, SETTLING_S = 10, 0.5
_STEP_MM, _DEEPEST_MM = 650, -70


@dataclass(frozen=True)
class Act:
    time_s: float
    kind: ReachKind
    reacher: Reacher
    pack: Pack
    stroke_s: float
    """From rest to the shelf."""
    stay_s: float

    @property
    def half_s(self) -> float:
        return self.stay_s / 2 + self.stroke_s + SETTLING_S

    def solids(self, time_s: float, number: int) -> list[Solid]:
        away_s = abs(time_s - self.time_s) - self.stay_s / 2
        out_mm = (
            _DEEPEST_MM + (AT_REST_MM - _DEEPEST_MM) * np.sin(np.pi / 2 * np.clip(away_s / self.stroke_s, 0, 1)) ** 2
        )
        holds = self.kind == "pick_up" if time_s > self.time_s else self.kind in ("put_back", "refill")
        ease = float(np.interp(away_s, (self.stroke_s, self.stroke_s + SETTLING_S), (1, 0)))
        return self.reacher.solids(out_mm, self.pack if holds else None, self.kind == "refill", number, ease)


@dataclass(frozen=True)
class Actor:
    figure: Figure
    path: Array
    """Rows of time, x, y and heading."""
    acts: tuple[Act, ...] = ()
    pushes: int | None = None
    """The seed of their trolley."""

    def pose(self, time_s: float) -> Pose:
        times, steps = self.path[:, 0], np.linalg.norm(np.diff(self.path[:, 1:3], axis=0), axis=1)
        x, y, heading = (np.interp(time_s, times, values) for values in self.path[:, 1:].T)
        before, walked = np.interp([time_s - 0.1, time_s], times, np.append(0, steps.cumsum()))
        stride = np.sin(np.pi * walked / _STEP_MM / self.figure.scale) * min(1, (walked - before) / 120)
        gaze = np.sin(np.array([0.9, 1.3]) * time_s + self.figure.height_mm)
        return Pose(np.array([x, y]), float(heading), stride, 0.06, 0, 0.2 + 0.2 * gaze[0], 0.5 * gaze[1])

    def solids(self, time_s: float, number: int) -> list[Solid]:
        if not self.path[0, 0] <= time_s <= self.path[-1, 0]:
            return []
        if act := next((act for act in self.acts if abs(time_s - act.time_s) < act.half_s), None):
            return act.solids(time_s, number)
        pose = self.pose(time_s)
        if self.pushes is None:
            return body(self.figure, pose, number)
        forward, side, _ = level_axes(pose.heading, (1, 1, 1))
        hands = {sign: np.append(pose.place_xy, 1000) + 380 * forward + 170 * sign * side for sign in (-1, 1)}
        pushed = trolley(Dice(self.pushes), pose.place_xy + 820 * forward[:2], pose.heading)
        return pushed + body(self.figure, replace(pose, hands=hands), number)

    def head_path(self, floor: Floor) -> Array:
        """Rows of time, and the head's x and y in the picture."""
        times = np.arange(self.path[0, 0], self.path[-1, 0], 1 / FPS)
        heads = np.array([crown_of(self.figure, self.pose(time)) - (0, 0, 90) for time in times])
        return np.column_stack([times, floor.seen_at(heads)[:, :2]])


class Film(DepthFootage):
    def __init__(
        self, room: Sight, sensor: Sensor, actors: Sequence[Actor], seconds: float, colour: bool = True
    ) -> None:
        super().__init__("drawn")
        self.floor, self.actors, self.focal_px, self.expected_frames = (
            room.floor,
            actors,
            room.floor.focal_px,
            round(seconds * FPS),
        )
        self._room, self.sensor, self._has_colour = room, sensor, colour
        self.sight = lru_cache(SURVEY_FRAMES + 40)(self._draw)

    def survey(self) -> list[Array]:
        return [self.depth(int(row)) for row in np.linspace(0, self.expected_frames - 1, SURVEY_FRAMES)]

    def depth(self, row: int) -> Array:
        return self.sensor.depth(self.sight(row), Dice(row)).astype(np.float32)

    def colour(self, row: int) -> Pixels:
        return self.sensor.colour(self.sight(row), Dice(row))

    def __iter__(self) -> Iterator[DepthFrame]:
        for row in range(self.expected_frames):
            depth = partial(self.depth, row)
            pixels = partial(self.colour, row) if self._has_colour else partial(in_grey, depth)
            yield DepthFrame(row + 1, row / FPS, pixels, depth, self._has_colour)

    def write(self, folder: Path, progress: Progress = silent) -> None:
        for row in progress(range(self.expected_frames), "Drawing"):
            write_picture(folder / "depth" / f"{row + 1:06}.png", self.depth(row).astype(np.uint16))
            if self._has_colour:
                write_picture(folder / "colour" / f"{row + 1:06}.jpg", self.colour(row))

    def _draw(self, row: int) -> Sight:
        solids = [solid for n, actor in enumerate(self.actors) for solid in actor.solids(row / FPS, n % 255 + 1)]
        return self._room.with_solids(solids, self.sensor.light if self._has_colour else None)
