"""Turns a stored view into the crop that a network would be given."""

import cv2
import numpy as np

from endcap.core.arrays import Array
from endcap.models.features import CROP_WH, GRID_WH, brightened
from endcap.synthetic.chance import Dice
from endcap.synthetic.optics import photographed
from endcap.training.examples import VIEW_MARGIN, VIEW_SIZE_WH, View, unpacked


def framed(view: View, order: list[int], dice: Dice, looseness: float, harshness: float) -> tuple[Array, Array]:
    """The view as an imperfect box and camera would give it, and the spot of print in each cell."""
    size, crop = np.array(VIEW_SIZE_WH), np.array(CROP_WH)
    jitter = np.array([dice.gauss(0, looseness) for _ in range(6)])
    stretch = np.diag(np.exp(0.07 * jitter[:2])) + 0.05 * np.array([[0, jitter[2]], [jitter[3], 0]])
    linear = stretch * (size / (1 + 2 * VIEW_MARGIN) / crop)
    middle = 0.5 + 0.03 * jitter[4:]
    if dice.chance(0.2 * looseness):  # A tray or a neighbour hides one end.
        axis, kept = dice.randint(0, 1), dice.uniform(0.55, 0.9)
        linear[:, axis] *= kept
        middle[axis] += dice.choice([-1, -1, 1]) * (1 - kept) / 2 / (1 + 2 * VIEW_MARGIN)
    warp = np.column_stack([linear, size * middle - linear @ crop / 2])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    pixels = cv2.warpAffine(unpacked(view.jpeg), warp, CROP_WH, flags=flags, borderMode=cv2.BORDER_REPLICATE)
    if dice.chance(0.35 * harshness):  # A distant pack has few pixels.
        pixels = cv2.resize(pixels, None, fx=(few := dice.spread(0.2, 0.8)), fy=few, interpolation=cv2.INTER_AREA)
    pixels = np.ascontiguousarray(pixels[..., order])
    if dice.chance(0.6 * harshness):  # Ink on a shelf is duller than on a screen, and a little off.
        shift, dull = dice.gauss(0, 3) % 256, dice.uniform(0.65, 1.05)
        levels = np.arange(256)
        table = np.dstack([(levels + round(shift)) % 256, (levels * dull).clip(0, 255), levels]).astype(np.uint8)
        pixels = cv2.cvtColor(cv2.LUT(cv2.cvtColor(pixels, cv2.COLOR_RGB2HSV_FULL), table), cv2.COLOR_HSV2RGB_FULL)
    if dice.chance(0.15 * harshness):  # Dim, warm light.
        warmth = dice.uniform(0, 0.25)
        pixels = cv2.transform(pixels, dice.uniform(0.25, 0.9) * np.diag([1, 1 - warmth / 2, 1 - 1.6 * warmth]))
    pixels = brightened(cv2.resize(photographed(pixels, dice, harshness), CROP_WH))
    centres = np.dstack([*np.meshgrid(*(np.arange(4, side, 8) for side in CROP_WH)), np.ones(GRID_WH[::-1])])
    x, y = (centres.reshape(-1, 3) @ warp.T // 4).clip(0, size // 4 - 1).astype(int).T
    return pixels, view.print_xy[y, x].astype(np.float32)
