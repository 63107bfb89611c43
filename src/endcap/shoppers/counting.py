"""Crossings and visits, from tracks alone."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from endcap.core.arrays import Array
from endcap.core.boxes import sizes
from endcap.core.planes import inside_polygon
from endcap.core.tracks import Span, Tracks
from endcap.core.traffic import Crossing, Recording, Visit
from endcap.shoppers.camera import Camera, Line

WHOLE_VIEW = "whole view"
_CLEAR = {"angled": 0.09, "overhead": 0.25}
"""How far past a line a person must get, in their own size: about 15 cm."""
_LONGEST_EXCURSION_S, _SHORTEST_VISIT_S, _NEAR_AN_END_S = 1.5, 0.3, 0.5


def count(tracks: Tracks, recording: Recording, camera: Camera) -> tuple[tuple[Crossing, ...], tuple[Visit, ...]]:
    crossings, visits = list[Crossing](), list[Visit]()
    for track, own in tracks.one_by_one():
        times = own.times - (recording.start or 0)
        for line in camera.lines:
            clear = _CLEAR[camera.view] * sizes(own.boxes).max(1)
            crossings += _crossings(track, times, camera.anchors(own.boxes, line.anchor), clear, line)
        for zone in camera.zones:
            # Feet that are cut off by the picture's edge are still in a zone that is drawn up to it.
            points = camera.anchors(own.boxes, zone.anchor).clip(1.5, (recording.width - 1.5, recording.height - 1.5))
            visits += _visits(zone.name, track, times, inside_polygon(points, np.array(zone.points)), recording)
        if not camera.zones:
            visits += _visits(WHOLE_VIEW, track, times, np.ones(len(times), bool), recording)
    return tuple(sorted(crossings, key=lambda c: c.time_s)), tuple(sorted(visits, key=lambda v: v.start_s))


def _crossings(track: int, times: Array, points: Array, clear: Array, line: Line) -> Iterator[Crossing]:
    depth = (points - line.points[0]) @ line.normal
    along = (points - line.points[0]) @ line.along / (line.along @ line.along)
    sides = np.sign(depth) * (np.abs(depth) > clear)
    for end in (0, -1):  # In a doorway people appear and vanish close to the line.
        sides[end] = np.sign(depth[end]) * (abs(depth[end]) > 0.4 * clear[end]) * sides.any()
    known = np.flatnonzero(sides)
    for before, after in ((known[n], known[n + 1]) for n in np.flatnonzero(np.diff(sides[known]))):
        row = before + np.flatnonzero(depth[before:after] * sides[before] > 0)[-1]
        share = depth[row] / (depth[row] - depth[row + 1])
        time, place = (float(v[row] + share * (v[row + 1] - v[row])) for v in (times, along))
        if 0 <= place <= 1:
            yield Crossing(round(time, 3), line.name, "in" if sides[after] > 0 else "out", track)


def _visits(zone: str, track: int, times: Array, inside: Array, recording: Recording) -> Iterator[Visit]:
    rows, steps = np.flatnonzero(inside), np.diff(times)
    if not len(rows):
        return
    # The last frame of a stay lasts as long as the one before it.
    lengths = np.append(steps[:1], steps).clip(max=1) if len(steps) else np.zeros(1)
    breaks = np.flatnonzero((np.diff(rows) > 1) & (np.diff(times[rows]) > _LONGEST_EXCURSION_S)) + 1
    unseen = Span(-np.inf, 0), *recording.outages, Span(recording.duration_s, np.inf)
    for first, after in pairwise([0, *breaks, len(rows)]):
        start, end = float(times[rows[first]]), float(times[rows[after - 1]] + lengths[rows[after - 1]])
        if end - start >= _SHORTEST_VISIT_S:
            cut_off = any(span.start < end + _NEAR_AN_END_S and start - _NEAR_AN_END_S < span.end for span in unseen)
            yield Visit(zone, track, round(start, 3), round(end - start, 3), cut_off)
