"""A pack placed in space, with whichever sides the camera sees."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from endcap.core.arrays import Array, Pixels
from endcap.synthetic.canvas import Canvas, upright
from endcap.synthetic.chance import Dice
from endcap.synthetic.packs import ROUND, Pack
from endcap.synthetic.sprites import OFF_PRINT, Sprite, pose

_RING = np.linspace(0, 2 * math.pi, 14, endpoint=False)


@dataclass(frozen=True)
class Placement:
    """Where the middle of the front's bottom edge stands, and how the pack is turned, in radians."""

    x: float
    y: float
    z: float
    yaw: float = 0
    lean: float = 0
    roll: float = 0


@dataclass(frozen=True)
class PaintedPack:
    pack: Pack
    sprite: Sprite
    to_canvas: Array

    def print_xy(self, points: Array) -> Array:
        """The place on the pack's front under each canvas point, or OFF_PRINT."""
        x, y = np.floor(cv2.perspectiveTransform(points[None], np.linalg.inv(self.to_canvas))[0]).astype(int).T
        height, width = self.sprite.pixels.shape[:2]
        inside = (x >= 0) & (x < width) & (y >= 0) & (y < height)
        return np.where(inside[:, None], self.sprite.print_xy[y % height, x % width], OFF_PRINT)

    def whole_area(self) -> float:
        """In canvas pixels, were nothing in front of it."""
        height, width = self.sprite.pixels.shape[:2]
        frame = np.array([[[0, 0], [width, 0], [width, height], [0, height]]], np.float32)
        area = cv2.contourArea(cv2.perspectiveTransform(frame, self.to_canvas))
        return area * float((self.sprite.pixels[..., 3] > 90).mean())


def paint_pack(
    canvas: Canvas, pack: Pack, sprite: Sprite, place: Placement, gain: float = 1, owner: int = 0
) -> PaintedPack | None:
    base = np.array([place.x, place.y, place.z])
    yaw = place.yaw
    if pack.shape in ROUND:  # A round pack shows the same outline from every side.
        base[2] += pack.depth_mm / 2
        yaw = math.atan2(place.x - canvas.eye[0], base[2] - canvas.eye[2])
    turn = cv2.Rodrigues(np.array([-place.lean, yaw, place.roll], float))[0].T
    front = upright(-pack.width_mm / 2, -pack.height_mm, pack.width_mm / 2, 0) @ turn + base
    if pack.shape in ("box", "carton"):
        _paint_sides(canvas, pack, front, front + turn[2] * pack.depth_mm, gain)
    to_canvas = canvas.paint(sprite.pixels, front, gain, owner)
    if to_canvas is None:
        return None
    if pack.shape in ROUND and canvas.eye[1] < front[0, 1]:
        ring = np.stack([np.cos(_RING), 0 * _RING, np.sin(_RING)], axis=1) * pack.width_mm * pack.outline[1] / 2
        red, green, blue = (min(255, int(gain * 1.1 * channel)) for channel in pack.front[1, 0, :3])
        canvas.fill((red, green, blue), ring + front[:2].mean(0))
        canvas.fill((red * 4 // 5, green * 4 // 5, blue * 4 // 5), ring * 0.75 + front[:2].mean(0))
    return PaintedPack(pack, sprite, to_canvas)


def _paint_sides(canvas: Canvas, pack: Pack, front: Array, back: Array, gain: float) -> None:
    sides = [([back[0], front[0], front[3], back[3]], 0.7), ([front[1], back[1], back[2], front[2]], 0.7)]
    if pack.shape == "box":
        sides.append(([back[1], front[1], front[0], back[0]], 0.95))
    else:  # The gable's ends are folded in.
        for corners, _ in sides:
            corners[:2] = [corner + (front[3] - front[0]) * 0.12 for corner in corners[:2]]
    for corners, light in sides:
        quad = canvas.project(np.array(corners))
        if cv2.contourArea(quad, oriented=True) > 6:
            canvas.paint(pack.side, np.array(corners), gain * light)


def pack_shot(pack: Pack, dice: Dice, three_quarter: bool = False) -> tuple[Canvas, PaintedPack]:
    """The pack alone on white, as a studio would show it."""
    px_per_mm = pack.front.shape[0] / pack.height_mm
    size = int(1.3 * max(pack.height_mm, pack.width_mm + pack.depth_mm) * px_per_mm)
    eye = np.array([dice.uniform(-750, 750), -dice.uniform(0, 450), -1200] if three_quarter else [0, 0, -3000])
    canvas = Canvas(np.full((size, size, 3), 255, np.uint8), px_per_mm, eye.astype(float))
    sprite = pose(pack, pack.front.shape[0], dice, wear=0)
    painted = paint_pack(canvas, pack, sprite, Placement(0, pack.height_mm / 2, 0), owner=1)
    assert painted is not None
    return canvas, painted


def in_shade(sprite: Sprite, depth: float) -> Sprite:
    """Darken the top, as the shelf above does."""
    ramp = 1 - depth * np.linspace(1, 0, len(sprite.pixels), dtype=np.float32) ** 2
    pixels: Pixels = sprite.pixels.copy()
    pixels[..., :3] = pixels[..., :3] * ramp[:, None, None]
    return Sprite(pixels, sprite.print_xy)
