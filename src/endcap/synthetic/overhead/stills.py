"""Single drawn frames with their truth: crowds, hands at a shelf, and one person under several cameras."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from endcap.core.arrays import Array, Pixels
from endcap.models.overhead import HAND_CLASSES, HandClass
from endcap.shoppers.depth.crops import hand_crop, person_crop
from endcap.shoppers.depth.floor import Floor
from endcap.synthetic.chance import Dice
from endcap.synthetic.overhead.casting import Sight, Solid, level_axes
from endcap.synthetic.overhead.people import Figure, Pose, body, crown_of
from endcap.synthetic.overhead.reaching import Reacher
from endcap.synthetic.overhead.sensors import Sensor, mounted
from endcap.synthetic.overhead.things import Pack, Shelving, carton, furniture, trolley

_APART_MM = 400


@dataclass(frozen=True)
class Crowd:
    floor: Floor
    sensor: Sensor
    depth: Array
    heads: Array
    """Each pixel's head, from 1."""


def crowd(dice: Dice, per_square_metre: float) -> Crowd:
    floor, sensor = mounted(dice), Sensor.chosen(dice)
    corners = floor.places(np.array([[-40, -40], [360, 280]]), 1100)[:, :2]
    solids: list[Solid] = []
    for _ in range(dice.choice([0, 0, 1, 2, 3, 5]) // (1 + (per_square_metre > 1.5))):
        solids += furniture(dice, 1.3 * dice.arrays().uniform(corners[0], corners[1], 2), floor.camera_mm)
    if dice.chance(0.25):
        solids += Shelving.chosen(dice, dice.uniform(0, 7), dice.uniform(500, 1300), dice.uniform(1000, 3000)).solids()
    room, taken = Sight.of_floor(floor, dice).with_solids(solids), [np.full(2, 1e9)]
    wanted, solids = min(60, round(per_square_metre * np.prod(corners[1] - corners[0]) / 1e6)), []
    for spot in dice.arrays().uniform(corners[0], corners[1], (6 * wanted, 2)):
        x, y, depth = floor.seen_at(np.append(spot, 500))
        free = room.depth[int(np.clip(y, 0, 239)), int(np.clip(x, 0, 319))] > depth
        if free and len(taken) <= wanted and np.linalg.norm(taken - spot, axis=1).min() > _APART_MM:
            solids += _someone(dice, Figure.chosen(dice), spot, len(taken))[0]
            taken.append(spot)
    sight = room.with_solids(solids)
    return Crowd(floor, sensor, sensor.depth(sight, dice), sight.heads)


def hands(dice: Dice, count: int) -> Iterator[tuple[Pixels, HandClass]]:
    """Crops at one shelf's wall, as an arm goes in or comes out. Those where the wall is hidden are left out."""
    floor, sensor = mounted(dice, 2500, 3500, 0.15), Sensor.chosen(dice)
    shelving = Shelving.chosen(dice, dice.uniform(0, 7), dice.uniform(280, 850), 1600)
    room = Sight.of_floor(floor, dice).with_solids(shelving.solids(), sensor.light)
    outward = -level_axes(shelving.heading, (1, 1, 1))[0]
    for kind in dice.choices(HAND_CLASSES, [3, 3, 1.2, 1.5], k=count):
        figure, along, height = Figure.chosen(dice), dice.uniform(100, 1500), dice.choice(shelving.boards_mm)
        reacher = Reacher.chosen(dice, figure, shelving, along, min(height + dice.uniform(50, 170), figure.height_mm))
        place, out_mm = reacher.hand(80) + dice.arrays().normal(0, 18, 3), dice.uniform(-10, 270)
        if kind == "neutral":
            solids = _near_miss(dice, reacher, place)
        else:
            pack = Pack.chosen(dice) if kind == "product" or (kind == "refill" and dice.chance(0.5)) else None
            solids = reacher.solids(out_mm, pack, kind == "refill", 1)
        if dice.chance(0.25):
            beside = shelving.place(along + dice.choice([-1, 1]) * dice.uniform(550, 800), dice.uniform(450, 700), 0)
            solids += _someone(dice, Figure.chosen(dice), beside[:2], 2, burdens=False)[0]
        sight = room.around(place + 150 * outward, 460).with_solids(solids, sensor.light)
        if sight.shows(place):
            heights = sight.floor.heights(sensor.depth(sight, dice))
            yield hand_crop(sight.floor, heights, sensor.colour(sight, dice), place, outward), kind


class Doorway:
    """A camera for people to pass under."""

    def __init__(self, dice: Dice) -> None:
        self._sensor = Sensor.chosen(dice)
        self._room = Sight.of_floor(mounted(dice, 2450, 3600, 0.2), dice)

    def crop(self, figure: Figure, dice: Dice) -> Pixels:
        spot = self._room.floor.places(np.array([dice.uniform(50, 270), dice.uniform(50, 190)]), figure.height_mm)[:2]
        solids, crown = _someone(dice, figure, spot, 1, burdens=False)
        if dice.chance(0.2):
            beside = spot + level_axes(dice.uniform(0, 7), (dice.uniform(480, 700), 0, 0))[0, :2]
            solids += _someone(dice, Figure.chosen(dice), beside, 2, burdens=False)[0]
        sight = self._room.around(crown - (0, 0, 220), 400).with_solids(solids, self._sensor.light)
        heights = sight.floor.heights(self._sensor.depth(sight, dice)) + np.float32(dice.gauss(0, 8))
        return person_crop(
            sight.floor, heights, self._sensor.colour(sight, dice), crown + dice.arrays().normal(0, 20, 3)
        )


def _someone(dice: Dice, figure: Figure, spot: Array, number: int, burdens: bool = True) -> tuple[list[Solid], Array]:
    """In any pose; and where their crown is."""
    heading, low = dice.uniform(0, 2 * np.pi), burdens and dice.chance(0.12)
    pose = Pose(
        spot, heading, dice.uniform(-1, 1), dice.uniform(0, 0.18), 0, dice.uniform(-0.1, 0.5), dice.gauss(0, 0.4)
    )
    if low:
        pose = replace(pose, stride=0, bend=dice.uniform(0.2, 1), crouch_mm=dice.uniform(0, 450) * figure.scale)
    axes, crown, solids = level_axes(heading, (1, 1, 1)) * figure.scale, crown_of(figure, pose), []
    for sign in (-1, 1):
        if dice.chance(0.25):
            rise = dice.uniform(-700, 120 if burdens else -350)
            pose.hands[sign] = crown + np.array([dice.uniform(150, 500), sign * dice.uniform(50, 380), rise]) @ axes
            solids += [Pack.chosen(dice).held(pose.hands[sign], heading, dice.random())] * dice.chance(0.4)
    if burdens and dice.chance(0.08):
        solids += trolley(dice, spot + 800 * axes[0, :2], heading)
    elif burdens and dice.chance(0.06):
        solids += carton(dice, crown + np.array([330, 0, -dice.uniform(350, 650)]) @ axes, heading)
    return solids + body(figure, pose, number), crown


def _near_miss(dice: Dice, reacher: Reacher, place: Array) -> list[Solid]:
    """A trolley, a shoulder or a back at the wall; or a hand that is not there yet."""
    shelving, kind = reacher.shelving, dice.random()
    heading = shelving.heading + dice.choice([-1, 1]) * np.pi / 2 + dice.gauss(0, 0.25)
    if kind < 0.25:
        place[2] = dice.uniform(650, 980)
        return trolley(dice, shelving.place(reacher.along_mm + dice.uniform(-300, 300), 290, 0)[:2], heading)
    if kind < 0.7:
        place[2] = reacher.figure.height_mm * dice.uniform(0.5, 0.82)
        spot = shelving.place(reacher.along_mm + dice.gauss(0, 50), dice.uniform(250, 330), 0)[:2]
        return body(reacher.figure, Pose(spot, heading, dice.uniform(-1, 1)), 1)
    return reacher.solids(dice.uniform(450, 600), None, False, 1) if kind < 0.9 else []
