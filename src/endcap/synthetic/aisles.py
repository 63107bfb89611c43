"""The store around a bay: floor, ceiling and signs."""

import cv2
import numpy as np

from endcap.core.arrays import Pixels
from endcap.synthetic.artwork import Sheet
from endcap.synthetic.canvas import Canvas, level, upright
from endcap.synthetic.chance import Colour, Dice, shaded
from endcap.synthetic.lettering import Typefaces, text_mask, word


def paint_aisle(
    canvas: Canvas, extent_mm: tuple[float, float, float, float], metal: Colour, dice: Dice, faces: Typefaces
) -> None:
    left, top, right, bottom = extent_mm
    middle, reach, floor = (left + right) / 2, right - left, bottom + dice.uniform(30, 160)
    if canvas.eye[1] < floor:
        canvas.paint(_floor(dice), level(middle - reach, middle + reach, floor, 0.6 * canvas.eye[2], 450))
    plinth = dice.choice([shaded(metal, dice.uniform(0.3, 1)), dice.grey(0, 60)])
    canvas.fill(plinth, upright(left, bottom, right, floor, 30))
    if dice.chance(0.6):
        canvas.paint(_ceiling(dice), upright(middle - reach, top - reach, middle + reach, top + 300, 900))
    if dice.chance(0.5):
        sign = Sheet(256, 48, dice.choice([metal, dice.colour()]))
        area = (dice.uniform(0.3, 0.7), 0.5, dice.uniform(0.15, 0.5), dice.uniform(0.2, 0.5))
        sign.write(text_mask(word(dice), faces.pick(dice)), area, sign.legible_ink(area, dice.colour()))
        canvas.paint(sign.pixels(), upright(left, top - dice.uniform(150, 500), right, top, dice.choice([0, 450])))


def _floor(dice: Dice) -> Pixels:
    colour = dice.choice([dice.grey(40, 235), dice.grey(150, 235), (200, 185, 150), (140, 100, 65), (90, 60, 50)])
    grain = dice.uniform(0, 0.1) * dice.field(256, 256, 200) + dice.uniform(0, 0.1) * dice.field(256, 256, 5)
    if dice.chance(0.5):
        step = dice.randint(12, 50)
        grain[::step] = grain[:, :: step * dice.choice([1, 1, 5])] = -dice.uniform(0.1, 0.5)
    return np.asarray(np.clip(colour * (1 + grain[..., None]), 0, 255), np.uint8)


def _ceiling(dice: Dice) -> Pixels:
    colour = dice.grey(50, 240)
    ceiling = np.clip(colour * (1 + 0.1 * dice.field(384, 256, 4)[..., None]), 0, 255).astype(np.uint8)
    for _ in range(dice.choice([0, 6, 40])):
        beam = [(dice.randint(0, 384), dice.randint(0, 256)) for _ in range(2)]
        cv2.line(ceiling, beam[0], beam[1], shaded(colour, dice.uniform(0.5, 1.3)), dice.randint(1, 2), cv2.LINE_AA)
    for x in range(dice.randint(0, 60), 384, dice.randint(50, 160)):
        cv2.line(ceiling, (x, dice.randint(170, 230)), (2 * x - 192, 60), (255, 255, 250), 3, cv2.LINE_AA)
    return ceiling
