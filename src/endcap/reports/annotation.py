"""Draws the facings and gaps on a copy of the photo."""

import colorsys
import zlib

import cv2
import numpy as np

from endcap.core.arrays import Pixels
from endcap.core.audit import PhotoAudit
from endcap.core.facing import Facing

_UNKNOWN, _AMBIGUOUS, _GAP = (205, 205, 205), (255, 176, 32), (255, 45, 75)


def facing_colour(facing: Facing) -> tuple[int, int, int]:
    """Steady for a SKU, and never the grey of the unknown or the amber of the ambiguous."""
    if facing.sku is None:
        return _AMBIGUOUS if facing.status == "ambiguous" else _UNKNOWN
    hue = 0.22 + 0.7 * zlib.crc32(ascii(facing.sku).encode()) / 2**32
    red, green, blue = (int(255 * channel) for channel in colorsys.hls_to_rgb(hue, 0.68, 1))
    return red, green, blue


def annotated(pixels: Pixels, photo: PhotoAudit) -> Pixels:
    canvas, scale, font = pixels.copy(), pixels.shape[1] / photo.width, cv2.FontFace("sans")
    line = max(1, round(max(pixels.shape) / 700))
    for facing in photo.facings:
        x0, y0, x1, y1 = (round(edge * scale) for edge in facing.box)
        colour = facing_colour(facing)
        if facing.frame:
            cv2.polylines(canvas, [np.round(np.array(facing.frame) * scale).astype(np.int32)], True, colour, line)
        else:
            cv2.rectangle(canvas, (x0 + line, y0 + line), (x1 - line, y1 - line), colour, line)
        if facing.status != "unknown":
            size = int(np.clip(max(x1 - x0, y1 - y0) / 11, 9, 40))
            tag = np.full((size + size // 3, max(x1 - x0, y1 - y0, 1), 3), colour, np.uint8)
            text = (facing.sku or " / ".join(facing.candidates)).encode(errors="replace").decode()
            (end, _), _ = cv2.putText(tag, text, (2, size), (0, 0, 0), font, size)
            tag = tag[:, : end + 3]
            # A name too long for the box's width runs up its side.
            tag = np.rot90(tag) if tag.shape[1] > x1 - x0 and y1 - y0 > x1 - x0 else tag
            place = canvas[max(y0, y1 - len(tag)) : y1, x0 : min(x1, x0 + tag.shape[1])]
            place[:] = tag[len(tag) - len(place) :, : place.shape[1]]
    for gap in photo.gaps:
        x0, y0, x1, y1 = (round(edge * scale) for edge in gap.box)
        cv2.polylines(
            canvas,
            [np.array([[x0, y0], [x1, y0], [x1, y1], [x0, y1], [x0, y0], [x1, y1], [x1, y0], [x0, y1]])],
            False,
            _GAP,
            line + 1,
        )
    return canvas
