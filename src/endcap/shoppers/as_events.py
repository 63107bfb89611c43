"""What a camera saw, as events for the store. No position of a single person is among them."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from endcap.core.events import GRID, CoverageEvent, CrossingEvent, PresenceEvent, VisitEvent, key_of
from endcap.core.tracks import Span, Tracks
from endcap.core.traffic import Crossing, Visit
from endcap.shoppers.camera import Camera


@dataclass(frozen=True)
class CameraEvents:
    """An id is the run, the place, and the moment. Times are given in seconds from `start`."""

    source: str
    camera: Camera
    run: str
    start: float

    def crossings(self, crossings: Iterable[Crossing], shopper: Callable[[int], str]) -> Iterator[CrossingEvent]:
        for crossing in crossings:
            yield CrossingEvent(
                id=self.id_of("line", crossing.line, crossing.time_s, crossing.track),
                time=self.start + crossing.time_s,
                source=self.source,
                shopper=shopper(crossing.track),
                line=crossing.line,
                direction=crossing.direction,
            )

    def visits(self, visits: Iterable[Visit], shopper: Callable[[int], str]) -> Iterator[VisitEvent]:
        categories = self.categories
        for visit in visits if self.zones else ():
            yield VisitEvent(
                id=self.id_of("zone", visit.zone, visit.start_s, visit.track),
                time=self.start + visit.start_s,
                source=self.source,
                shopper=shopper(visit.track),
                zone=visit.zone if self.camera.zones else self.source,
                category=categories.get(visit.zone),
                dwell_s=visit.dwell_s,
                cut_off=visit.cut_off,
            )

    def presence(self, tracks: Tracks, span: Span, size: tuple[int, int]) -> PresenceEvent:
        seconds = np.zeros((GRID, GRID))
        for _, own in tracks.one_by_one():
            cells = (self.camera.anchors(own.boxes) / size * GRID).clip(0, GRID - 1).astype(int)
            np.add.at(seconds, tuple(cells.T), np.diff(own.times, prepend=own.times[0]).clip(max=1))
        return PresenceEvent(
            id=self.id_of("presence", "", span.start),
            time=self.start + span.start,
            until=self.start + span.end,
            source=self.source,
            people=len(np.unique(tracks.ids)),
            cells=tuple((x, y, round(seconds[x, y], 2)) for x, y in np.argwhere(seconds).tolist()),
            size=size,
            outlines={shape.name: shape.points for shape in self.camera.shapes if shape not in self.camera.walls},
        )

    def coverage(self, span: Span) -> CoverageEvent:
        lines = tuple(line.name for line in self.camera.lines)
        return CoverageEvent(
            id=self.id_of("coverage", (lines, self.zones), span.start),
            time=self.start + span.start,
            until=self.start + span.end,
            source=self.source,
            lines=lines,
            zones=self.zones,
            categories=self.categories,
        )

    @property
    def zones(self) -> tuple[str, ...]:
        """With neither zones nor lines, the whole view is one, under the camera's name."""
        return tuple(zone.name for zone in self.camera.zones) or (() if self.camera.lines else (self.source,))

    @property
    def only_zone(self) -> str | None:
        """Where the camera has no choice, a shelf that it sees need not name its zone."""
        return self.zones[0] if len(self.zones) == 1 else None

    @property
    def categories(self) -> dict[str, str]:
        return {zone.name: zone.category for zone in self.camera.zones if zone.category}

    def id_of(self, kind: str, place: object, time_s: float, track: int = 0) -> str:
        return f"{self.run}:{key_of(kind, place)[:8]}:{time_s:.3f}-{track}"
