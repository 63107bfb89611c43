"""Pastes joined photos into one picture, so that a bay is audited once and with all its context."""

import math

import cv2
import numpy as np

from endcap.core.arrays import Array, Pixels
from endcap.core.boxes import areas, around, as_boxes, centres, sizes
from endcap.core.pixels import scaled
from endcap.core.planes import bounds, moved, shift, zoom
from endcap.io.images import WORKING_PIXELS, Picture
from endcap.io.readers import Reader
from endcap.shelf.joining import Glimpse

_PIXELS_A_PHOTO, _LONGEST_SIDE, _CELLS_A_PHOTO = 2_000_000, 30_000, 400
_UNSEEN_GREY = 114
"""What the detector learnt to take for nothing."""


def paste_together(glimpses: list[Glimpse], placements: list[Array], read: Reader) -> tuple[Picture, list[Array]]:
    """With each photo's map to the picture."""
    frames = np.vstack([bounds(at, one.frame) for one, at in zip(glimpses, placements, strict=True)])
    extent = around(frames.reshape(-1, 2))
    most_pixels = max(WORKING_PIXELS, _PIXELS_A_PHOTO * len(glimpses))
    scale = min(1, math.sqrt(most_pixels / areas(extent)), _LONGEST_SIDE / sizes(extent).max())
    placements = [zoom(scale) @ shift(*-extent[:2]) @ at for at in placements]
    width, height = np.ceil(scale * sizes(extent)).astype(int).tolist()
    cell = max(1, round(scale * float(np.median(sizes(frames).max(1))) / _CELLS_A_PHOTO))
    owners = _owners(glimpses, [zoom(1 / cell) @ at for at in placements], (-(-width // cell), -(-height // cell)))

    pixels = np.full((len(owners) * cell, owners.shape[1] * cell, 3), _UNSEEN_GREY, np.uint8)
    for number, (one, at) in enumerate(zip(glimpses, placements, strict=True)):
        x, y, wide, high = cv2.boundingRect(own := (owners == number).view(np.uint8))
        if wide:
            mask = own[y : y + high, x : x + wide].repeat(cell, 0).repeat(cell, 1)
            laid = _laid(read(one.photo.file).pixels, one, shift(-x * cell, -y * cell) @ at, mask.shape[::-1])
            cv2.copyTo(laid, mask, pixels[y * cell : (y + high) * cell, x * cell : (x + wide) * cell])
    return Picture(pixels[:height, :width], width, height), placements


def nearness_to_middle(shape: tuple[int, ...]) -> Array:
    """Above 0 everywhere in a picture."""
    down, across = (1 - np.abs(np.linspace(-0.99, 0.99, side, dtype=np.float32)) for side in shape[:2])
    return np.asarray(np.outer(down, across))


def _owners(glimpses: list[Glimpse], placements: list[Array], size_wh: tuple[int, int]) -> Array:
    """For each cell, the photo that has it nearest its middle and is not blocked there; -1 where none shows it."""
    owners, best = np.full(size_wh[::-1], -1, np.int8), np.zeros(size_wh[::-1], np.float32)
    for number, (one, at) in enumerate(zip(glimpses, placements, strict=True)):
        clear, from_grey = np.ones(one.grey.shape, np.float32), one.from_grey()
        for outline in one.photo.obstacles:
            cv2.fillPoly(clear, [moved(np.linalg.inv(from_grey), np.array(outline)).astype(np.int32)], 1e-4)
        warp = shift(-0.5, -0.5) @ at @ from_grey
        near = cv2.warpPerspective(clear * nearness_to_middle(clear.shape), warp, size_wh, flags=cv2.INTER_NEAREST)
        owners[near > best], best = number, np.maximum(near, best)

    # A pack comes whole from one photo, since two standpoints never agree on where it is.
    by_nearness = owners.copy()
    for number, (one, at) in enumerate(zip(glimpses, placements, strict=True)):
        whole = ((one.packs > 0.01 * one.frame[0, 2]) & (one.packs < 0.99 * np.tile(one.frame[0, 2:], 2))).all(1)
        boxes = bounds(at, one.packs[whole]).round().clip(0, np.tile(size_wh, 2) - 1)
        x, y = centres(boxes).astype(int).T
        for x0, y0, x1, y1 in as_boxes(boxes[by_nearness[y, x] == number]).astype(int):
            owners[y0:y1, x0:x1] = number
    return owners


def _laid(pixels: Pixels, one: Glimpse, placement: Array, size_wh: tuple[int, ...]) -> Pixels:
    pixels = scaled(pixels, min(1, 1.3 * math.sqrt(areas(bounds(placement, one.frame))[0] / pixels[..., 0].size)))
    warp = shift(-0.5, -0.5) @ placement @ zoom(*(sizes(one.frame)[0] / pixels.shape[1::-1])) @ shift(0.5, 0.5)
    return cv2.warpPerspective(pixels, warp, size_wh, flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
