"""A live camera's steps as events. A take is told at once; crossings and visits when their track ends."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from endcap.baskets.as_events import WallEvents
from endcap.core.arrays import Array
from endcap.core.events import HEARTBEAT_S, ActionEvent, Event
from endcap.core.spans import without
from endcap.core.tracks import Span, Tracks
from endcap.core.traffic import Reach, Recording, Step
from endcap.edge.shoppers import Shoppers
from endcap.shoppers.as_events import CameraEvents
from endcap.shoppers.counting import count
from endcap.shoppers.staff import staff_among
from endcap.shoppers.wrists import wrist_reaches

_PRESENCE_S, _LONGEST_OPEN_S, _FIRST_BEAT_S = 300.0, 900.0, 2.0


@dataclass
class _Open:
    rows: list[Tracks] = field(default_factory=list)
    reaches: list[Reach] = field(default_factory=list)
    told: list[ActionEvent] = field(default_factory=list)
    since_s: float | None = None


class LiveCamera:
    def __init__(self, events: CameraEvents, shoppers: Shoppers, weighed: Collection[str] = ()) -> None:
        self._events, self._walls = events, WallEvents(events, weighed)
        self._shoppers, self._key = shoppers, partial(shoppers.key, events.run)
        self._open, self._present = defaultdict[int, _Open](_Open), list[Tracks]()
        self._covered_s = self._present_s = 0.0

    def news(self, step: Step, recording: Callable[[], Recording], last: bool = False) -> list[Event]:
        """The step's rows must be in Unix time."""
        news: list[Event] = [*self._walls.actions([reach for reach in step.reaches if not reach.track], self._key)]
        for track, rows in step.tracks.one_by_one():
            self._open[track].rows.append(rows)
        for reach in step.reaches:
            if reach.track:
                (own := self._open[reach.track]).reaches.append(reach)
                own.told += (fresh := list(self._walls.actions(own.reaches, self._key))[len(own.told) :])
                news += fresh
        for parting in step.ended:
            news += self._close(parting.track, recording(), parting.look, whole=True)
        for track, own in list(self._open.items()):
            own.since_s = step.time_s if own.since_s is None else own.since_s
            if last or step.time_s - own.since_s > _LONGEST_OPEN_S:  # Memory stays flat even if somebody never leaves.
                news += self._close(track, recording(), None, whole=False)
        if last or step.time_s - self._covered_s >= (HEARTBEAT_S if self._covered_s else _FIRST_BEAT_S):
            news += self._heartbeat(step.time_s, recording(), last)
        return news

    def _close(self, track: int, recording: Recording, look: Array | None, whole: bool) -> Iterator[Event]:
        own, events = self._open.pop(track, _Open()), self._events
        if not len(rows := Tracks.joined(own.rows)):
            return
        if whole:
            yield from self._shoppers.part(events, rows, look)
        key = self._key(track)
        yield from (told.model_copy(update={"shopper": key, "revision": 1}) for told in own.told if told.shopper != key)
        if staff_among(own.reaches):
            return
        crossings, visits = count(rows, recording, events.camera)
        yield from events.crossings(crossings, self._key)
        yield from events.visits(visits, self._key)
        yield from self._walls.actions(wrist_reaches(rows, events.camera, events.start), self._key)
        self._present.append(rows)

    def _heartbeat(self, time_s: float, recording: Recording, last: bool) -> Iterator[Event]:
        yield from map(self._walls.coverage, without(Span(self._covered_s, time_s), recording.outages))
        self._covered_s = time_s
        self._shoppers.forget(self._events.start + time_s - _LONGEST_OPEN_S)
        if self._present and (last or time_s - self._present_s >= _PRESENCE_S):
            rows, span = Tracks.joined(self._present), Span(max(self._present_s, time_s - _PRESENCE_S), time_s)
            yield self._events.presence(rows, span, (recording.width, recording.height))
            self._present, self._present_s = [], time_s


def in_unix_time(step: Step, start: float) -> Step:
    tracks, recent = (Tracks(np.column_stack([t.times + start, t.rows[:, 1:]])) for t in (step.tracks, step.recent))
    return Step(step.time_s, tracks, recent, step.reaches, step.ended)
