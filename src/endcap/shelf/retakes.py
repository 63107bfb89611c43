"""Tells the photographer what to do better."""

import cv2
import numpy as np

from endcap.core.arrays import Boxes, Pixels
from endcap.core.audit import Retake
from endcap.core.boxes import areas, around
from endcap.core.pixels import scaled

_DARKEST, _MOST_DEGREES, _LEAST_SIDE, _LEAST_SHARPNESS = 70, 35, 36, 0.5
_JUDGED_SIDE = 64
"""Sharpness is judged with the packs about this large, since finer detail names nothing."""


def retakes(pixels: Pixels, packs: Boxes, degrees_off_square: float) -> tuple[Retake, ...]:
    side = float(np.median(np.sqrt(areas(packs)))) if len(packs) else max(pixels.shape) / 10
    x0, y0, x1, y1 = around(packs.reshape(-1, 2)).astype(int) if len(packs) else (0, 0, *pixels.shape[1::-1])
    shelves = scaled(pixels[y0:y1, x0:x1], min(1, _JUDGED_SIDE / side))
    faults = {
        Retake("dark", "too dark: turn on the light or the flash"): np.quantile(shelves[::4, ::4].max(2), 0.97)
        < _DARKEST,
        Retake("blurred", "blurred: wipe the lens, tap to focus and hold still"): sharpness(shelves) < _LEAST_SHARPNESS,
        Retake("oblique", "taken at too sharp an angle: stand square to the shelf"): degrees_off_square > _MOST_DEGREES,
        Retake("small", "the packs are too small: step closer, or send the photo at full size"): side < _LEAST_SIDE,
        Retake("no_packs", "no packs found: unless the bay is empty, fill the frame with it"): not len(packs),
    }
    return tuple(retake for retake, found in faults.items() if found)


def sharpness(pixels: Pixels) -> float:
    """How abrupt the strongest edges are, in the worse direction, since a shaken camera smears only one."""
    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY).astype(np.float32)
    ratios = []
    for lines in (grey, np.ascontiguousarray(grey.T)):
        steps = cv2.Sobel(lines, -1, 1, 0)
        ratios.append(1 - (cv2.blur(steps, (7, 1)) ** 2).sum() / max((steps**2).sum(), 1e-6))
    return float(min(ratios))
