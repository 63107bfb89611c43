"""What real depth cameras make of a scene: their noise, their holes and their colours."""

from dataclasses import dataclass
from typing import Literal, get_args

import cv2
import numpy as np

from endcap.core.arrays import Array, Pixels
from endcap.shoppers.depth.floor import Floor
from endcap.synthetic.chance import Dice
from endcap.synthetic.overhead.casting import Sight

SensorKind = Literal["time of flight", "structured light", "stereo"]


@dataclass(frozen=True)
class Sensor:
    kind: SensorKind
    roughness: float
    """From 0 for a good unit in a kind room, to 1."""
    light: Array
    gains: Array
    gamma: float

    @classmethod
    def chosen(cls, dice: Dice, kind: SensorKind | None = None) -> "Sensor":
        light = np.array([dice.gauss(0, 0.4), dice.gauss(0, 0.4), 1])
        gains = dice.spread(0.7, 1.25) * np.exp([dice.gauss(0, 0.05) for _ in range(3)])
        kind = kind or dice.choice(get_args(SensorKind))
        return cls(kind, dice.random(), light / np.linalg.norm(light), gains, dice.spread(0.85, 1.25))

    def depth(self, sight: Sight, dice: Dice) -> Array:
        """Millimetres, and 0 for no reading."""
        chance, (height, width), rough = dice.arrays(), sight.depth.shape, self.roughness

        def noise(grain: float) -> Array:
            coarse = chance.standard_normal((int(height / grain) + 2, int(width / grain) + 2), np.float32)
            return cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC)

        clothed = sight.floor.heights(sight.depth) > 300
        depth, speckle, blotches = sight.depth + 5 * noise(7) * clothed, noise(1.5), noise(4)
        holes = (speckle + blotches) / 1.25 < 6 * sight.swallows - 3 - 9 * (sight.swallows == 0)
        if self.kind == "time of flight":
            edges = cv2.morphologyEx(depth, cv2.MORPH_GRADIENT, np.ones((2, 2))) > 120
            depth = np.where(edges & (speckle > 0.5), cv2.blur(depth, (3, 3)), depth) + (2 + 10 * rough) * speckle
            slant = (sight.floor.rays[:2] ** 2).sum(0)
            holes |= (edges & (speckle < 2 * rough - 1.2)) | (speckle + 9 * rough * slant > 5.5)
        else:
            stereo, (ys, xs) = self.kind == "stereo", np.indices(depth.shape, np.float32)
            ragged = 0.2 + (1.3 if stereo else 0.5) * rough
            depth = cv2.remap(depth, xs + ragged * blotches, ys + ragged * noise(4), 0, borderMode=cv2.BORDER_REPLICATE)
            # What only one of the two lenses sees has no depth.
            shifted = xs - sight.floor.focal_px * (20 + 50 * rough) / depth
            holes |= shifted > np.minimum.accumulate(shifted[:, ::-1], axis=1)[:, ::-1] + 0.3
            wobble = (0.2 + 1.6 * rough) * (blotches + 0.6 * noise(14)) if stereo else 0.2 * speckle
            depth = 3e5 / np.round(3e5 / depth + wobble).clip(1)
            if stereo:
                patches = noise(22) + 0.45 * blotches
                edges = cv2.morphologyEx(depth, cv2.MORPH_GRADIENT, np.ones((5, 5))) > 150
                holes |= (patches > 3.2 - 1.4 * rough) | (edges & (noise(3) > 2.2 - 1.8 * rough))
                depth[patches > 3.7 - 1.4 * rough] = dice.uniform(0.12, 0.6) * sight.floor.camera_mm
                holes &= (patches <= 3.7 - 1.4 * rough) | (speckle > 0.7)
        return np.where(holes, 0, depth).clip(0, 65535).astype(np.uint16)

    def colour(self, sight: Sight, dice: Dice) -> Pixels:
        levels = (255 * (np.arange(256)[:, None, None] / 255 * self.gains) ** self.gamma).clip(0, 255)
        soft = cv2.GaussianBlur(cv2.LUT(sight.colour, levels.astype(np.uint8)), (3, 3), 0.4 + 0.5 * self.roughness)
        grain = dice.arrays().integers(-4, 5, soft.shape, np.int16)
        return np.asarray((soft + grain).clip(0, 255), np.uint8)


def mounted(dice: Dice, lowest_mm: float = 2350, highest_mm: float = 4200, most_tilt: float = 0.3) -> Floor:
    """A 320 x 240 camera on some ceiling."""
    tilt, turn = most_tilt * dice.random() ** 2, dice.uniform(0, 2 * np.pi)
    down = np.sin(tilt) * np.cos(turn), np.sin(tilt) * np.sin(turn), np.cos(tilt)
    return Floor((320, 240), dice.uniform(175, 290), (159.5, 119.5), down, dice.spread(lowest_mm, highest_mm))
