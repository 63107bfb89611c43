"""Finds packs of any size, by running the detector from coarse to fine."""

import math
from collections.abc import Iterator
from itertools import pairwise, product

import cv2
import numpy as np

from endcap.core.arrays import Array, Boxes, Pixels
from endcap.core.boxes import areas, centres, iou, sizes
from endcap.core.pixels import scaled
from endcap.models.detector import Detections, run_detector
from endcap.models.runtime import Network

_COARSEST_PIXELS, _LEAST_LEVELS, _MOST_ENLARGEMENT = 70_000, 3, 3.0
_SIZES, _TRUST = (12, 28, 48, 130, 260, 400), (0.3, 0.8, 1, 1, 0.8, 0.5)
"""How far the detector is to be believed, by the pack's size in the picture that it saw."""
_SURE, _SMALL = 0.5, 36
_TILE, _TILE_MARGIN = 1280, 128


def detect_packs(photo: Pixels, network: Network) -> Detections:
    """Where the levels disagree on a pack's extent, both boxes stay; suppression settles that."""
    scale = math.sqrt(_COARSEST_PIXELS / (photo.shape[0] * photo.shape[1]))
    levels: list[Detections] = []
    while True:
        pixels = scaled(photo, scale)
        found = at_one_scale(pixels, network)
        size = _size(found.boxes)
        to_photo = np.tile(np.divide(photo.shape[1::-1], pixels.shape[1::-1]), 2)
        levels.append(Detections(found.boxes * to_photo, found.scores * np.interp(size, _SIZES, _TRUST)))
        sure = size[found.scores > _SURE]
        scale *= 2
        resolved = len(sure) and np.mean(sure < _SMALL) < 0.4
        if scale > (_MOST_ENLARGEMENT if len(sure) else 1.2) or (resolved and len(levels) >= _LEAST_LEVELS):
            return _fused(Detections.joined(levels), 0.6)


def at_one_scale(pixels: Pixels, network: Network) -> Detections:
    return _fused(Detections.joined(list(_in_tiles(pixels, network))), 0.55)


def _size(boxes: Boxes) -> Array:
    """A slender bottle is as hard to see as its width makes it."""
    return np.asarray(np.minimum(np.sqrt(areas(boxes)), 1.4 * sizes(boxes).min(1)))


def _in_tiles(pixels: Pixels, network: Network) -> Iterator[Detections]:
    """Tiles overlap, and each answers for the packs centred in its own part. A coarser level has any larger pack."""
    edges = [np.linspace(0, side, math.ceil(side / _TILE) + 1).astype(int) for side in pixels.shape[1::-1]]
    for (x0, x1), (y0, y1) in product(*map(pairwise, edges)):
        left, top = max(0, x0 - _TILE_MARGIN), max(0, y0 - _TILE_MARGIN)
        found = run_detector(network, pixels[top : y1 + _TILE_MARGIN, left : x1 + _TILE_MARGIN]).packs
        boxes = found.boxes + np.array([left, top, left, top])
        # Both tiles may claim a pack on the seam, lest neither does.
        own = ((centres(boxes) > (x0 - 16, y0 - 16)) & (centres(boxes) < (x1 + 16, y1 + 16))).all(1)
        yield Detections(boxes, found.scores)[own & (sizes(boxes).min(1) > 3)]


def _fused(found: Detections, same_iou: float) -> Detections:
    """Each cluster of boxes as one, averaged by score."""
    xywh = np.hstack([found.boxes[:, :2], sizes(found.boxes)])
    best = found[np.array(cv2.dnn.NMSBoxes(xywh.tolist(), found.scores.tolist(), 0, same_iou), int)]
    boxes = best.boxes.copy()
    for start in range(0, len(best), 64):
        weights = (iou(best.boxes[start : start + 64], found.boxes) > same_iou) * found.scores**3
        boxes[start : start + 64] = weights @ found.boxes / weights.sum(1, keepdims=True)
    return Detections(boxes, best.scores)
