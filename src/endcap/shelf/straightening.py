"""Finds how a photo would look from straight in front, by where its level and upright lines meet."""

import math

import cv2
import numpy as np

from endcap.core.arrays import Array, Pixels
from endcap.core.boxes import as_boxes, corners
from endcap.core.planes import shift, slopes, zoom

_FOCAL = 0.85
"""Of the longer side, as on a phone's main camera. It sets only the proportions."""
_MOST_SLOPE, _TOLERANCE = 0.8, 0.02
_SLOPES, _FANS = np.arange(-0.6, 0.61, _TOLERANCE), np.arange(-1.2, 1.21, 2 * _TOLERANCE)


def straightening(grey: Pixels) -> tuple[Array, float]:
    """The map that keeps the picture's middle and its scale there, and the degrees that the camera was off square."""
    height, width = grey.shape
    to_unit = zoom(1 / (_FOCAL * max(height, width))) @ shift(-width / 2, -height / 2)
    found = cv2.createLineSegmentDetector(cv2.LSD_REFINE_NONE).detect(grey)[0]
    ends = (np.reshape([] if found is None else found, (-1, 2, 2)) - (width / 2, height / 2)) * to_unit[0, 0]
    across, down = _direction(ends), _direction(ends[..., ::-1])[[1, 0, 2]]
    straight = np.linalg.inv(np.column_stack([across, down, [0, 0, 1]]))
    frame = corners(as_boxes([-width, -height, width, height]))[0] * to_unit[0, 0] / 2
    # Nearer the horizon the far side would stretch without end, so go only part of the way.
    straight[2, :2] *= min(1, 0.6 / max(-(frame @ straight[2, :2]).min(), 1e-9))
    straight = zoom(1 / math.sqrt(np.linalg.det(slopes(straight, np.zeros((1, 2)))[0]))) @ straight
    normal = np.cross(across, down)
    return np.linalg.inv(to_unit) @ straight @ to_unit, math.degrees(math.acos(abs(normal[2]) / np.linalg.norm(normal)))


def _direction(ends: Array) -> Array:
    """In the camera's axes, of the lines that run about level. Their slopes change evenly with their height."""
    runs, middles = ends[:, 1] - ends[:, 0], ends.mean(1)
    level = np.abs(runs[:, 1]) < _MOST_SLOPE * np.abs(runs[:, 0])
    weights = np.abs(runs[level, 0]) ** 1.5
    longest = np.argsort(-weights)[:300]
    weights, slope = weights[longest], (runs[level, 1] / runs[level, 0])[longest]
    if weights.sum() < 0.05:
        return np.array([1.0, 0, 0])
    heights = middles[level][longest, 1] - slope * middles[level][longest, 0]
    bins = ((slope - _FANS[:, None] * heights - _SLOPES[0]) / _TOLERANCE).round().clip(-1, len(_SLOPES)).astype(int)
    votes = np.array([np.bincount(row + 1, weights, len(_SLOPES) + 2)[1:-1] for row in bins])
    votes = cv2.GaussianBlur(votes, (3, 3), 0) * np.exp(-(_FANS[:, None] ** 2) / 4 - _SLOPES**2)
    fan, tilt = np.unravel_index(votes.argmax(), votes.shape)
    fit, terms = np.array([_SLOPES[tilt], _FANS[fan]]), np.column_stack([np.ones(len(slope)), heights])
    for _ in range(4):
        trusted = terms.T * weights / (1 + ((terms @ fit - slope) / _TOLERANCE) ** 2) ** 2
        # Lines that all lie at one height say nothing of the fan, which is then held near none.
        fit = np.linalg.solve(trusted @ terms + np.diag([1e-9, 2e-4 * weights.sum()]), trusted @ slope)
    direction = np.array([1, fit[0], -fit[1]])
    return np.asarray(direction / np.linalg.norm(direction))
