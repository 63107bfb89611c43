"""Casts a depth camera's rays at ellipsoids and boxes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from endcap.core.arrays import Array
from endcap.shoppers.depth.floor import Floor
from endcap.synthetic.chance import Colour, Dice

_CORNERS = np.array(list(product((-1, 1), repeat=3)))
_NEAREST_MM = 150


@dataclass(frozen=True)
class Paint:
    """The second colour shows where two waves through the solid add up to more than `level`."""

    first: Colour
    second: Colour = (0, 0, 0)
    waves: tuple[float, ...] = (0,) * 6
    level: float = 3

    @classmethod
    def printed(cls, dice: Dice, first: Colour, second: Colour, fineness: float) -> "Paint":
        """Stripes, checks or patches."""
        waves = [dice.gauss(0, fineness) for _ in range(3)] + [dice.gauss(0, fineness) for _ in range(3)]
        return cls(first, second, tuple(waves if dice.chance(0.6) else waves[:3] * 2), dice.uniform(0, 1.3))


@dataclass(frozen=True)
class Solid:
    centre: Array
    axes: Array
    """Each row is half of one axis."""
    paint: Paint
    boxy: bool = False
    head: int = 0
    """Whose head it is part of, from 1."""
    swallows: float = 0
    """The share of the sensor's light that does not come back."""


@dataclass(frozen=True)
class Sight:
    """What a perfect camera sees."""

    floor: Floor
    depth: Array
    colour: Array
    heads: Array
    swallows: Array

    @classmethod
    def of_floor(cls, floor: Floor, dice: Dice) -> "Sight":
        depth = (floor.camera_mm / (-floor.rays[2]).clip(0.1)).astype(np.float32)
        tile, turn = dice.spread(150, 900), dice.uniform(0, np.pi)
        across = (floor.rays[0] + 1j * floor.rays[1]) * depth * np.exp(1j * turn) / tile
        shades = [dice.grey(20, 235) if dice.chance(0.7) else dice.colour() for _ in range(2)]
        contrast = dice.choice([0.03, 0.1, 0.3, 1]) * ((np.floor(across.real) + np.floor(across.imag)) % 2)[..., None]
        colour = (shades[0] + contrast * np.subtract(shades[1], shades[0])).astype(np.uint8)
        return cls(floor, depth, colour, np.zeros(depth.shape, np.uint8), np.zeros_like(depth))

    def around(self, place: Array, radius_mm: float) -> "Sight":
        """A window of the picture, which is far quicker to draw in."""
        x, y, depth = self.floor.seen_at(place)
        radius = radius_mm * self.floor.focal_px / depth
        x0, y0 = np.clip((x - radius, y - radius), 0, np.subtract(self.floor.size_wh, 16)).astype(int).tolist()
        window = slice(y0, max(y0 + 16, int(y + radius))), slice(x0, max(x0 + 16, int(x + radius)))
        centre = self.floor.centre_xy[0] - x0, self.floor.centre_xy[1] - y0
        floor = replace(self.floor, size_wh=self.depth[window].shape[::-1], centre_xy=centre)
        return Sight(floor, self.depth[window], self.colour[window], self.heads[window], self.swallows[window])

    def shows(self, place: Array) -> bool:
        """Whether it is in the picture, with nothing but a hand's thickness before it."""
        x, y, depth = self.floor.seen_at(place)
        width, height = self.floor.size_wh
        return bool(0 <= x < width and 0 <= y < height and self.depth[int(y), int(x)] > depth - 220)

    def with_solids(self, solids: Sequence[Solid], light: Array | None = None) -> "Sight":
        """Without a direction of `light`, only the depth is drawn."""
        if not solids:
            return self
        centres, axes = np.array([s.centre for s in solids]), np.array([s.axes for s in solids], float)
        inverses = np.linalg.inv(axes).transpose(0, 2, 1)
        eyes = np.einsum("nij,nj->ni", inverses, (0, 0, self.floor.camera_mm) - centres)
        slopes = inverses @ self.floor.to_room
        depth, owners = self._cast(solids, self.floor.seen_at(centres[:, None] + _CORNERS @ axes), eyes, slopes)
        ys, xs = np.nonzero(owners >= 0)
        hit, colour, heads, swallows = owners[ys, xs], self.colour.copy(), self.heads.copy(), self.swallows.copy()
        heads[ys, xs], swallows[ys, xs] = np.array([(s.head, s.swallows) for s in solids])[hit].T
        if light is not None:
            inside = eyes[hit] + depth[ys, xs, None] * np.einsum("pij,jp->pi", slopes[hit], [xs, ys, np.ones(len(xs))])
            boxy = np.array([s.boxy for s in solids])[hit, None]
            normals = np.einsum("pij,pi->pj", inverses[hit], np.where(boxy, np.trunc(inside * 1.001), inside))
            lit = 0.45 + 0.65 * (normals @ light / np.linalg.norm(normals, axis=1).clip(1e-9)).clip(0)
            colour[ys, xs] = (_painted([s.paint for s in solids], hit, inside) * lit[:, None]).clip(0, 255)
        return Sight(self.floor, depth, colour, heads, swallows)

    def _cast(self, solids: Sequence[Solid], corners: Array, eyes: Array, slopes: Array) -> tuple[Array, Array]:
        """Each solid is the unit ball or cube of its own space, where the camera is at its `eye`."""
        depth, owners = self.depth.copy(), np.full(self.depth.shape, -1, np.int16)
        ys, xs = np.ogrid[: depth.shape[0], : depth.shape[1]]
        ys, xs = ys.astype(np.float32), xs.astype(np.float32)
        lows, highs = (
            ends.clip(0, self.floor.size_wh).astype(int).tolist()
            for ends in (corners[..., :2].min(1), corners[..., :2].max(1) + 1)
        )
        slopes, eyes = slopes.astype(np.float32)[..., None, None], eyes.astype(np.float32)[..., None, None]
        with np.errstate(all="ignore"):
            for number, ((x0, y0), (x1, y1)) in enumerate(zip(lows, highs, strict=True)):
                if x0 == x1 or y0 == y1:
                    continue
                slope, eye = slopes[number], eyes[number]
                rays = slope[:, 0] * xs[:, x0:x1] + (slope[:, 1] * ys[y0:y1] + slope[:, 2])
                if solids[number].boxy:
                    middle, half = -eye / rays, np.abs(1 / rays)
                    far = np.where((near := (middle - half).max(0)) < (middle + half).min(0), near, np.nan)
                else:
                    square, toward = (rays * rays).sum(0), -(rays * eye).sum(0)
                    far = (toward - np.sqrt(toward * toward - square * ((eye * eye).sum() - 1))) / square
                nearer = (far < depth[y0:y1, x0:x1]) & (far > _NEAREST_MM)
                np.copyto(depth[y0:y1, x0:x1], far, where=nearer)
                owners[y0:y1, x0:x1][nearer] = number
        return depth, owners


def _painted(paints: list[Paint], hit: Array, inside: Array) -> Array:
    table = np.array([(*paint.first, *paint.second, *paint.waves, paint.level) for paint in paints], np.float32)[hit]
    waves = np.sin(np.einsum("pwi,pi->pw", table[:, 6:12].reshape(-1, 2, 3), inside) + 1).sum(1)
    return np.where((waves > table[:, 12])[:, None], table[:, 3:6], table[:, :3])


def level_axes(heading: float, half_sizes: Sequence[float]) -> Array:
    """Forwards, sideways and up."""
    cos, sin = np.cos(heading), np.sin(heading)
    return np.asarray(np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]]) * np.array(half_sizes)[:, None])
