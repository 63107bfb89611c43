"""Finds packs of any size, and the regions around them, by running the detector from coarse to fine."""

import math
from dataclasses import dataclass
from itertools import pairwise, product

import cv2
import numpy as np

from endcap.core.arrays import Array, Boxes, Pixels
from endcap.core.boxes import areas, as_xywh, centres, iou, sizes
from endcap.core.pixels import scaled
from endcap.models.detector import STRIDE, Detections, run_detector
from endcap.models.runtime import Network

_COARSEST_PIXELS, _LEAST_LEVELS, _MOST_ENLARGEMENT = 70_000, 3, 3.0
_SIZES, _TRUST = (12, 28, 48, 130, 260, 400), (0.3, 0.8, 1, 1, 0.8, 0.5)
"""How far the detector is to be believed, by the pack's size in the picture that it saw."""
_SURE, _SMALL = 0.5, 36
_TILE, _TILE_MARGIN = 1280, 128
_BEST_FOR_REGIONS = 45


@dataclass(frozen=True)
class Scan:
    packs: Detections
    gaps: Detections
    regions: Array
    """Covering the whole picture, with the detector's channels."""
    scale: float = 1
    """The zoom at which the regions are best seen."""


def scan(photo: Pixels, network: Network) -> Scan:
    """Where the levels disagree on a pack's extent, both boxes stay; suppression settles that."""
    scale = math.sqrt(_COARSEST_PIXELS / (photo.shape[0] * photo.shape[1]))
    levels: list[Scan] = []
    while True:
        pixels = scaled(photo, scale)
        found = at_one_scale(pixels, network)
        size = _size(found.packs.boxes)
        to_photo = np.tile(np.divide(photo.shape[1::-1], pixels.shape[1::-1]), 2)
        packs = Detections(found.packs.boxes * to_photo, found.packs.scores * np.interp(size, _SIZES, _TRUST))
        levels.append(Scan(packs, Detections(found.gaps.boxes * to_photo, found.gaps.scores), found.regions, scale))
        sure = size[found.packs.scores > _SURE]
        scale *= 2
        resolved = len(sure) and np.mean(sure < _SMALL) < 0.4
        if scale > (_MOST_ENLARGEMENT if len(sure) else 1.2) or (resolved and len(levels) >= _LEAST_LEVELS):
            return _blended(levels)


def _blended(levels: list[Scan]) -> Scan:
    packs = _fused(Detections.joined([level.packs for level in levels]), 0.6)
    sure = np.sqrt(areas(packs.boxes[packs.scores > _SURE]))
    best = _BEST_FOR_REGIONS / float(np.median(sure)) if len(sure) else levels[:2][-1].scale
    misfits = np.abs(np.log2([level.scale / best for level in levels]))
    weights = np.exp(misfits.min() ** 2 - misfits**2)
    useful = [(level, weight) for level, weight in zip(levels, weights.tolist(), strict=True) if weight > 0.15]
    size, total = useful[-1][0].regions.shape[1::-1], sum(weight for _, weight in useful)
    regions = np.sum([cv2.resize(level.regions, size) * (weight / total) for level, weight in useful], axis=0)
    return Scan(packs, _fused(Detections.joined([level.gaps for level, _ in useful]), 0.3), regions, best)


def at_one_scale(pixels: Pixels, network: Network) -> Scan:
    """Tiles overlap, and each answers for its own part. A coarser level has any pack too large for that."""
    height, width = pixels.shape[:2]
    seams = [
        np.linspace(0, -(-side // STRIDE), math.ceil(side / _TILE) + 1).astype(int) * STRIDE for side in (width, height)
    ]
    packs, gaps = list[Detections](), list[Detections]()
    regions: Array = np.zeros((seams[1][-1] // STRIDE, seams[0][-1] // STRIDE, 4), np.float32)
    for (x0, x1), (y0, y1) in product(*map(pairwise, seams)):
        left, top = max(0, x0 - _TILE_MARGIN), max(0, y0 - _TILE_MARGIN)
        maps = run_detector(network, pixels[top : y1 + _TILE_MARGIN, left : x1 + _TILE_MARGIN])
        for kept, found in ((packs, maps.packs), (gaps, maps.gaps)):
            boxes = found.boxes + np.array([left, top, left, top])
            # Both tiles may claim a pack on the seam, lest neither does.
            own = ((centres(boxes) > (x0 - 16, y0 - 16)) & (centres(boxes) < (x1 + 16, y1 + 16))).all(1)
            kept.append(Detections(boxes, found.scores)[own & (sizes(boxes).min(1) > 3)])
        part = regions[y0 // STRIDE : y1 // STRIDE, x0 // STRIDE : x1 // STRIDE]
        part[:] = maps.regions[(y0 - top) // STRIDE :, (x0 - left) // STRIDE :][: len(part), : part.shape[1]]
    # The last cells overhang the picture.
    to_cells = np.diag([width / STRIDE / regions.shape[1], height / STRIDE / regions.shape[0], 0])[:2]
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    regions = cv2.warpAffine(regions, to_cells, regions.shape[1::-1], flags=flags, borderMode=cv2.BORDER_REPLICATE)
    return Scan(_fused(Detections.joined(packs), 0.55), _fused(Detections.joined(gaps), 0.3), regions)


def _size(boxes: Boxes) -> Array:
    """A slender bottle is as hard to see as its width makes it."""
    return np.asarray(np.minimum(np.sqrt(areas(boxes)), 1.4 * sizes(boxes).min(1)))


def _fused(found: Detections, same_iou: float) -> Detections:
    """Each cluster of boxes as one, averaged by score."""
    best = found[np.array(cv2.dnn.NMSBoxes(as_xywh(found.boxes).tolist(), found.scores.tolist(), 0, same_iou), int)]
    boxes = best.boxes.copy()
    for start in range(0, len(best), 64):
        weights = (iou(best.boxes[start : start + 64], found.boxes) > same_iou) * found.scores**3
        boxes[start : start + 64] = weights @ found.boxes / weights.sum(1, keepdims=True)
    return Detections(boxes, best.scores)
