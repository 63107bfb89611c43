"""The classical head finder (Zhang et al. 2012): seen upside down, heads are the basins in which rain collects."""

import cv2
import numpy as np

from endcap.core.arrays import Array
from endcap.shoppers.depth.floor import Floor
from endcap.shoppers.depth.relief import HEAD_MM, MM_PER_LEVEL

_WATER_MM, _SHORTEST_MM, _LEAST_AREA, _MOST_AREA, _MOST_STRETCH = 130, 950, 0.45, 3.0, 2.0


def fill_basins(levels: Array, view: Floor) -> Array:
    """Each pixel's head, from 1. Basins are filled to a fixed depth in one go, in place of drop by drop."""
    smooth = cv2.medianBlur(np.ascontiguousarray(levels), 5)
    peaks = (smooth == cv2.dilate(smooth, np.ones((21, 21)))) & (smooth > _SHORTEST_MM / MM_PER_LEVEL)
    ys, xs = np.nonzero(peaks)
    wet, labels = np.zeros(np.add(smooth.shape, 2), np.uint8), np.zeros(smooth.shape, np.int32)
    flags = 8 | cv2.FLOODFILL_FIXED_RANGE | cv2.FLOODFILL_MASK_ONLY
    for row in np.argsort(smooth[ys, xs], kind="stable")[::-1]:
        x, y = int(xs[row]), int(ys[row])
        if wet[y + 1, x + 1]:
            continue
        basin = np.zeros_like(wet)
        area, _, _, (_, _, wide, high) = cv2.floodFill(
            smooth, basin, (x, y), (0,), (_WATER_MM / MM_PER_LEVEL,), (255,), flags
        )
        usual = np.pi / 4 * (HEAD_MM * view.pixels_per_mm(float(smooth[y, x]) * MM_PER_LEVEL)) ** 2
        inner, round_enough = basin[1:-1, 1:-1] > 0, max(wide, high) < _MOST_STRETCH * min(wide, high)
        if _LEAST_AREA < area / usual < _MOST_AREA and round_enough and not labels[inner].any():
            labels[inner] = labels.max() + 1
        wet |= basin
    return labels
