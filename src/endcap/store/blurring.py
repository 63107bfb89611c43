"""A stored photo is sharp only where it shows shelves, so that a person whom no detector saw is blurred too."""

import cv2
import numpy as np

from endcap.core.arrays import Pixels
from endcap.core.audit import PhotoAudit
from endcap.core.boxes import as_boxes, sizes
from endcap.core.pixels import scaled, stretched
from endcap.reports.pictures import discreet_photo

_CELLS, _MASK_SIDE, _MARGIN = 24, 400, 0.06


def shelves_alone(photo: PhotoAudit) -> Pixels:
    pixels, zoom = discreet_photo(photo), _MASK_SIDE / max(photo.width, photo.height)
    hidden = np.ones((max(1, round(photo.height * zoom)), max(1, round(photo.width * zoom))), np.float32)
    layers = (photo.shelves, 0, _MARGIN), (photo.not_visible, 1, 0), (photo.gaps, 0, 0), (photo.facings, 0, _MARGIN)
    for things, value, margin in layers:
        boxes = as_boxes([thing.box for thing in things]) * zoom
        for x0, y0, x1, y1 in (boxes + margin * sizes(boxes)[:, 1:] * [-1, -1, 1, 1]).round().clip(0).astype(int):
            hidden[y0:y1, x0:x1] = value
    size = pixels.shape[1::-1]
    weights = cv2.resize(cv2.blur(hidden, (3, 3)), size)
    blurred = stretched(cv2.blur(stretched(scaled(pixels, _CELLS / max(size)), *hidden.shape[::-1]), (9, 9)), *size)
    return cv2.blendLinear(blurred, pixels, weights, 1 - weights)
