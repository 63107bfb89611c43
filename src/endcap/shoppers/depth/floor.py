"""Finds the floor in depth frames, and with it the camera's height and tilt."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from endcap.core.arrays import Array

_USUAL_FOCAL = 0.8
"""In picture widths: depth cameras see 58 to 87 degrees across."""
_POINTS, _TRIES, _MOST_TILT, _ON_PLANE = 3000, 300, math.radians(50), 0.025


@dataclass(frozen=True)
class Floor:
    """The room as one camera sees it. Places are millimetres: x and y from the spot under the camera, and height."""

    size_wh: tuple[int, int]
    focal_px: float
    centre_xy: tuple[float, float]
    down: tuple[float, float, float]
    """A unit vector, in the camera's own axes."""
    camera_mm: float

    @property
    def tilt_degrees(self) -> float:
        return math.degrees(math.acos(min(1, self.down[2])))

    @cached_property
    def to_room(self) -> Array:
        """Takes a pixel's (x, y, 1) to the step that its ray makes for each millimetre of depth."""
        down = np.array(self.down, float)
        across = np.array([1, 0, 0]) - down[0] * down
        across /= np.linalg.norm(across)
        lens = np.array([[self.focal_px, 0, self.centre_xy[0]], [0, self.focal_px, self.centre_xy[1]], [0, 0, 1]])
        return np.asarray(np.array([across, np.cross(down, across), -down]) @ np.linalg.inv(lens))

    @cached_property
    def rays(self) -> Array:
        """3 x height x width."""
        ys, xs = np.indices(self.size_wh[::-1], np.float32, sparse=True)
        return np.stack([a * xs + b * ys + c for a, b, c in self.to_room.tolist()])

    def heights(self, depth: Array) -> Array:
        """NaN where there is no reading."""
        return np.asarray(self.camera_mm + np.where(depth > 0, depth, np.float32("nan")) * self.rays[2])

    def places(self, pixels_xy: Array, height_mm: Array | float) -> Array:
        """Where each pixel's ray comes down to that height."""
        rays = pixels_xy @ self.to_room[:, :2].T + self.to_room[:, 2]
        return np.asarray(rays * ((height_mm - self.camera_mm) / rays[..., 2])[..., None] + (0, 0, self.camera_mm))

    def seen_at(self, places: Array) -> Array:
        """Each place's pixel x and y, and its depth."""
        seen = (places - (0, 0, self.camera_mm)) @ self._to_picture.T
        return np.concatenate([seen[..., :2] / seen[..., 2:].clip(1), seen[..., 2:]], -1)

    def pixels_per_mm(self, height_mm: float) -> float:
        return self.focal_px / max(self.camera_mm - height_mm, 400)

    def resized(self, width: int, height: int) -> "Floor":
        x, y = (np.add(self.centre_xy, 0.5) * (width, height) / self.size_wh - 0.5).tolist()
        return replace(
            self, size_wh=(width, height), focal_px=self.focal_px * width / self.size_wh[0], centre_xy=(x, y)
        )

    @cached_property
    def _to_picture(self) -> Array:
        return np.linalg.inv(self.to_room)


def find_floor(depth: Array, focal_px: float | None) -> Floor | None:
    """The largest plane that faces the camera and has next to nothing beneath it."""
    height, width = depth.shape
    focal_px, centre = focal_px or _USUAL_FOCAL * width, ((width - 1) / 2, (height - 1) / 2)
    ys, xs = np.nonzero(depth > 0)
    if len(xs) < 0.02 * depth.size:
        return None
    chance = np.random.default_rng(0)
    some = chance.integers(len(xs), size=_POINTS)
    rays = np.column_stack([(xs[some] - centre[0]) / focal_px, (ys[some] - centre[1]) / focal_px, np.ones(_POINTS)])
    points = rays * depth[ys[some], xs[some], None]
    # In a crowd little of the floor shows, but it is always among what is farthest.
    farthest_first = np.argsort(-points[:, 2])
    trios = farthest_first[(chance.random((_TRIES, 3)) * chance.uniform(0.1, 1, (_TRIES, 1)) * _POINTS).astype(int)]
    planes = np.linalg.pinv(points[trios]).sum(2)
    planes = planes[planes[:, 2] > math.cos(_MOST_TILT) * np.linalg.norm(planes, axis=1)]
    if not len(planes):
        return None
    beyond = planes @ points.T - 1
    plane = planes[((np.abs(beyond) < _ON_PLANE).sum(1) - 2 * (beyond > 4 * _ON_PLANE).sum(1)).argmax()]
    for slack in (2, 1, 1):
        on = np.abs(points @ plane - 1) < slack * _ON_PLANE
        plane = np.linalg.lstsq(rays[on], 1 / points[on, 2])[0]
    camera_mm = 1 / float(np.linalg.norm(plane))
    return Floor((width, height), focal_px, centre, tuple((plane * camera_mm).tolist()), camera_mm)
