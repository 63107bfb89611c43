"""Puts a user's own products on drawn shelves and in drawn hands, among strangers."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from endcap.core.arrays import Pixels
from endcap.synthetic.canvas import Canvas
from endcap.synthetic.chance import Dice, shaded
from endcap.synthetic.lettering import Typefaces
from endcap.synthetic.packs import Pack, draw_family, resized
from endcap.synthetic.painter import Scene
from endcap.synthetic.shelves import random_scene
from endcap.synthetic.solids import PaintedPack, Placement, paint_pack
from endcap.synthetic.sprites import pose

_HEIGHT_MM = 220
_CLEARLY_RECOLOURED = 45


def strangers_to(own: Sequence[Pack], dice: Dice, faces: Typefaces) -> list[Pack]:
    """Drawn products, and the catalogue's own in other colours, as a flavour that it does not list would be."""
    strangers = [draw_family(dice, faces, 1)[0] for _ in range(16)]
    for pack in dice.choices(own, k=8):
        front = np.ascontiguousarray(pack.front[..., [*dice.choice([(1, 2, 0), (2, 0, 1)]), 3]])
        if cv2.absdiff(front, pack.front).max(2).mean() > _CLEARLY_RECOLOURED:
            strangers.append(Pack.from_pack_shot(front, pack.height_mm, ""))
    return strangers


def stocked_with(
    own: Sequence[Pack], strangers: Sequence[Pack], size: int, pack_px: float, dice: Dice, faces: Typefaces
) -> Scene:
    """A pack keeps its `side` array, by which it can be known in the scene."""
    families = [
        [_as_found(dice.choice(own if dice.chance(0.8) else strangers), dice) for _ in range(3)] for _ in range(12)
    ]
    return random_scene(families, size, pack_px, dice, faces)


def held_up(pack: Pack, backdrop: Pixels, dice: Dice) -> tuple[Canvas, PaintedPack]:
    """One pack at any angle in the middle of a square picture, mostly with fingers around it."""
    pack, size = _as_found(pack, dice), len(backdrop)
    px_per_mm = 0.62 * size / max(pack.height_mm, pack.width_mm)
    eye = np.array([0, 0, -dice.uniform(1.2, 3) * max(pack.height_mm, pack.width_mm)])
    canvas = Canvas(backdrop.copy(), px_per_mm, eye, roll=dice.gauss(0, 0.22))
    yaw, lean = np.clip([dice.gauss(0, 0.45), dice.gauss(-0.1, 0.35)], -0.9, 0.8)
    sprite = pose(pack, round(pack.height_mm * px_per_mm), dice, dice.random())
    place = Placement(0, pack.height_mm / 2 * np.cos(lean), -pack.height_mm / 2 * np.sin(lean), yaw, lean)
    painted = paint_pack(canvas, pack, sprite, place, dice.uniform(0.65, 1), owner=1)
    assert painted is not None
    if dice.chance(0.7):
        _grip(canvas, dice)
    return canvas, painted


def _as_found(pack: Pack, dice: Dice) -> Pack:
    """A pack shot does not say whether its pack is stiff or soft, so it is drawn both ways."""
    pack = resized(pack, _HEIGHT_MM * dice.uniform(0.85, 1.15) / max(pack.height_mm, pack.width_mm))
    if pack.back is not pack.front:  # A drawn product, whose shape is known.
        return pack
    pack = replace(pack, front=_reprinted(pack.front, dice))
    if pack.width_mm > 0.45 * pack.height_mm and dice.chance(0.15 if pack.shape == "box" else 0.65):
        return replace(pack, shape="bag", height_mm=pack.height_mm * dice.uniform(0.7, 1), gloss=dice.random())
    return replace(pack, gloss=dice.uniform(0, 0.6))


def _reprinted(front: Pixels, dice: Dice) -> Pixels:
    """The pack on the shelf has other inks than its picture, and often a promotion over part of its print."""
    inks = np.eye(4)
    inks[:3, :3] += dice.arrays().normal(0, 0.05, (3, 3)) + dice.gauss(0, 0.15) * (np.eye(3) - 1 / 3)
    front = cv2.transform(front, inks)
    if dice.chance(0.4):
        height, width = (max(1, round(side * dice.uniform(0.15, 0.45))) for side in front.shape[:2])
        height, width = dice.choice([(height, width), (height * 2 // 3 + 1, front.shape[1])])
        y, x = (dice.randint(0, side - part) for side, part in zip(front.shape, (height, width), strict=False))
        blots = dice.field(width, height, dice.randint(2, 9)) > 0.4
        front[y : y + height, x : x + width, :3] = np.where(
            blots.reshape(height, width, 1), dice.colour(), dice.colour()
        )
    return front


def _grip(canvas: Canvas, dice: Dice) -> None:
    left, top, width, height = cv2.boundingRect(canvas.owners.astype(np.uint8))
    side, skin = dice.choice([-1, 1]), shaded((225, 160, 130), dice.uniform(0.3, 1.05))
    palm = np.array([left + width * (0.5 + side * dice.uniform(0.6, 0.8)), top + height * dice.uniform(0.5, 1)])
    limbs = [(palm + np.array([side * 0.3, 1]) * height, 0.3)]
    limbs.append((palm - np.array([side * dice.uniform(0.2, 0.7) * width, dice.uniform(0, 0.4) * height]), 0.1))
    for tip, thickness in limbs:
        for layer, colour in ((canvas.pixels, shaded(skin, dice.uniform(0.85, 1.1))), (canvas.owners, 0)):
            cv2.line(layer, palm.astype(int).tolist(), tip.astype(int).tolist(), colour, 1 + int(thickness * height))
