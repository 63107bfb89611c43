"""PACK-RMPF (Jose et al., 2024): timestamp matching, particle filters, and inliers of a RANSAC line through the bin."""

from functools import cache

import numpy as np

from endcap.core.arrays import Array
from endcap.core.boxes import Box, centres
from endcap.core.methods import Points
from endcap.core.tracks import Tracks

_MATCH_S, _WINDOW_S = 0.5, 3.5
_PARTICLES, _SPREAD, _SIGMA = 500, 50, 15


def track_at(time: float, box: Box, tracks: Tracks, landmarks: Array, points: Points) -> int | None:
    """The track with the most inliers. None with no frame near the time, no inliers or a tie."""
    if not len(tracks.between(time - _MATCH_S, time + _MATCH_S)):
        return None
    random, (slope, intercept, spread), inliers = np.random.default_rng(0), _line_through(box), {}
    for track, own in tracks.between(time - _WINDOW_S, time).one_by_one():
        paths = [centres(own.boxes)] * (points != "wrists") + [own.wrists[:, 0, :2], own.wrists[:, 1, :2]] * (
            points != "box"
        )
        x, y = np.vstack([_filtered(path[np.isfinite(path).all(1)], landmarks, random) for path in paths]).T
        inliers[track] = int((np.abs(slope * x + intercept - y) < spread).sum())
    counts = sorted([0, *inliers.values()])
    return max(inliers, key=inliers.__getitem__) if inliers and counts[-1] > counts[-2] else None


def _filtered(path: Array, landmarks: Array, random: np.random.Generator) -> Array:
    if not len(path):
        return np.zeros((0, 2))
    particles, logs = path[0] + random.uniform(-_SPREAD, _SPREAD, (_PARTICLES, 2)), np.zeros(_PARTICLES)
    for observed in np.linalg.norm(path[:, None] - landmarks, axis=2):
        particles = particles + 1
        distances = np.hypot(particles[:, :1] - landmarks[:, 0], particles[:, 1:] - landmarks[:, 1])
        logs -= np.square(distances - observed).sum(1) / (2 * _SIGMA**2)
        weights = np.exp(logs - logs.max())
        weights /= weights.sum()
        if 1 / np.square(weights).sum() < _PARTICLES / 2:
            picked = np.searchsorted(weights.cumsum(), (random.random() + np.arange(_PARTICLES)) / _PARTICLES)
            # The paper names no noise, without which all particles become one and cannot follow a hand.
            particles = random.normal(particles[picked.clip(max=_PARTICLES - 1)], _SIGMA)
            logs = np.zeros(_PARTICLES)
    return np.asarray(particles)


@cache
def _line_through(box: Box) -> tuple[float, float, float]:
    """Slope, intercept, and the mean absolute deviation of the box's rows."""
    x, y = np.reshape(np.meshgrid(np.linspace(box[0], box[2], 40), np.linspace(box[1], box[3], 40)), (2, -1))
    spread, (a, b) = np.abs(y - y.mean()).mean(), np.random.default_rng(0).integers(len(x), size=(2, 100))
    a, b = a[x[a] != x[b]], b[x[a] != x[b]]
    agree = np.abs(((y[b] - y[a]) / (x[b] - x[a]))[:, None] * (x - x[a, None]) + y[a, None] - y) < spread
    best = agree[agree.sum(1).argmax()]
    slope, intercept = np.polyfit(x[best], y[best], 1)
    return float(slope), float(intercept), float(spread)
