"""Maps from one view of a plane to another, as 3 x 3 homographies."""

import numpy as np
from numpy.typing import ArrayLike

from endcap.core.arrays import Array, Boxes
from endcap.core.boxes import around, centres, corners, sizes

Matrix = tuple[tuple[float, float, float], ...]
"""A homography as it is stored."""


def as_matrix(matrix: Array) -> Matrix:
    return tuple(map(tuple, matrix.tolist()))


def zoom(across: float, down: float | None = None) -> Array:
    return np.diag([across, across if down is None else down, 1.0])


def shift(x: float, y: float) -> Array:
    return np.array([[1, 0, x], [0, 1, y], [0, 0, 1.0]])


def moved(matrix: ArrayLike, points: Array) -> Array:
    """... x 2 points. One beyond the horizon lands far away on its own side."""
    matrix = np.asarray(matrix)
    mapped = points @ matrix[:, :2].T + matrix[:, 2]
    return np.asarray(mapped[..., :2] / np.maximum(mapped[..., 2:], 1e-9))


def bounds(matrix: ArrayLike, boxes: Boxes) -> Boxes:
    return around(moved(matrix, corners(boxes)))


def slopes(matrix: ArrayLike, points: Array) -> Array:
    """The n x 2 x 2 linear map that holds near each point."""
    steps = points[:, None] + np.eye(2) / 2
    return np.asarray((moved(matrix, steps) - moved(matrix, steps - np.eye(2))).transpose(0, 2, 1))


def straightened(matrix: ArrayLike, boxes: Boxes) -> Boxes:
    """The upright rectangles that these boxes were drawn around. A tilted pack is smaller than its box."""
    middles, back = moved(matrix, centres(boxes)), np.abs(np.linalg.inv(slopes(matrix, centres(boxes))))
    most = sizes(boxes) / back[:, [0, 1], [0, 1]]
    halves = (np.linalg.pinv(back) @ sizes(boxes)[..., None])[..., 0].clip(0.65 * most, most) / 2
    return np.hstack([middles - halves, middles + halves])


def inside_polygon(points: Array, outline: Array) -> Array:
    """A point is inside if a ray from it crosses the outline an odd number of times."""
    (x, y), inside = points.T, np.zeros(len(points), bool)
    for (x0, y0), (x1, y1) in zip(outline, np.roll(outline, -1, 0), strict=True):
        if y0 != y1:
            inside ^= ((y0 > y) != (y1 > y)) & (x < x0 + (y - y0) * (x1 - x0) / (y1 - y0))
    return inside
