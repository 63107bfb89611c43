"""What the camera shows when nobody is there, and what differs from that in a frame."""

from dataclasses import dataclass

import cv2
import numpy as np

from endcap.core.arrays import Array, Boxes, Pixels
from endcap.core.pixels import shrunk

_SIDE, _CHANGE, _FORGET_S, _LEARN_S = 384, 20, 4.0, 2.0


@dataclass(frozen=True)
class Glance:
    """One frame, small. Boxes are in the whole frame's pixels."""

    small: Array
    foreground: Array
    zoom: float

    def novelty(self, boxes: Boxes) -> Array:
        """The share of each box that is not the empty scene."""
        return np.array([self.foreground[self.window(box)].mean() for box in boxes])

    def stirring(self) -> Boxes:
        """Boxes around whatever differs and is larger than a speck."""
        stats = cv2.connectedComponentsWithStats(self.foreground)[2][1:]
        stats = stats[stats[:, 4] >= 10]
        return np.asarray(np.hstack([stats[:, :2], stats[:, :2] + stats[:, 2:4]]) / self.zoom)

    def window(self, box: Array) -> tuple[slice, slice]:
        x0, y0, x1, y1 = (box * self.zoom).clip(0, np.tile(self.foreground.shape[::-1], 2) - 1).astype(int)
        return slice(y0, y1 + 1), slice(x0, x1 + 1)

    def outside(self, boxes: Boxes) -> Array:
        free = np.ones(self.foreground.shape, np.uint8)
        for box in boxes:
            free[self.window(box + np.tile(box[2:] - box[:2], 2) * [-0.1, -0.08, 0.1, 0.05])] = 0
        return free


class Scene:
    def __init__(self, pixels: Pixels) -> None:
        self._empty, self._time_s = _small(pixels), 0.0
        self._clear_s = np.zeros(self._empty.shape[:2], np.float32)
        self._kept = np.zeros(self._empty.shape[:2], np.uint8)

    def glance(self, pixels: Pixels) -> Glance:
        small = _small(pixels)
        exposure = np.median((small[::8, ::8] + 4) / (self._empty[::8, ::8] + 4), (0, 1)).clip(0.7, 1.4)
        self._empty = cv2.multiply(self._empty, np.append(exposure, 0).astype(float))
        change = np.maximum.reduce(cv2.split(cv2.absdiff(small, self._empty)))
        foreground = cv2.morphologyEx((change > _CHANGE).view(np.uint8), cv2.MORPH_OPEN, np.ones((2, 2)))
        return Glance(small, foreground, small.shape[1] / pixels.shape[1])

    def learn(self, glance: Glance, time_s: float, shoppers: Boxes, maybe_people: Boxes) -> None:
        """A shopper who stands still never becomes part of the scene."""
        elapsed, self._time_s, free = time_s - self._time_s, time_s, glance.outside(shoppers)
        cv2.accumulateWeighted(glance.small, self._empty, min(0.5, elapsed / _FORGET_S), free)
        self._clear_s = (self._clear_s + elapsed) * (free & glance.outside(maybe_people) & (1 - glance.foreground))
        cv2.copyTo(cv2.convertScaleAbs(glance.small[..., 1]), (self._clear_s > _LEARN_S).view(np.uint8), self._kept)

    def picture(self) -> Pixels:
        """Only of places that were seen with nobody in them."""
        return np.asarray(cv2.GaussianBlur(np.where(self._kept, self._kept, 128).astype(np.uint8), (0, 0), 1.2))


def _small(pixels: Pixels) -> Array:
    return cv2.blur(shrunk(pixels, _SIDE), (3, 3)).astype(np.float32)
