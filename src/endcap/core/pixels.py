"""Resizing and cutting pictures."""

import cv2
import numpy as np

from endcap.core.arrays import Array, Pixels


def stretched(pixels: Pixels, width: int, height: int) -> Pixels:
    """Halving is quick and leaves no aliasing for the last step to add."""
    while pixels.shape[1] >= 2 * width or pixels.shape[0] >= 2 * height:
        half = [
            side // 2 if side >= 2 * wanted else side
            for side, wanted in zip(pixels.shape[1::-1], (width, height), strict=True)
        ]
        pixels = cv2.resize(pixels, half, interpolation=cv2.INTER_LINEAR)
    return cv2.resize(pixels, (width, height), interpolation=cv2.INTER_LINEAR)


def scaled(pixels: Pixels, factor: float) -> Pixels:
    return stretched(pixels, max(1, round(pixels.shape[1] * factor)), max(1, round(pixels.shape[0] * factor)))


def shrunk(pixels: Pixels, longest_side: int) -> Pixels:
    return scaled(pixels, min(1, longest_side / max(pixels.shape[:2])))


def cut(pixels: Pixels, frame: Array, width: int, height: int) -> Pixels:
    """What lies inside four corners, listed clockwise from the top left, as a rectangle."""
    spans = np.linalg.norm(frame[[1, 3]] - frame[0], axis=1)
    # Sample finely enough to skip no pixels, then average down.
    wide, high = (
        (np.array([width, height]) * 2 ** np.log2((spans / (width, height) / 1.3).clip(1, 8)).round())
        .astype(int)
        .tolist()
    )
    target = np.array([[0, 0], [wide, 0], [wide, high], [0, high]], np.float32)
    warp = cv2.getPerspectiveTransform(frame.astype(np.float32) - 0.5, target - 0.5)
    return stretched(cv2.warpPerspective(pixels, warp, (wide, high), borderMode=cv2.BORDER_REPLICATE), width, height)
