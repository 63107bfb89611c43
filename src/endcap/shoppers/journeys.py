"""Joins the tracks of several cameras into shoppers' trips through the store."""

import math
from collections import defaultdict
from dataclasses import dataclass
from itertools import count
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from endcap.core.arrays import Array
from endcap.core.planes import inside_polygon
from endcap.core.tracks import Tracks
from endcap.core.traffic import Crossing, Recording
from endcap.io.settings import Settings
from endcap.shoppers.appearance import SAME_PERSON, CameraBias, unit
from endcap.shoppers.camera import Camera
from endcap.shoppers.counting import count as count_crossings

LONGEST_TRIP_S = 2 * 3600
_TIP_S, _OVERLAP_S, _CLEAR_ODDS, _CLEAR_LIKENESS, _EXPECTED, _RETURNING = 0.5, 1.0, 3, 0.03, 0.25, 0.06
Link = Literal["new", "place", "appearance", "ambiguous"]


class Handover(Settings):
    between: tuple[str, str]
    """Each a camera, or camera/zone. People pass either way."""
    seconds: tuple[float, float] = (0, 6)

    @model_validator(mode="after")
    def _runs_forwards(self) -> Self:
        if self.seconds[0] >= self.seconds[1]:
            raise ValueError("seconds must be the shortest walk and then the longest")
        return self


class JourneyRules(Settings):
    entrances: tuple[str, ...] = ()
    """Each camera/line."""
    handovers: tuple[Handover, ...] = ()
    appearance: bool = False
    remember_hours: Annotated[float, Field(ge=0)] = 0

    @model_validator(mode="after")
    def _has_something_to_remember(self) -> Self:
        if self.remember_hours and not self.appearance:
            raise ValueError("remember_hours needs appearance = true")
        return self

    def unknown_names(self, cameras: dict[str, Camera]) -> list[str]:
        lines = {f"{name}/{line.name}" for name, camera in cameras.items() for line in camera.lines}
        zones = {f"{name}/{zone.name}" for name, camera in cameras.items() for zone in camera.zones} | set(cameras)
        return sorted({*self.entrances} - lines | {end for way in self.handovers for end in way.between} - zones)


@dataclass(frozen=True)
class Passage:
    """One whole track. Its places are the camera, and camera/zone for each zone."""

    camera: str
    track: int
    start: float
    end: float
    first_places: frozenset[str]
    last_places: frozenset[str]
    crossings: tuple[Crossing, ...]
    look: Array | None


@dataclass(frozen=True)
class Leg:
    shopper: int
    camera: str
    track: int
    start: float
    end: float
    linked_by: Link
    """How it joins the shopper's leg before. An ambiguous one could follow several, and starts a new shopper."""
    returning: bool | None
    """None unless the store remembers those who left."""
    entered: float | None
    left: float | None


@dataclass(eq=False)
class _Person:
    shopper: int
    latest: Passage
    returning: bool | None
    look: Array | None = None
    has_left: bool = False


def passage_of(name: str, camera: Camera, rows: Tracks, look: Array | None = None) -> Passage:
    start, end = rows.times[[0, -1]].tolist()

    def places(near: Tracks) -> frozenset[str]:
        zones = (
            z for z in camera.zones if inside_polygon(camera.anchors(near.boxes, z.anchor), np.array(z.points)).any()
        )
        return frozenset([name, *(f"{name}/{zone.name}" for zone in zones)])

    crossings = count_crossings(rows, Recording(name, 10**6, 10**6, 0, 0), camera)[0]
    first, last = places(rows.between(start, start + _TIP_S)), places(rows.between(end - _TIP_S, end))
    return Passage(name, int(rows.ids[0]), start, end, first, last, crossings, look)


class Journeys:
    """Looks live only in this object, and only until their owner leaves or `remember_hours` after that."""

    def __init__(self, rules: JourneyRules) -> None:
        self._rules, self._people, self._numbers = rules, list[_Person](), count(1)
        self._biases = defaultdict[str, CameraBias](CameraBias)
        self._patience_s = (
            LONGEST_TRIP_S if rules.appearance else max((h.seconds[1] for h in rules.handovers), default=0)
        )

    def add(self, passage: Passage) -> Leg:
        """A shopper's passages must come in order."""
        self.forget(passage.start)
        doors = [c for c in passage.crossings if f"{passage.camera}/{c.line}" in self._rules.entrances]
        entered = doors[0].time_s if doors and doors[0].direction == "in" else None
        left = doors[-1].time_s if doors and doors[-1].direction == "out" else None
        look = passage.look if self._rules.appearance else None
        look = None if look is None else self._biases[passage.camera].removed_from(look)
        person, link = (None, "new") if entered else self._follows(passage, look)
        if person is None:
            returning = self._is_back(look) if entered and self._rules.remember_hours and look is not None else None
            self._people.append(person := _Person(next(self._numbers), passage, returning))
        if look is not None:
            person.look = look if person.look is None or len(person.look) != len(look) else unit(person.look + look)
        person.latest, person.has_left = passage, left is not None
        if left and not self._rules.remember_hours:
            self._people.remove(person)
        start, end = round(passage.start, 3), round(passage.end, 3)
        return Leg(person.shopper, passage.camera, passage.track, start, end, link, person.returning, entered, left)

    def forget(self, now: float) -> None:
        """Call it now and then while the store is empty, so that nobody is remembered for too long."""
        # Live tracks are reported as they end, so a later one may have started long ago.
        lifetimes = self._patience_s + 600 * (not self._rules.appearance), 3600 * self._rules.remember_hours
        self._people = [one for one in self._people if now - one.latest.end <= lifetimes[one.has_left]]

    def _follows(self, passage: Passage, look: Array | None) -> tuple[_Person | None, Link]:
        inside = [person for person in self._people if not person.has_left]
        odds = np.array([self._walk_fit(person.latest, passage) for person in inside])
        likeness = _likeness(inside, look) + _EXPECTED * (odds > 0)
        likeness[
            [
                person.latest.end > passage.start + _OVERLAP_S and not fit
                for person, fit in zip(inside, odds, strict=True)
            ]
        ] = -1
        if (likeness > 0).any():
            best, second = np.sort(np.append(np.nan_to_num(likeness, nan=-1), -1))[:-3:-1]
            return (
                (inside[np.nanargmax(likeness)], "appearance")
                if best - second > _CLEAR_LIKENESS
                else (None, "ambiguous")
            )
        odds = odds * np.isnan(likeness)  # Someone who looks different is someone else, wherever they came from.
        if not odds.any():
            return None, "new"
        clear = odds.max() > _CLEAR_ODDS * (odds.sum() - odds.max())
        return (inside[odds.argmax()], "place") if clear else (None, "ambiguous")

    def _walk_fit(self, before: Passage, after: Passage) -> float:
        gap, fits = after.start - before.end, [0.0]
        for handover in self._rules.handovers:
            (shortest, longest), ends = handover.seconds, handover.between
            joins = any(a in before.last_places and b in after.first_places for a, b in (ends, ends[::-1]))
            if joins and shortest <= gap <= longest:
                fits.append(math.exp(-8 * ((gap - (shortest + longest) / 2) / (longest - shortest)) ** 2))
        return max(fits)

    def _is_back(self, look: Array) -> bool:
        gone = [person for person in self._people if person.has_left]
        likeness = np.nan_to_num(_likeness(gone, look), nan=-1)
        if back := bool(likeness.max(initial=-1) > _RETURNING):
            self._people.remove(gone[likeness.argmax()])
        return back


def _likeness(people: list[_Person], look: Array | None) -> Array:
    """Above 0 for the same person. NaN where there is nothing to compare."""
    looks = (person.look for person in people)
    return np.array(
        [
            np.nan if look is None or own is None or len(own) != len(look) else own @ look - SAME_PERSON[len(look)]
            for own in looks
        ]
    )
