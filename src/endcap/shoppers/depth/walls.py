"""The virtual wall: an upright sheet just before a shelf, and whatever pierces it in one frame."""

from dataclasses import dataclass

import cv2
import numpy as np

from endcap.core.arrays import Array
from endcap.core.errors import EndcapError
from endcap.shoppers.camera import Wall
from endcap.shoppers.depth.floor import Floor

_NEAR_MM, _FAR_MM, _LOWEST_MM, _HEADROOM_MM = 40, 125, 220, 100
_LEAST_MM2, _LEAST_ASIDE_MM, _ARM_MM, _HIDDEN_MM = 900, 100, 330, 200
_SPECK = np.ones((2, 2), np.uint8)


@dataclass(frozen=True)
class Piercing:
    place: Array
    body_xy: Array
    """Where the arm says that its owner stands."""


class Sheet:
    def __init__(self, wall: Wall, floor: Floor) -> None:
        self.wall, self._floor = wall, floor
        ends = floor.places(np.array(wall.points), 0)
        span = ends[1] - ends[0]
        self._width_mm = float(np.linalg.norm(span))
        outward = np.array([-span[1], span[0], 0]) / self._width_mm
        if abs(aside := -ends[0] @ outward) < _LEAST_ASIDE_MM:
            raise EndcapError(
                f"wall {wall.name!r} passes under the camera, which must hang over the aisle to see hands"
            )
        self.outward, self._left = outward * np.sign(aside), ends[0 if aside > 0 else 1]
        self._rightward = span / self._width_mm * np.sign(aside)
        self._outs, self._alongs = (
            np.tensordot(way.astype(np.float32), floor.rays, 1) for way in (self.outward, self._rightward)
        )

    def along(self, place: Array) -> float:
        return float((place - self._left) @ self._rightward / self._width_mm)

    def piercings(self, depth: Array, heights: Array, foreground: Array) -> list[Piercing]:
        out = depth * self._outs - np.float32(self._left @ self.outward)
        within = foreground & (out > _NEAR_MM) & (out < _FAR_MM)
        if not within.any():
            return []
        along = depth * self._alongs - np.float32(self._left @ self._rightward)
        within &= (along > 0) & (along < self._width_mm)
        within &= (heights > _LOWEST_MM) & (heights < self.wall.height_mm + _HEADROOM_MM)
        count, labels, stats, _ = cv2.connectedComponentsWithStats(
            cv2.morphologyEx(within.view(np.uint8), cv2.MORPH_OPEN, _SPECK)
        )
        found, before = [], None
        for label in range(1, count):
            points = self._points(depth, labels == label) if stats[label, 4] >= 6 else np.zeros((0, 3))
            if len(points) and len(points) / self._floor.pixels_per_mm(points[0, 2]) ** 2 > _LEAST_MM2:
                before = (
                    self._points(depth, foreground & (out > _FAR_MM) & (out < _ARM_MM + _FAR_MM))
                    if before is None
                    else before
                )
                place = np.median(points, 0)
                found.append(Piercing(place, self._body(place, before)))
        return found

    def hides(self, place: Array, depth: Array) -> bool:
        """Whether a head or a shoulder is between the camera and the place."""
        x, y, far = self._floor.seen_at(place)
        near = depth[max(0, int(y) - 2) : int(y) + 3, max(0, int(x) - 2) : int(x) + 3]
        return bool(((near > 0) & (near < far - _HIDDEN_MM)).sum() > near.size / 2)

    def _points(self, depth: Array, where: Array) -> Array:
        ys, xs = np.nonzero(where)
        return np.asarray((self._floor.rays[:, ys, xs] * depth[ys, xs]).T + np.array([0, 0, self._floor.camera_mm]))

    def _body(self, place: Array, before: Array) -> Array:
        arm = before[np.linalg.norm(before - place, axis=1) < _ARM_MM] - place
        way = (arm.mean(0) if len(arm) else 0) + 100 * self.outward
        return np.asarray(place[:2] + 330 * way[:2] / np.linalg.norm(way[:2]))
