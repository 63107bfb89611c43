"""Everything in a shelf picture that is not a pack."""

import cv2
import numpy as np
from PIL import Image

from endcap.core.arrays import Pixels
from endcap.synthetic.artwork import Sheet, barcode
from endcap.synthetic.chance import Colour, Dice, shaded
from endcap.synthetic.lettering import Typefaces, text_mask, word


def surroundings(width: int, height: int, dice: Dice) -> Pixels:
    """A store out of focus: walls, doors, lamps and floor tiles."""
    sheet = Sheet(width, height, dice.grey(20, 220))
    for _ in range(dice.randint(3, 50)):
        area = (dice.random(), dice.random(), dice.spread(0.01, 0.8), dice.spread(0.01, 0.8))
        sheet.patch(area, dice.grey() if dice.chance(0.7) else dice.colour(), dice.choice([0, 0, 0, 1]))
    for _ in range(dice.randint(0, 4)):  # Slats, grilles and rows of lamps.
        x, y, step, ink = dice.random(), dice.random(), dice.spread(0.01, 0.08), dice.grey()
        mark, style = (step / 2, dice.spread(step / 2, 0.4)), dice.randint(0, 1)
        dx, dy, mark = dice.choice([(step, dice.gauss(0, step / 4), mark), (dice.gauss(0, step / 4), step, mark[::-1])])
        for n in range(dice.randint(4, 30)):
            sheet.patch((x + n * dx, y + n * dy, *mark), ink, style)
    if dice.chance(0.6):
        horizon, tile, joint = dice.uniform(0.3, 0.8), dice.uniform(0.08, 0.3), dice.grey(40, 140)
        sheet.patch((0.5, (1 + horizon) / 2, 1, 1 - horizon), dice.choice([dice.grey(120, 230), (170, 130, 100)]))
        for step in np.arange(-1, 2, tile):
            sheet.pen.line([step * width, horizon * height, (2 * step - 0.5) * width, height], joint)
            y = (horizon + (step + 1) ** 2 / 3) * height
            sheet.pen.line([0, y, width, y + 10], joint)
    return _weathered(cv2.blur(sheet.pixels(), (dice.randint(1, 4),) * 2), dice)


def back_panel(colour: Colour, dice: Dice, pegboard: bool) -> Pixels:
    """Plain, pegboard, slotted, or wire that lets the next aisle through."""
    panel = np.full((384, 384, 4), (*colour, 255), np.uint8)
    kind, step = "pegs" if pegboard else dice.choice(["plain", "plain", "pegs", "slots", "wire"]), dice.randint(5, 14)
    if kind == "pegs":
        panel[::step, ::step, :3] = 15
    elif kind == "slots":
        panel[np.arange(384) % (2 * step) < step, :: 2 * step, :3] = 25
    elif kind == "wire":
        panel[..., 3] = dice.randint(60, 160)
        panel[::step, :, 3] = panel[:, :: dice.choice([step, 4 * step]), 3] = 255
    panel[:, :: dice.randint(90, 300), :3] //= 2
    panel[..., :3] = _weathered(panel[..., :3], dice)
    return panel


def board(colour: Colour, dice: Dice) -> Pixels:
    """A shelf's surface, darker towards the back, which is the picture's top."""
    surface = np.linspace(dice.uniform(0.25, 0.8), 1, 32)[:, None, None] * np.full((1, 384, 3), colour)
    if dice.chance(0.3):
        surface[:, :: dice.randint(3, 30)] *= dice.uniform(0.3, 0.8)
    return _weathered(surface, dice)


def rail(colour: Colour, dice: Dice, faces: Typefaces) -> Pixels:
    sheet = Sheet(512, 20, colour)
    for _ in range(dice.randint(1, 4)):
        y = dice.choice([0.05, 0.95, dice.random()])
        sheet.patch((0.5, y, 1, dice.uniform(0.05, 0.25)), shaded(colour, dice.uniform(0.4, 1.4)))
    if dice.chance(0.12):
        slogan, ink = text_mask(word(dice), faces.pick(dice)), dice.colour()
        for x in np.arange(0.05, 1, 0.15):
            sheet.write(slogan, (float(x), 0.5, 0.08, 0.6), ink)
    return _weathered(sheet.pixels(), dice)


def fence(dice: Dice) -> Pixels:
    """The wire or clear plastic lip that keeps packs from falling."""
    lip = np.full((16, 768, 4), (*dice.grey(120, 240), dice.choice([0, 0, 70])), np.uint8)
    lip[:2, :, 3] = lip[-2:, :, 3] = lip[:, np.arange(768) % dice.choice([5, 8, 14, 60]) < dice.randint(1, 2), 3] = 255
    return lip


def price_label(dice: Dice, faces: Typefaces, width: int = 72, height: int = 40) -> Pixels:
    paper = dice.choice([dice.grey(200, 255)] * 4 + [(250, 225, 50), (245, 235, 110), dice.colour()])
    sheet, font = Sheet(width, height, paper), faces.pick(dice)
    ink = sheet.legible_ink((0.5, 0.5, 1, 1), (20, 20, 20))
    if dice.chance(0.3):
        sheet.patch((0.5, 0.1, 1, 0.25), dice.colour())
    sheet.write(text_mask(f"{word(dice)} {word(dice)}", font), (0.45, 0.18, 0.75, 0.15), ink)
    price = text_mask(f"{dice.randint(0, 12)}.{dice.randint(10, 99)}", font, 1)
    sheet.write(price, (dice.uniform(0.55, 0.7), 0.6, dice.uniform(0.35, 0.6), dice.uniform(0.3, 0.55)), ink)
    if dice.chance(0.6):
        barcode(sheet, dice, (0.2, 0.75, 0.3, 0.25))
    return sheet.pixels()


def tray_front(colour: Colour, text: str, dice: Dice, faces: Typefaces) -> Pixels:
    sheet = Sheet(128, 32, colour)
    area = (0.5, 0.55, dice.uniform(0.3, 0.8), 0.55)
    sheet.write(text_mask(text, faces.pick(dice), 1), area, sheet.legible_ink(area, dice.colour()))
    return sheet.pixels()


def display_case(colour: Colour, text: str, dice: Dice, faces: Typefaces) -> Pixels:
    """Printed card with a window cut in it."""
    sheet = Sheet(128, 96, colour)
    sheet.image.paste(Image.fromarray(tray_front(colour, text, dice, faces)).resize((128, 20)), (0, 76))
    window = np.full((96, 128), 255, np.uint8)
    cv2.ellipse(window, (64, 10), (dice.randint(58, 75), dice.randint(55, 70)), 0, 0, 360, 0, -1, cv2.LINE_AA)
    window[:, :4] = window[:, -4:] = 255
    return np.dstack([sheet.pixels(), window])


def flash(dice: Dice, faces: Typefaces) -> Pixels:
    """A star or disc that shouts an offer."""
    sheet, points = Sheet(96, 96, dice.colour()), dice.choice([5, 8, 14])
    area = (0.5, 0.5, 0.6, 0.25)
    sheet.write(text_mask(word(dice), faces.pick(dice), 1), area, sheet.legible_ink(area, dice.colour()))
    rim = (
        np.exp(1j * np.pi * np.arange(2 * points) / points) * np.resize([47, dice.uniform(28, 47)], 2 * points)
        + 48
        + 48j
    )
    shape = cv2.fillPoly(np.zeros((96, 96), np.uint8), [np.column_stack([rim.real, rim.imag]).astype(np.int32)], 255)
    return np.dstack([sheet.pixels(), shape])


def _weathered(picture: Pixels, dice: Dice) -> Pixels:
    height, width = picture.shape[:2]
    light = 1 + dice.uniform(0.02, 0.15) * dice.field(width, height, dice.randint(3, 12))
    return np.asarray(np.clip(picture * light[..., None], 0, 255), np.uint8)
