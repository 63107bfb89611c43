"""Seeded random choices that all drawing shares."""

import colorsys
import math
import random

import cv2
import numpy as np

from endcap.core.arrays import Array

Colour = tuple[int, int, int]


class Dice(random.Random):
    """The standard generator, which is far quicker than NumPy's for single values."""

    def chance(self, probability: float) -> bool:
        return self.random() < probability

    def spread(self, low: float, high: float) -> float:
        """A value whose logarithm is uniform, as suits sizes."""
        return math.exp(self.uniform(math.log(low), math.log(high)))

    def new_seed(self) -> int:
        return self.getrandbits(48)

    def arrays(self) -> np.random.Generator:
        return np.random.default_rng(self.new_seed())

    def grey(self, low: int = 0, high: int = 255) -> Colour:
        level = self.randint(low, high)
        red, green, blue = (min(255, max(0, level + self.randint(-6, 6))) for _ in range(3))
        return red, green, blue

    def colour(self) -> Colour:
        """An ink as packs use them: much white and black, the rest mostly strong."""
        if self.chance(0.3):
            return self.grey(225, 255) if self.chance(0.65) else self.grey(5, 45)
        hue = self.choice([0.0, 0.08, 0.14, 0.33, 0.6]) + self.gauss(0, 0.025) if self.chance(0.6) else self.random()
        rgb = colorsys.hsv_to_rgb(hue % 1, 1 - 0.85 * self.random() ** 2, 1 - 0.7 * self.random() ** 2)
        red, green, blue = (int(255 * channel) for channel in rgb)
        return red, green, blue

    def field(self, width: int, height: int, cells: int, channels: int = 1) -> Array:
        """Smooth noise of about unit spread, with `cells` bumps along each side."""
        coarse = self.arrays().standard_normal((cells, cells, channels), dtype=np.float32)
        return cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC)


def shaded(colour: Colour, gain: float) -> Colour:
    red, green, blue = (min(255, int(channel * gain)) for channel in colour)
    return red, green, blue
