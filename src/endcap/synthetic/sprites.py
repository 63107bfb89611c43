"""One pack as it happens to stand: turned, crumpled and lit."""

from dataclasses import dataclass

import cv2
import numpy as np

from endcap.core.arrays import Array, Pixels
from endcap.synthetic.chance import Dice
from endcap.synthetic.packs import ROUND, Pack

OFF_PRINT = -9.0


@dataclass(frozen=True)
class Sprite:
    pixels: Pixels
    """RGBA."""
    print_xy: Array
    """For each pixel, the place on the pack's front that it shows, from 0 to 1, or OFF_PRINT."""


def pose(pack: Pack, height: int, dice: Dice, wear: float = 1.0) -> Sprite:
    """`wear` runs from 0, as in a studio, to 1, as left by shoppers."""
    width = max(4, round(height * pack.width_mm / pack.height_mm))
    across, down = np.meshgrid(*(np.linspace(-1, 1, n, dtype=np.float32) for n in (width, height)))
    light, shine = np.ones_like(across), np.zeros_like(across)
    if pack.shape == "bag":
        crumple = dice.uniform(0.3, 1) * (0.25 + 0.75 * wear)
        folds = np.abs(dice.field(width, height, dice.randint(4, 8))) + 0.4 * np.abs(dice.field(width, height, 12))
        sag = dice.field(width, height, 4, channels=2)
        across = across * (1 + 0.06 * crumple) + crumple * (0.07 * sag[..., 0] + 0.04 * (folds - 1))
        down = down * (1 + 0.05 * crumple) + crumple * 0.06 * sag[..., 1]
        down += crumple * dice.uniform(0, 0.22) * (1 - down**2) * wear  # The contents settle.
        across *= 1 - crumple * dice.uniform(0, 0.25) * (1 - across**2).clip(0)
        slope = np.gradient(folds, axis=1) * width / 12 + np.gradient(folds, axis=0) * height / 24
        light += crumple * 0.22 * slope - 0.3 * across**4 - (0.05 + 0.25 * wear) * np.maximum(down, 0) ** 3
        shine += np.clip(slope + 0.6 * sag[..., 0] - down * 0.4 - 1.3, 0, 1) * crumple * 1.6
    outline = np.interp(down, np.linspace(-1, 1, len(pack.outline)), pack.outline).astype(np.float32)
    across = across / outline
    if pack.shape in ROUND:
        down = down + dice.gauss(0, 0.12 * wear) * min(1, width / height) * (across.clip(-1, 1) ** 2 - 0.5)
    inside = np.clip((1 - np.abs(across)) * outline * width / 2 + 1, 0, 1) * (np.abs(down) < 1 + 2 / height)
    if pack.shape in ROUND:
        angle = np.arcsin(across.clip(-1, 1))
        light *= 1 - dice.uniform(0.2, 0.35 + 0.3 * wear) * (1 - np.cos(angle + dice.gauss(0, 0.25)))
        for _ in range(2):
            streak = np.exp(-(((angle - dice.uniform(-1, 1)) / dice.uniform(0.05, 0.2)) ** 2))
            shine += streak * np.clip(0.35 + 0.3 * dice.field(width, height, 5), 0, 1)
        turn = wear * (dice.gauss(0, 0.4) if dice.chance(0.7) else dice.uniform(-2.4, 2.4))
        across = (angle + turn) / 1.25
    elif pack.shape == "multipack":
        shine += np.clip(1 - 9 * np.abs(dice.field(width, height, 6)), 0, 1) * np.clip(
            dice.field(width, height, 4), 0, 1
        )
    elif pack.shape != "bag":
        light *= 1 - wear * dice.uniform(0, 0.45) * np.maximum(across**24, down**40)
        shine += wear * np.clip(dice.field(width, height, 3) - 0.5, 0, 1)

    # The back of a round pack lies to either side of its front.
    front = cv2.resize(pack.front, (width, height), interpolation=cv2.INTER_AREA)
    wrap = front
    if pack.shape in ROUND:
        wrap = np.hstack([front, cv2.resize(pack.back, (width, height), interpolation=cv2.INTER_AREA)])
    print_xy = np.dstack([across + 1, down + 1]).astype(np.float32) / 2
    source = print_xy * np.array([width - 1, height - 1], np.float32)
    source[..., 1] = source[..., 1].clip(0, height - 1)
    border = cv2.BORDER_WRAP if pack.shape in ROUND else cv2.BORDER_REPLICATE
    pixels = cv2.remap(wrap, source[..., 0], source[..., 1], cv2.INTER_LINEAR, borderMode=border).astype(np.float32)
    pixels[..., :3] *= light[..., None]
    pixels[..., :3] += (255 - pixels[..., :3]) * np.clip(shine * pack.gloss, 0, 0.9)[..., None]
    pixels[..., 3] *= inside
    print_xy[(inside < 0.5) | (np.abs(across) > 1)] = OFF_PRINT
    return Sprite(pixels.clip(0, 255).astype(np.uint8), print_xy)
