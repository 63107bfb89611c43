"""Small squares of a frame, of one size in millimetres however near the camera is, for the networks to read."""

import cv2
import numpy as np

from endcap.core.arrays import Array, Pixels
from endcap.shoppers.depth.floor import Floor

CROP_SIDE = 64
_HAND_CROP_MM, _BEYOND_WALL_MM, _HAND_RANGE_MM = 600, 140, 400
_PERSON_CROP_MM, _SHOULDERS_BELOW_MM = 720, 220
_SQUARE = np.array([[0, 0], [1, 0], [1, 1], [0, 1]], np.float32)


def hand_crop(floor: Floor, heights: Array, colour: Pixels | None, place: Array, outward: Array) -> Pixels:
    """Where something crosses a wall, turned so that the shelf is at the top. Its fourth channel is the height."""
    sideways = np.array([outward[1], -outward[0], 0])
    offsets = _SQUARE * _HAND_CROP_MM - (_HAND_CROP_MM / 2, _BEYOND_WALL_MM)
    near, colours = _cut(floor, place + offsets @ [sideways, outward], heights, colour)
    return _with_heights(colours, (near - place[2]) / _HAND_RANGE_MM * 127 + 128)


def person_crop(floor: Floor, heights: Array, colour: Pixels | None, crown: Array) -> Pixels:
    """Head and shoulders. Its fourth channel is the height in centimetres."""
    corners = np.column_stack([(_SQUARE - 0.5) * _PERSON_CROP_MM, np.full(4, -_SHOULDERS_BELOW_MM)])
    near, colours = _cut(floor, crown + corners, heights, colour)
    return _with_heights(colours, near / 10)


def _cut(floor: Floor, corners: Array, heights: Array, colour: Pixels | None) -> tuple[Array, Pixels]:
    seen, side = floor.seen_at(corners)[:, :2].astype(np.float32), (CROP_SIDE, CROP_SIDE)
    warp = cv2.getPerspectiveTransform(seen, _SQUARE * CROP_SIDE - 0.5)
    near = cv2.warpPerspective(heights, warp, side, flags=cv2.INTER_NEAREST, borderValue=float("nan"))
    return near, np.zeros((*side, 3), np.uint8) if colour is None else cv2.warpPerspective(colour, warp, side)


def _with_heights(colours: Pixels, levels: Array) -> Pixels:
    """Level 0 is kept for no reading."""
    return np.dstack([colours, np.nan_to_num(levels.clip(1, 255)).astype(np.uint8)])
