"""Cuts the pack out of a pack shot's margins."""

from pathlib import Path

import cv2
import numpy as np

from endcap.core.arrays import Array, Pixels
from endcap.core.errors import BadFileError
from endcap.io.images import on_white, read_picture

_MOST_PIXELS = 1_500_000


def read_cutout(path: Path) -> Pixels:
    """The pack alone, as RGB on white."""
    pixels = read_picture(path, _MOST_PIXELS, keep_alpha=True).pixels
    if pixels.shape[2] == 4 and (opaque := pixels[..., 3] > 127).mean() < 0.995:
        pixels = on_white(_trimmed(pixels, opaque))
    else:
        pixels = on_white(pixels)
        rim = np.concatenate([pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1]]).min(1)
        paper = np.median(rim)
        if paper > 225 and (np.abs(rim - paper) < 6).mean() > 0.5:
            pixels = _trimmed(pixels, cv2.inRange(pixels, np.full(3, paper - 10), np.full(3, 255.0)) == 0)
    if min(pixels.shape[:2]) < 8:
        raise BadFileError(path, "shows no pack: it is blank or under 8 pixels wide")
    return pixels


def _trimmed(pixels: Pixels, on_pack: Array) -> Pixels:
    """Lines that hold only a speck count as margin."""
    rows, columns = (np.flatnonzero(counts > 0.03 * counts.max()) for counts in (on_pack.sum(1), on_pack.sum(0)))
    return pixels[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1] if len(rows) else pixels[:0]
