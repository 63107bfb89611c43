"""What a depth camera shows when nobody is there, learnt while people come and go."""

from collections.abc import Sequence

import cv2
import numpy as np

from endcap.core.arrays import Array, Boxes, Pixels
from endcap.core.errors import BadFileError
from endcap.shoppers.depth.floor import Floor, find_floor

LOWEST_MM, HIGHEST_MM = 1900, 7000
_FAR, _LEAST_SEEN = 0.88, 0.3
_LEARN_S, _REVEALED_S, _LEFT_THERE_S, _SLACK_MM, _SLACK_SHARE = 0.3, 0.8, 20.0, 50, 0.03


def farthest(depths: Sequence[Array]) -> Array:
    """People only ever bring a pixel nearer. The very farthest readings are noise."""
    ranked = np.sort(np.stack(depths, -1), -1)
    seen = np.count_nonzero(ranked, -1)
    rank = len(depths) - 1 - ((1 - _FAR) * seen).astype(int)
    return np.asarray(np.take_along_axis(ranked, rank[..., None], -1)[..., 0] * (seen >= _LEAST_SEEN * len(depths)))


def floor_under(empty: Array, focal_px: float | None, source: str) -> Floor:
    if (floor := find_floor(empty, focal_px)) is None:
        raise BadFileError(source, "no floor can be found: it has too few readings, or does not look down")
    if not LOWEST_MM <= floor.camera_mm <= HIGHEST_MM:
        raise BadFileError(
            source,
            f"the floor is {floor.camera_mm / 1000:.3g} m from the camera, which should hang {LOWEST_MM / 1000:g} to "
            f"{HIGHEST_MM / 1000:g} m high; if the depth unit is not 1 mm, give depth_unit_mm in the camera file",
        )
    return floor


class Background:
    def __init__(self, empty: Array, floor: Floor) -> None:
        bare = floor.camera_mm / (-floor.rays[2]).clip(0.1)
        self._depth = np.where(empty > 0, np.minimum(empty, bare), bare).astype(np.float32)
        self._floor, self._bare, self._time_s, self._changed_s = floor, bare, 0.0, np.zeros_like(self._depth)
        self._nearest = self._depth - self._slack()

    def foreground(self, depth: Array) -> Array:
        return np.asarray((depth < self._nearest) & (depth > 0))

    def learn(self, depth: Array, time_s: float, shoppers: Boxes) -> None:
        """What a person uncovers is taken at once, and a pallet after a while. A shopper who waits never is."""
        if (elapsed := time_s - self._time_s) < _LEARN_S:
            return
        nearer, farther = self.foreground(depth), depth > 2 * self._depth - self._nearest
        for x0, y0, x1, y1 in shoppers.clip(0).astype(int):
            nearer[y0:y1, x0:x1] = False
        rates = farther / np.float32(_REVEALED_S) + nearer / np.float32(_LEFT_THERE_S)
        self._time_s, self._changed_s = time_s, (self._changed_s + min(elapsed, 0.5) * rates) * (rates > 0)
        np.copyto(self._depth, np.minimum(depth, self._bare), where=self._changed_s > 1)
        self._nearest = self._depth - self._slack()

    def picture(self) -> Pixels:
        """Darker is taller."""
        return np.asarray(255 - cv2.convertScaleAbs(self._floor.heights(self._depth).clip(0), alpha=0.1))

    def _slack(self) -> Array:
        return np.asarray(_SLACK_MM + _SLACK_SHARE * self._depth)
