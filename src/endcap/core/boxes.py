"""Box geometry. A box is x0, y0, x1, y1 in pixels from the top left of the upright picture."""

import numpy as np
from numpy.typing import ArrayLike

from endcap.core.arrays import Array, Boxes

Box = tuple[float, float, float, float]


def as_boxes(boxes: ArrayLike) -> Boxes:
    return np.asarray(boxes, np.float64).reshape(-1, 4)


def sizes(boxes: Boxes) -> Array:
    """Width and height."""
    return np.asarray(boxes[..., 2:] - boxes[..., :2])


def as_xywh(boxes: Boxes) -> Array:
    return np.hstack([boxes[:, :2], sizes(boxes)])


def centres(boxes: Boxes) -> Array:
    return np.asarray((boxes[..., 2:] + boxes[..., :2]) / 2)


def areas(boxes: Boxes) -> Array:
    return np.asarray(sizes(boxes).clip(0).prod(-1))


def around(points: Array) -> Boxes:
    """The tight box of each ... x points x 2 set."""
    return np.concatenate([points.min(-2), points.max(-2)], axis=-1)


def corners(boxes: Boxes) -> Array:
    """... x 4 x 2, clockwise from the top left."""
    return boxes[..., [[0, 1], [2, 1], [2, 3], [0, 3]]]


def clipped(boxes: Boxes, width: float, height: float) -> Boxes:
    return boxes.clip(0, [width, height, width, height])


def shared_areas(these: Boxes, those: Boxes) -> Array:
    wide, high = (
        np.minimum.outer(these[:, axis + 2], those[:, axis + 2]) - np.maximum.outer(these[:, axis], those[:, axis])
        for axis in (0, 1)
    )
    return np.asarray(wide.clip(0) * high.clip(0))


def iou(these: Boxes, those: Boxes) -> Array:
    shared = shared_areas(these, those)
    return np.asarray(shared / (areas(these)[:, None] + areas(those) - shared).clip(1e-9))


def share_inside(these: Boxes, those: Boxes) -> Array:
    """How much of each of these lies inside each of those."""
    return np.asarray(shared_areas(these, those) / areas(these)[:, None].clip(1e-9))
