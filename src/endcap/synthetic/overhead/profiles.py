"""The same drawn people as an angled camera sees them, each in the box that a detector would give."""

from dataclasses import replace

import cv2
import numpy as np

from endcap.core.arrays import Pixels
from endcap.shoppers.depth.floor import Floor
from endcap.synthetic.chance import Dice, shaded
from endcap.synthetic.overhead.casting import Paint, Sight, Solid, level_axes
from endcap.synthetic.overhead.people import Figure, Pose, body, cloth
from endcap.synthetic.overhead.sensors import Sensor

_WIDTH, _HEIGHT = 48, 128


def profile(figure: Figure, dice: Dice) -> Pixels:
    pitch, sensor = dice.uniform(0.05, 0.5), Sensor.chosen(dice)
    focal_px = dice.uniform(0.88, 1.05) * _HEIGHT * 6000 / (figure.height_mm * np.cos(pitch) + 200 * np.sin(pitch))
    centre = _WIDTH / 2 + dice.gauss(0, 2.5), _HEIGHT / 2 + dice.gauss(0, 2.5)
    down, camera_mm = (0, np.cos(pitch), np.sin(pitch)), figure.height_mm / 2 + 6000 * np.sin(pitch)
    floor = Floor((_WIDTH, _HEIGHT), focal_px, centre, down, camera_mm)
    pose = Pose(np.array([0, -6000 * np.cos(pitch)]), dice.uniform(0, 7), dice.uniform(-0.8, 0.8), dice.uniform(0, 0.1))
    nothing, light = (
        np.zeros((_HEIGHT, _WIDTH), np.float32),
        np.array([dice.gauss(0, 0.4), 0.7, dice.uniform(0.2, 0.7)]),
    )
    sight = Sight(floor, nothing + 1e5, _backdrop(dice), nothing.astype(np.uint8), nothing)
    sight = sight.with_solids(body(figure, pose, 1) + _outerwear(figure, pose), light / np.linalg.norm(light))
    folds = 1 + 0.07 * dice.field(_WIDTH, _HEIGHT, 24)[..., None]
    colour = sight.colour * folds + dice.uniform(0, 35)
    colour = colour + dice.uniform(-0.35, 0.3) * (colour - colour.mean(2, keepdims=True))
    cast = replace(
        sensor, gains=sensor.gains * np.exp([dice.gauss(0, 0.06) for _ in range(3)]), gamma=dice.spread(0.7, 1.4)
    )
    return cast.colour(replace(sight, colour=colour.clip(0, 255).astype(np.uint8)), dice)


def _outerwear(figure: Figure, pose: Pose) -> list[Solid]:
    """What does not show from above. It follows from the figure, and so is the same in every view."""
    own, scale, solids = Dice(figure.height_mm + figure.girth), figure.scale, []

    def worn(offset: tuple[float, float, float], sizes: tuple[float, float, float], paint: Paint) -> None:
        centre = np.append(pose.place_xy, 0) + np.multiply(offset, scale) @ level_axes(pose.heading, (1, 1, 1))
        solids.append(
            Solid(
                centre,
                level_axes(pose.heading, (sizes[0] * figure.girth, sizes[1] * figure.girth, sizes[2])) * scale,
                paint,
            )
        )

    if own.chance(0.6):  # A hem, a long coat or a skirt.
        drop = own.uniform(100, 330)
        worn((0, 0, 1050 - drop), (145, 205, 150 + drop), figure.top if own.chance(0.75) else cloth(own))
    if own.chance(0.4):
        worn((85 * figure.girth, 0, 1200), (60, own.uniform(50, 110), own.uniform(100, 260)), cloth(own))
    if own.chance(0.25):
        worn((0, own.choice([-250, 250]), own.uniform(600, 950)), (130, 50, 110), cloth(own))
    shoes = Paint(own.colour())
    for sign in (-1, 1):
        worn((60 + 300 * sign * pose.stride, sign * 95 / scale, 45), (150, 62, 60), shoes)
    return solids


def _backdrop(dice: Dice) -> Pixels:
    picture = np.full((_HEIGHT, _WIDTH, 3), shaded(dice.colour(), 0.8) if dice.chance(0.4) else dice.grey(50), np.uint8)
    for _ in range(dice.choice([0, 2, 5, 20])):
        corners = [(dice.randint(-20, 70), dice.randint(-20, 150)) for _ in range(dice.choice([3, 4]))]
        cv2.fillPoly(picture, [np.array(corners)], dice.colour() if dice.chance(0.4) else dice.grey())
    grain = dice.uniform(0, 22) * dice.field(_WIDTH, _HEIGHT, dice.choice([6, 20, 50]))[..., None]
    return np.asarray((picture + grain).clip(0, 255), np.uint8)
