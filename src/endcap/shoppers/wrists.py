"""Reaches as a plain overhead camera shows them: a wrist goes over the shelf's edge, and comes back."""

from collections.abc import Iterator

import numpy as np

from endcap.core.arrays import Array
from endcap.core.boxes import centres, sizes
from endcap.core.graphs import runs
from endcap.core.tracks import Tracks
from endcap.core.traffic import Reach
from endcap.shoppers.camera import Camera, Wall

_LEAST_SCORE, _LEAST_S, _PAUSE_S, _STROKE_S = 0.3, 0.15, 0.6, 0.8
_LEAST_STROKE = 0.08
"""In the person's own size."""


def wrist_reaches(tracks: Tracks, camera: Camera, start: float = 0) -> list[Reach]:
    """It cannot see what a hand holds, nor how high it is. `start` is the first frame's time in `tracks`."""
    walls = camera.walls if camera.view == "overhead" else ()
    found = (reach for wall in walls for track, own in tracks.one_by_one() for reach in _at(wall, track, own, start))
    return sorted(found, key=lambda reach: reach.time_s)


def advance(gaps: Array) -> float:
    """How far a hand moved towards the shelf, given moments x hands of distances from it. Negative for a retraction.

    It is the hand that got nearest that counts, and medians at both ends discount a stray keypoint.
    """
    seen = [hand[np.isfinite(hand)] for hand in gaps.T]
    moves = [
        (np.median(hand[: max(1, len(hand) // 4)]) - np.median(hand[-max(1, len(hand) // 4) :]), np.quantile(hand, 0.1))
        for hand in seen
        if len(hand) > 1
    ]
    return float(min(moves, key=lambda move: move[1])[0]) if moves else 0.0


def _at(wall: Wall, track: int, own: Tracks, start: float) -> Iterator[Reach]:
    first, span = np.array(wall.points[0]), np.subtract(wall.points[1], wall.points[0])
    outward = span[::-1] * (-1, 1) / np.linalg.norm(span)
    if np.median((centres(own.boxes) - first) @ outward) < 0:
        first, span, outward = first + span, -span, -outward
    wrists = np.where(own.wrists[..., 2:] >= _LEAST_SCORE, own.wrists[..., :2] - first, np.nan)
    gaps, alongs = wrists @ outward / np.median(sizes(own.boxes).max(1)), wrists @ span / (span @ span)
    over, times = (gaps < 0) & (alongs >= 0) & (alongs <= 1), own.times - start
    spells = runs(over.any(1))
    for group in np.split(spells, np.flatnonzero(times[spells[1:, 0]] - times[spells[:-1, 1] - 1] > _PAUSE_S) + 1):
        if len(group) and (ended := times[group[-1, 1] - 1]) - (began := times[group[0, 0]]) >= _LEAST_S:
            rows = slice(group[0, 0], group[-1, 1])
            deepest = np.unravel_index(np.where(over[rows], gaps[rows], 0).argmin(), over[rows].shape)
            # A hand that only hangs over the line, as someone walks along the shelf, makes neither stroke.
            going_in, coming_out = (advance(gaps[np.abs(times - time) < _STROKE_S]) for time in (began, ended))
            if strokes := int(going_in > _LEAST_STROKE) + int(coming_out < -_LEAST_STROKE):
                time, along, began, ended = np.round(
                    [times[rows][deepest[0]], alongs[rows][deepest], began, ended], 3
                ).tolist()
                yield Reach(time, wall.name, track, "unknown", along, None, 0.3 + 0.3 * strokes, began, ended)
