"""Drawn people: what they wear, and their bodies in a pose."""

import math
from dataclasses import dataclass, field

import numpy as np

from endcap.core.arrays import Array
from endcap.synthetic.chance import Colour, Dice, shaded
from endcap.synthetic.overhead.casting import Paint, Solid, level_axes

_SKINS = (240, 200, 175), (225, 175, 140), (195, 140, 100), (140, 95, 65), (85, 58, 42)
_HAIRS = (22, 18, 18), (22, 18, 18), (50, 35, 25), (95, 62, 38), (190, 155, 95), (150, 70, 35), (175, 175, 175)
_Part = tuple[tuple[float, ...], tuple[float, ...], Paint]
"""Of a head: its middle and its half sizes, in half head widths."""
_UP = np.array([0.0, 0, 1])


@dataclass(frozen=True)
class Figure:
    height_mm: float
    girth: float
    head_mm: float
    """Half its width."""
    skin: Paint
    hair: Paint
    hairdo: str
    hat: str
    hat_paint: Paint
    top: Paint
    sleeves: Paint
    forearms: Paint
    legs: Paint
    bag: Paint | None
    black_hair: float

    @classmethod
    def chosen(cls, dice: Dice) -> "Figure":
        child = dice.chance(0.1)
        skin, hair = (Paint(shaded(dice.choice(tones), dice.uniform(0.85, 1.1))) for tones in (_SKINS, _HAIRS))
        top = cloth(dice)
        sleeves = top if dice.chance(0.85) else cloth(dice)
        return cls(
            dice.uniform(1000, 1450) if child else min(2020, dice.gauss(1700, 100)),
            dice.uniform(0.85, 1.3),
            dice.uniform(68, 76) if child else dice.uniform(73, 86),
            skin,
            hair,
            dice.choices(["bald", "short", "long", "bun", "big"], [1, 6, 3, 1.5, 1])[0],
            dice.choices(["", "cap", "brim", "hood"], [14, 2, 0.7, 1])[0],
            cloth(dice),
            top,
            sleeves,
            skin if dice.chance(0.35) else sleeves,
            Paint(shaded((50, 65, 100), dice.uniform(0.5, 1.8)) if dice.chance(0.5) else _dye(dice)),
            cloth(dice) if dice.chance(0.2) else None,
            dice.uniform(0.1, 1) if max(hair.first) < 30 and dice.chance(0.35) else 0,
        )

    @property
    def scale(self) -> float:
        return self.height_mm / 1700


@dataclass(frozen=True)
class Pose:
    place_xy: Array
    heading: float
    stride: float = 0
    """From -1 to 1, as the legs and free arms swing."""
    bend: float = 0.05
    crouch_mm: float = 0
    nod: float = 0.1
    glance: float = 0
    hands: dict[int, Array] = field(default_factory=dict)
    """Where the hand of side -1 or 1 is, if it does not hang."""


def body(figure: Figure, pose: Pose, number: int) -> list[Solid]:
    scale, wide = figure.scale, figure.scale**0.8 * figure.girth
    forward, side, _ = level_axes(pose.heading, (1, 1, 1))
    chest_axes = _pitched(pose.heading, pose.bend)
    hips, neck, crown = _spine(figure, pose)
    solids = [
        Solid((hips + neck) / 2, chest_axes * [[115 * wide], [175 * wide], [330 * scale]], figure.top),
        Solid(
            neck - 85 * scale * chest_axes[2], chest_axes * [[105 * wide], [215 * wide**0.6], [95 * scale]], figure.top
        ),
        Solid(hips, level_axes(pose.heading, (120 * wide, 175 * wide, 160 * scale)), figure.legs),
        Solid(neck + 25 * chest_axes[2], chest_axes * [[52], [52], [80]], figure.skin),
        *_head(figure, pose, crown, number),
    ]
    if figure.bag:
        back = neck - 260 * scale * chest_axes[2] - 160 * wide * chest_axes[0]
        solids.append(Solid(back, chest_axes * [[100], [150], [230]] * scale, figure.bag))
    for sign in (-1, 1):
        swing, hip = sign * pose.stride * scale, hips + sign * 85 * wide * side
        foot = np.append(pose.place_xy, 40) + 300 * swing * forward + sign * 95 * side
        knee = _joint(hip, foot, 440 * scale, forward)
        shoulder = neck - 65 * scale * chest_axes[2] + sign * 185 * wide**0.6 * side
        hand = pose.hands.get(sign, shoulder + (40 - 190 * swing) * forward + sign * 45 * side - 620 * scale * _UP)
        elbow = _joint(shoulder, hand, 335 * scale, 0.6 * sign * side - 0.5 * forward - _UP)
        pointing = (hand - elbow) / np.linalg.norm(hand - elbow)
        solids += [
            _limb(hip, knee, 85 * wide, figure.legs),
            _limb(knee, foot, 60 * wide, figure.legs),
            Solid(foot + 60 * forward, level_axes(pose.heading, (135 * scale, 48, 45)), Paint((35, 35, 35))),
            _limb(shoulder, elbow, 54 * wide, figure.sleeves),
            _limb(elbow, hand - 75 * pointing, 43 * wide, figure.forearms),
            _limb(hand - 50 * pointing, hand + 30 * pointing, 42 * scale**0.5, figure.skin, flat=0.6),
        ]
    return solids


def crown_of(figure: Figure, pose: Pose) -> Array:
    return _spine(figure, pose)[2]


def _spine(figure: Figure, pose: Pose) -> tuple[Array, Array, Array]:
    """Hips, neck and crown. The hips go back as the chest comes forward."""
    head_mm, chest = 3.1 * figure.head_mm, _pitched(pose.heading, pose.bend)[2]
    hips = np.append(pose.place_xy - 170 * chest[:2], 0.54 * figure.height_mm - pose.crouch_mm - 20 * pose.stride**2)
    neck = hips + (0.46 * figure.height_mm - head_mm) * chest
    return hips, neck, neck + head_mm * _pitched(pose.heading, 0.6 * pose.bend + 0.5 * pose.nod)[2]


def _head(figure: Figure, pose: Pose, crown: Array, number: int) -> list[Solid]:
    axes = _pitched(pose.heading + pose.glance, 0.6 * pose.bend + pose.nod) * figure.head_mm
    parts: list[_Part] = [((0, 0, 0), (1.2, 0.97, 1.35), figure.skin)]
    if figure.hairdo != "bald":
        puff = 1.22 if figure.hairdo == "big" else 1.03
        parts.append(((-0.17, 0, 0.2), (1.2 * puff, 1.02 * puff, 1.2), figure.hair))
    if figure.hairdo == "long":
        parts.append(((-0.45, 0, -0.6), (1.0, 1.17, 1.6), figure.hair))
    if figure.hairdo == "bun":
        parts.append(((-1.25, 0, 0.45), (0.55, 0.5, 0.55), figure.hair))
    hats: dict[str, list[_Part]] = {
        "": [],
        "cap": [
            ((-0.05, 0, 0.45), (1.33, 1.13, 1.05), figure.hat_paint),
            ((1.3, 0, 0.4), (1, 0.95, 0.1), figure.hat_paint),
        ],
        "brim": [((0, 0, 0.6), (1.3, 1.15, 1.1), figure.hat_paint), ((0, 0, 0.5), (2.1, 1.9, 0.12), figure.hat_paint)],
        "hood": [((-0.25, 0, -0.05), (1.55, 1.3, 1.6), figure.top)],
    }
    middle = crown - 1.4 * axes[2]
    return [
        Solid(middle + offset @ axes, axes * np.array(size)[:, None], paint, False, number, figure.black_hair * dark)
        for offset, size, paint in parts + hats[figure.hat]
        for dark in [paint is figure.hair]
    ]


def _pitched(heading: float, pitch: float) -> Array:
    cos, sin = math.cos(pitch), math.sin(pitch)
    return np.asarray(np.array([[cos, 0, -sin], [0, 1, 0], [sin, 0, cos]]) @ level_axes(heading, (1, 1, 1)))


def _joint(root: Array, tip: Array, bone_mm: float, bulge: Array) -> Array:
    """A knee or an elbow."""
    span = tip - root
    bulge = bulge - span * (bulge @ span) / (span @ span)
    slack = math.sqrt(max(0, bone_mm**2 - span @ span / 4))
    return np.asarray(root + span / 2 + bulge * slack / math.sqrt(bulge @ bulge + 1e-9))


def _limb(start: Array, end: Array, radius: float, paint: Paint, flat: float = 1) -> Solid:
    x, y, z = (end - start + 1e-3).tolist()
    level, length = math.hypot(x, y), math.hypot(x, y, z)
    axes = [[x, y, z], [-y, x, 0], [-x * z, -y * z, level**2]]
    sizes = [[0.58 + 0.75 * radius / length], [radius / level], [flat * radius / (level * length)]]
    return Solid((start + end) / 2, np.multiply(axes, sizes), paint)


def _dye(dice: Dice) -> Colour:
    """Most clothes are dark or dull."""
    return dice.grey(12, 110) if dice.chance(0.25) else shaded(dice.colour(), dice.uniform(0.45, 1))


def cloth(dice: Dice) -> Paint:
    return Paint.printed(dice, _dye(dice), _dye(dice), dice.spread(1.5, 9)) if dice.chance(0.35) else Paint(_dye(dice))
