"""The print on a pack, and sister designs that differ in one word, colour or picture."""

import math
from dataclasses import dataclass, replace

import cv2
import numpy as np
from PIL import Image, ImageDraw

from endcap.core.arrays import Pixels
from endcap.synthetic.chance import Colour, Dice, shaded
from endcap.synthetic.lettering import Typefaces, text_mask, word

Area = tuple[float, float, float, float]
"""Centre x, centre y, width and height, as fractions of the sheet."""


@dataclass(frozen=True)
class Design:
    layout_seed: int
    picture_seed: int
    brand: str
    flavour: str
    ground: Colour
    accent: Colour
    edition: int = 0
    """Another edition is the same product after a refresh: things move, and badges and pictures change."""

    @classmethod
    def random(cls, dice: Dice) -> "Design":
        return cls(dice.new_seed(), dice.new_seed(), word(dice), word(dice), dice.colour(), dice.colour())

    def sister(self, dice: Dice) -> "Design":
        """Another flavour of the same brand, in the same layout."""
        return replace(
            self,
            flavour=word(dice),
            accent=dice.colour() if dice.chance(0.75) else self.accent,
            ground=dice.colour() if dice.chance(0.3) else self.ground,
            picture_seed=dice.new_seed() if dice.chance(0.55) else self.picture_seed,
        )


class Sheet:
    """A picture to print on, addressed in fractions of its size."""

    def __init__(self, width: int, height: int, colour: Colour) -> None:
        self.image = Image.new("RGB", (max(width, 4), max(height, 4)), colour)
        self.pen = ImageDraw.Draw(self.image)

    def box(self, area: Area) -> tuple[int, int, int, int]:
        x, y, w, h = area
        left, top = int((x - w / 2) * self.image.width), int((y - h / 2) * self.image.height)
        return left, top, left + max(1, int(w * self.image.width)), top + max(1, int(h * self.image.height))

    def polygon(self, points: list[tuple[float, float]], colour: Colour) -> None:
        self.pen.polygon([(x * self.image.width, y * self.image.height) for x, y in points], colour)

    def patch(self, area: Area, colour: Colour, style: int = 0, outline: Colour | None = None) -> None:
        """Style 0 is a rectangle, 1 an ellipse and 2 a rounded rectangle."""
        box, line = self.box(area), max(1, self.image.height // 90)
        if style == 1:
            self.pen.ellipse(box, colour, outline, line)
        else:
            self.pen.rounded_rectangle(box, style * min(box[2] - box[0], box[3] - box[1]) // 7, colour, outline, line)

    def write(self, mask: Image.Image, area: Area, ink: Colour, tilt: float = 0, edge: Colour | None = None) -> None:
        left, top, right, bottom = self.box(area)
        mask = mask.resize((right - left, bottom - top), Image.Resampling.BILINEAR)
        if tilt:
            mask = mask.rotate(tilt, Image.Resampling.BILINEAR, expand=True)
        x, y = (left + right - mask.width) // 2, (top + bottom - mask.height) // 2
        if edge:
            step = max(1, (bottom - top) // 14)
            for dx, dy in ((-step, -step), (step, -step), (-step, step), (step, 2 * step)):
                self.image.paste(edge, (x + dx, y + dy), mask)
        self.image.paste(ink, (x, y), mask)

    def stick(self, picture: Image.Image, area: Area) -> None:
        left, top, right, bottom = self.box(area)
        picture = picture.resize((right - left, bottom - top), Image.Resampling.BILINEAR)
        self.image.paste(picture, (left, top), picture)

    def legible_ink(self, area: Area, wanted: Colour) -> Colour:
        under = np.asarray(self.image.crop(self.box(area)).resize((1, 1), Image.Resampling.BOX)).mean()
        return wanted if abs(under - sum(wanted) / 3) > 60 else (250, 250, 250) if under < 140 else (25, 20, 30)

    def pixels(self) -> Pixels:
        return np.asarray(self.image)


def front_print(design: Design, width: int, height: int, faces: Typefaces) -> Pixels:
    # Every choice of place comes from the layout seed alone, so that sisters line up.
    dice, sheet = Dice(design.layout_seed), Sheet(width, height, design.ground)
    refresh = Dice(design.edition)
    change = refresh.uniform(0.2, 1) if design.edition else 0

    def moved(x: float, y: float, w: float, h: float) -> Area:
        zoom = math.exp(refresh.gauss(0, 0.12 * change))
        return refresh.gauss(x, 0.03 * change), refresh.gauss(y, 0.04 * change), w * zoom, h * zoom

    inks = [design.accent, dice.colour(), dice.colour(), shaded(design.ground, dice.uniform(0.6, 1.3))]
    for _ in range(dice.choice([0, 1, 2, 2, 3, 3, 4])):
        _backdrop(sheet, dice, dice.choice(inks))
    if dice.chance(0.15):  # A photo across part of the pack, which must not pass for a pack of its own.
        area = (0.5, dice.uniform(0.3, 0.75), dice.uniform(0.8, 1), dice.uniform(0.3, 0.6))
        sheet.patch(area, dice.colour(), outline=dice.grey(0, 40))
        sheet.stick(_picture(dice, faces), area)
    brand_y, flavour_y, picture_y = dice.choice(
        [(0.22, 0.42, 0.7), (0.22, 0.42, 0.7), (0.17, 0.82, 0.52), (0.45, 0.66, 0.75), (0.62, 0.8, 0.28)]
    )
    pictures = Dice(design.picture_seed + refresh.chance(0.6 * change))
    for size in [dice.uniform(0.4, 1.0), dice.uniform(0.2, 0.5), dice.uniform(0.2, 0.4)][
        : dice.choice([0, 1, 1, 2, 2, 3, 3])
    ]:
        drift = (1 - size) * 0.3
        area = (dice.gauss(0.5, drift), dice.gauss(picture_y, drift / 2), size, size * dice.uniform(0.45, 0.7))
        sheet.stick(_picture(pictures, faces), moved(*area))
    for _ in range(dice.randint(1, 5)):
        area = (dice.uniform(0.2, 0.8), dice.uniform(0.05, 0.97), dice.uniform(0.15, 0.6), dice.uniform(0.02, 0.05))
        mask = text_mask(f"{word(dice)} {dice.randint(1, 999)}", faces.pick(dice))
        sheet.write(mask, moved(*area), sheet.legible_ink(area, dice.choice(inks)))
    _badges(sheet, dice, faces, inks)
    if change:
        _badges(sheet, refresh, faces, [refresh.colour() for _ in range(3)])
    area = moved(dice.gauss(0.5, 0.04), dice.gauss(brand_y, 0.03), dice.uniform(0.5, 0.9), dice.uniform(0.1, 0.24))
    _headline(sheet, dice, faces, design.brand, area, dice.colour(), plate=0.5)
    area = moved(dice.gauss(0.5, 0.07), dice.gauss(flavour_y, 0.03), dice.uniform(0.35, 0.8), dice.uniform(0.06, 0.14))
    _headline(sheet, dice, faces, design.flavour, area, design.accent, plate=0.6)
    if dice.chance(0.12):
        sheet.pen.rectangle(sheet.box((0.5, 0.5, 0.96, 0.97)), None, dice.choice(inks), max(1, width // 30))
    # Real print is seldom flat ink.
    tone = 1 + dice.uniform(0, 0.12) * dice.field(*sheet.image.size, dice.randint(3, 24))
    return cv2.multiply(sheet.pixels(), cv2.merge([tone] * 3), dtype=cv2.CV_8U)


def side_print(design: Design, width: int, height: int, faces: Typefaces) -> Pixels:
    """A side or top: the brand, small print and a barcode."""
    dice, sheet = Dice(design.layout_seed + 1), Sheet(width, height, design.ground)
    if dice.chance(0.6):
        sheet.patch((0.5, 0.58, 0.8, dice.uniform(0.3, 0.6)), dice.choice([design.accent, (240, 240, 235)]))
    line = text_mask(f"{word(dice)} {word(dice)} {word(dice)}", faces.pick(dice))
    for y in np.arange(dice.uniform(0.3, 0.5), 0.8, 0.05):
        area = (0.5, float(y), dice.uniform(0.5, 0.75), 0.03)
        sheet.write(line, area, sheet.legible_ink(area, design.accent))
    _headline(sheet, dice, faces, design.brand, (0.5, 0.15, 0.7, 0.1), design.accent, plate=0.4)
    barcode(sheet, dice, (0.5, 0.9, 0.5, 0.08))
    return sheet.pixels()


def back_print(design: Design, width: int, height: int, faces: Typefaces) -> Pixels:
    """The front's colours under small print, or the front once more."""
    dice, front = Dice(design.layout_seed + 2), front_print(design, width, height, faces)
    if dice.chance(0.3):
        return front
    sheet = Sheet(width, height, design.ground)
    sheet.image.paste(
        Image.fromarray(np.median(front, axis=1, keepdims=True).astype(np.uint8)).resize(sheet.image.size)
    )
    line = text_mask(f"{word(dice)} {word(dice)} {word(dice)}", faces.pick(dice))
    ink = sheet.legible_ink((0.5, 0.5, 1, 1), design.accent)
    for y in np.arange(dice.uniform(0.1, 0.4), 0.85, 0.055):
        sheet.write(line, (0.5, float(y), dice.uniform(0.5, 0.8), 0.035), ink)
    barcode(sheet, dice, (dice.random(), dice.uniform(0.5, 0.8), 0.3, 0.25))
    return sheet.pixels()


def barcode(sheet: Sheet, dice: Dice, area: Area) -> None:
    bars = np.where(dice.arrays().random((1, 30)) < 0.5, 30, 245).astype(np.uint8)
    sheet.stick(Image.fromarray(bars).convert("RGBA"), area)


def _badges(sheet: Sheet, dice: Dice, faces: Typefaces, inks: list[Colour]) -> None:
    for _ in range(dice.randint(0, 3)):
        size = dice.uniform(0.1, 0.28)
        x, y = dice.choice([0.15, 0.85, dice.random()]), dice.choice([0.08, 0.9, dice.random()])
        _headline(sheet, dice, faces, word(dice)[:3], (x, y, size, size / 3), dice.choice(inks), plate=1)


def _headline(sheet: Sheet, dice: Dice, faces: Typefaces, text: str, area: Area, colour: Colour, plate: float) -> None:
    x, y, w, h = area
    if dice.chance(plate):
        around = (x, y, w * dice.choice([1.1, 1.25, 3 if w > 0.3 else 1.2]), h * dice.uniform(1.25, 2.2))
        sheet.patch(around, colour, dice.randint(0, 2), dice.colour() if dice.chance(0.4) else None)
        colour = dice.colour()
    tilt, edge = dice.gauss(6, 8) if dice.chance(0.25) else 0, dice.colour() if dice.chance(0.35) else None
    mask = text_mask(text, faces.pick(dice), dice.choice([0, 1, 1, 2]))
    if w > 0.5 and dice.chance(0.3 if sheet.image.height > 2 * sheet.image.width else 0.05):
        mask, area = mask.transpose(Image.Transpose.ROTATE_90), (x, 0.5, min(0.5, 2.5 * h), 0.8 * w)
    sheet.write(mask, area, sheet.legible_ink(area, colour), tilt, edge)


def _backdrop(sheet: Sheet, dice: Dice, colour: Colour) -> None:
    kind, level = dice.randint(0, 7), dice.uniform(0.12, 0.88)
    if kind == 0:
        sheet.patch((0.5, dice.choice([0, 1, level]), 1.1, dice.uniform(0.1, 0.9)), colour)
    elif kind == 1:
        sheet.patch((dice.choice([0, 1, level]), 0.5, dice.uniform(0.1, 0.6), 1.1), colour)
    elif kind == 2:
        height, turns, phase, slope = dice.uniform(0, 0.12), dice.uniform(2, 9), dice.uniform(0, 6), dice.gauss(0, 0.2)
        wave = [(i / 20, level + slope * (i / 20 - 0.5) + height * math.sin(phase + turns * i / 20)) for i in range(21)]
        end = dice.randint(0, 1)
        sheet.polygon([*wave, (1, end), (0, end)], colour)
    elif kind == 3:
        sheet.patch((0.5, level, dice.uniform(0.6, 1.3), dice.uniform(0.3, 0.8)), colour, dice.randint(0, 2))
    elif kind == 4:
        step = math.pi / dice.randint(5, 14)
        for angle in np.arange(0, 2 * math.pi, 2 * step):
            rays = [(0.5 + 2 * math.cos(a), level + 2 * math.sin(a)) for a in (angle, angle + step)]
            sheet.polygon([(0.5, level), *rays], colour)
    elif kind == 5:
        size, style = dice.uniform(0.03, 0.16), dice.randint(0, 2)
        for _ in range(dice.randint(8, 30)):
            sheet.patch((dice.random(), dice.random(), size, size * 0.7), colour, style)
    else:
        fade = np.clip(128 + dice.uniform(50, 120) * dice.field(32, 32, dice.choice([2, 2, 3, 8])), 0, 255)
        sheet.image.paste(colour, None, Image.fromarray(fade.astype(np.uint8)).resize(sheet.image.size))


def _picture(dice: Dice, faces: Typefaces) -> Image.Image:
    """Clip art, or something like a photo: a heap of food, loose or on a plate or in a frame."""
    if dice.chance(0.45) and (art := faces.clip_art(dice)):
        return art.rotate(dice.gauss(0, 15), Image.Resampling.BILINEAR)
    picture = np.zeros((128, 128, 4), np.uint8)
    if dice.chance(0.3):
        picture[:] = (*dice.colour(), 255)
    elif dice.chance(0.5):
        cv2.ellipse(picture, (64, 68), (62, dice.randint(40, 58)), 0, 0, 360, (*dice.colour(), 255), -1)
    foods = [dice.choice([(225, 175, 85), (120, 70, 35), dice.colour(), dice.colour()]) for _ in range(2)]
    size = dice.spread(5, 30)
    for _ in range(int(dice.uniform(1500, 5000) / size**2) + 1):
        centre = (int(dice.gauss(64, 24 - size / 2)), int(dice.gauss(64, 22 - size / 2)))
        food, turn, flat = foods[dice.chance(0.25)], dice.uniform(0, 180), dice.uniform(0.5, 1)
        for step, (shrink, gain) in enumerate([(1, 0.55), (0.88, 0.85), (0.6, dice.uniform(0.9, 1.25))]):
            axes = (int(size * shrink), int(size * shrink * flat))
            cv2.ellipse(
                picture, (centre[0] - step, centre[1] - step), axes, turn, 0, 360, (*shaded(food, gain), 255), -1
            )
    grain = 1 + 0.1 * dice.field(128, 128, 40) + 0.12 * dice.field(128, 128, 5)
    picture[..., :3] = np.clip(cv2.blur(picture[..., :3], (2, 2)) * grain[..., None], 0, 255)
    return Image.fromarray(picture)
