"""Chooses a view and a run of bays, and has them stocked and painted."""

import math
from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np

from endcap.synthetic import fixtures
from endcap.synthetic.canvas import Canvas
from endcap.synthetic.chance import Dice
from endcap.synthetic.lettering import Typefaces
from endcap.synthetic.painter import BayPainter, Scene
from endcap.synthetic.stocking import Family, Shelf, Upkeep, in_sizes, stock_shelf


def random_scene(families: Sequence[Family], size: int, pack_px: float, dice: Dice, faces: Typefaces) -> Scene:
    """Any bay from any angle, in a square picture where packs are about `pack_px` tall."""
    height_mm = dice.choice(families)[0].height_mm
    px_per_mm = pack_px / height_mm
    span = size / px_per_mm
    distance = max(450, span * dice.uniform(0.9, 2.5))
    yaw, pitch = np.clip([dice.gauss(0, 0.3), dice.gauss(0.12, 0.22)], -0.75, 0.7)
    eye = distance * np.array([math.sin(yaw), -math.sin(pitch), -math.cos(yaw) * math.cos(pitch)])
    canvas = Canvas(fixtures.surroundings(size, size, dice), px_per_mm, eye, dice.random(), dice.gauss(0, 0.03))
    left, top, right, bottom = (span * (dice.uniform(0.05, 0.5) if dice.chance(0.2) else 0.75) for _ in range(4))
    lead = dice.choice(families)[0].shape
    alike = [family for family in families if family[0].shape == lead]

    def assortment() -> list[Family]:
        choice = dice.choices(alike if dice.chance(0.75) else families, k=dice.randint(1, 5))
        return in_sizes(choice, height_mm * dice.uniform(0.8, 1.25), dice)

    extent = (-left - 100, -top - dice.uniform(0, height_mm), right + 100, bottom)
    bay_mm = dice.uniform(900, 1330)
    seams = np.arange(extent[0] + dice.uniform(300, bay_mm + 300), extent[2] - 300, bay_mm).tolist()
    return draw_bay(canvas, extent, assortment, Upkeep.random(dice), dice, faces, seams)


def draw_bay(
    canvas: Canvas,
    extent_mm: tuple[float, float, float, float],
    assortment: Callable[[], Sequence[Family]],
    upkeep: Upkeep,
    dice: Dice,
    faces: Typefaces,
    seams_mm: Sequence[float] = (),
) -> Scene:
    """Fill the extent with shelves, asking `assortment` what may stand on each. A new bay starts at each seam."""
    left, top, right, bottom = extent_mm
    painter = BayPainter(canvas, upkeep, dice, faces)
    bays: list[list[Shelf]] = []
    kinds: list[tuple[Sequence[Family], int]] = []
    for start, end in pairwise([left, *seams_mm, right]):
        kinds = kinds if dice.chance(0.4) else []  # Or else this bay's shelves are level with the last one's.
        bays.append([])
        y = top
        while y < bottom or not bays[-1]:
            if len(kinds) == len(bays[-1]):
                kinds.append((assortment(), dice.new_seed()))
            families, height_seed = kinds[len(bays[-1])]
            bays[-1].append(stock_shelf(families, (start, end), y, Dice(height_seed), upkeep, dice))
            y = bays[-1][-1].floor + painter.rail_mm
    return painter.paint(bays)
