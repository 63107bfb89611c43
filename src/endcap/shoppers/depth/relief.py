"""A depth frame as the head finders want it: heights above the floor, at a size that suits heads."""

import cv2
import numpy as np

from endcap.core.arrays import Array, Pixels
from endcap.shoppers.depth.floor import Floor

HEAD_MM, MM_PER_LEVEL = 180, 10
_HEAD_PIXELS, _USUAL_HEAD_HEIGHT_MM, _MOST_ZOOM, _MOST_PIXELS, _MULTIPLE = 28, 1500, 1.5, 250_000, 32
_NEIGHBOURS = np.ones((3, 3), np.uint8)


def head_view(floor: Floor, zoom: float = 1) -> Floor:
    """The same view at the size in which a head is about 28 pixels across."""
    size = np.array(floor.size_wh)
    wanted = _HEAD_PIXELS / (HEAD_MM * floor.pixels_per_mm(_USUAL_HEAD_HEIGHT_MM))
    zoom *= min(wanted, _MOST_ZOOM, np.sqrt(_MOST_PIXELS / size.prod()))
    return floor.resized(*(size * zoom).round().clip(1).astype(int).tolist())


def relief(heights: Array, size_wh: tuple[int, int]) -> Pixels:
    """Two channels: the height in centimetres with small holes closed, and 255 where the sensor gave no reading."""
    holes = np.isnan(heights)
    levels = cv2.convertScaleAbs(np.fmax(heights, 0), alpha=1 / MM_PER_LEVEL)
    missing = holes.view(np.uint8) * np.uint8(255)
    for _ in range(2):
        cv2.copyTo(cv2.dilate(levels, _NEIGHBOURS), (holes & (levels == 0)).view(np.uint8), levels)
    return cv2.resize(cv2.merge([levels, missing]), size_wh, interpolation=cv2.INTER_LINEAR)


def padded(picture: Pixels) -> Pixels:
    """To sides that the network can halve five times. Beyond the picture there are no readings."""
    below, beside = (-side % _MULTIPLE for side in picture.shape[:2])
    return cv2.copyMakeBorder(picture, 0, below, 0, beside, cv2.BORDER_CONSTANT, value=(0, 255))
