"""Turns a trail's sightings into a row for every frame, smoothed and carried through what hid them."""

from collections import deque
from itertools import takewhile

import numpy as np

from endcap.core.arrays import Array
from endcap.core.boxes import centres, sizes
from endcap.core.tracks import Tracks
from endcap.shoppers.trails import Trail

_CENTRE_S, _SIZE_S, _CONTEXT_S, _LONGEST_WRIST_GAP_S = 0.3, 0.7, 2.0, 0.7
_REMEMBERED_FRAMES = 40_000


class PathWriter:
    def __init__(self) -> None:
        self._frames = deque[tuple[float, int]](maxlen=_REMEMBERED_FRAMES)
        self.look_s = 0.0
        """The time between sightings, half of which a person was already, or is still, there."""

    def note_frame(self, number: int, time_s: float) -> None:
        self._frames.append((time_s, number))

    def rows(self, trails: list[Trail], ended: bool) -> Tracks:
        """Those that can no longer change, each given once."""
        if not trails:
            return Tracks.joined([])
        earliest = min(trail.marks[0][0] for trail in trails) - self.look_s
        recent = list(takewhile(lambda frame: frame[0] >= earliest, reversed(self._frames)))
        (times, numbers), parts = np.reshape(recent[::-1], (-1, 2)).T, []
        for trail in trails:
            marks = np.array(trail.marks)
            start = max(trail.written_s, marks[0, 0] - self.look_s / 2)
            end = marks[-1, 0] + (self.look_s / 2 if ended else -_CONTEXT_S)
            own = slice(
                np.searchsorted(times, start, "right" if start == trail.written_s else "left"),
                np.searchsorted(times, end, "right"),
            )
            if len(at := times[own]):
                parts.append(
                    Tracks(np.column_stack([at, np.full(len(at), trail.id), *_resampled(marks, at), numbers[own]]))
                )
                trail.written_s = at[-1]
                while len(trail.marks) > 1 and trail.marks[1][0] < trail.written_s - _CONTEXT_S:
                    trail.marks.popleft()
        return Tracks.joined(parts)


def _resampled(marks: Array, at: Array) -> tuple[Array, Array]:
    times, boxes, weights = marks[:, 0], marks[:, 1:5], marks[:, 5]
    middles, extents = (
        _smoothed(times, centres(boxes), weights, _CENTRE_S),
        _smoothed(times, sizes(boxes), weights, _SIZE_S),
    )
    middles, extents = _interpolated(at, times, middles), _interpolated(at, times, extents).clip(2)
    posed = np.isfinite(marks[:, 6])
    wrists = np.full((len(at), 6), np.nan)
    if posed.any():
        known = times[posed]
        nearest = known[np.searchsorted((known[1:] + known[:-1]) / 2, at)]
        wrists = np.where(
            np.abs(nearest - at)[:, None] < _LONGEST_WRIST_GAP_S / 2, _interpolated(at, known, marks[posed, 6:]), np.nan
        )
    return np.hstack([middles - extents / 2, middles + extents / 2]), wrists


def _interpolated(at: Array, times: Array, values: Array) -> Array:
    return np.column_stack([np.interp(at, times, column) for column in values.T])


def _smoothed(times: Array, values: Array, weights: Array, seconds: float) -> Array:
    """A line is fitted around each sighting, so that the ends of a walk are not pulled in."""
    near = np.arange(len(times))[:, None] + np.arange(-15, 16)
    inside, near = (near >= 0) & (near < len(times)), near.clip(0, len(times) - 1)
    offsets = (times[near] - times[:, None]) / seconds
    kernel = np.exp(-0.5 * offsets**2) * weights[near] * inside
    moments = [(kernel * offsets**power).sum(1, keepdims=True) for power in range(3)]
    kernel *= moments[2] + 0.02 * moments[0] - offsets * moments[1]
    return np.asarray(np.einsum("nk,nkd->nd", kernel / kernel.sum(1, keepdims=True), values[near]))
