"""Drawn products: their shapes, sizes and families."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal

import cv2
import numpy as np

from endcap.core.arrays import Array, Pixels
from endcap.synthetic.artwork import Design, back_print, front_print, side_print
from endcap.synthetic.chance import Dice
from endcap.synthetic.lettering import Typefaces

Shape = Literal["box", "carton", "bag", "bottle", "can", "jar", "tub", "tube", "blister", "multipack"]

# Shape: how common it is, its range of heights in mm, and its range of width over height.
SHAPES: dict[Shape, tuple[float, tuple[float, float], tuple[float, float]]] = {
    "box": (26, (80, 310), (0.45, 1.0)),
    "carton": (10, (140, 250), (0.28, 0.55)),
    "bag": (20, (170, 320), (0.55, 0.85)),
    "bottle": (20, (170, 330), (0.21, 0.38)),
    "can": (11, (100, 240), (0.3, 0.65)),
    "jar": (4, (90, 170), (0.5, 0.9)),
    "tub": (3, (70, 140), (0.8, 1.5)),
    "tube": (2, (130, 200), (0.27, 0.4)),
    "blister": (2, (120, 220), (0.5, 0.8)),
    "multipack": (4, (110, 300), (0.6, 1.8)),
}
ROUND: tuple[Shape, ...] = ("bottle", "can", "jar", "tub")
_Printer = Callable[[Design, int, int, Typefaces], Pixels]
_HEIGHTS = np.linspace(0, 1, 128)


@dataclass(frozen=True, eq=False)
class Pack:
    shape: Shape
    width_mm: float
    height_mm: float
    depth_mm: float
    front: Pixels
    """RGBA, flat and evenly lit."""
    back: Pixels
    side: Pixels
    outline: Array
    """The pack's width at evenly spaced heights from the top, as a fraction of its widest."""
    gloss: float
    name: str = ""

    @classmethod
    def from_pack_shot(cls, cutout: Pixels, height_mm: float, name: str) -> "Pack":
        """A real product as a flat stand-in, from its RGBA cut-out."""
        width_mm = height_mm * cutout.shape[1] / cutout.shape[0]
        side = cv2.resize(cv2.resize(cutout[..., :3], (2, 6), interpolation=cv2.INTER_AREA), (16, 48))
        shape: Shape = "box" if cutout[..., 3].mean() > 245 else "blister"
        return cls(shape, width_mm, height_mm, width_mm / 3, cutout, cutout, side, np.ones(2), 0.1, name)


def draw_family(
    dice: Dice, faces: Typefaces, count: int, pixels: int = 192, shape: Shape | None = None, edition: int = 0
) -> list[Pack]:
    """Look-alikes of one brand, each `pixels` along its longer side."""
    shape = shape or dice.choices(list(SHAPES), [share for share, _, _ in SHAPES.values()])[0]
    height_mm, aspect = dice.uniform(*SHAPES[shape][1]), dice.uniform(*SHAPES[shape][2])
    if shape in ("box", "bag") and dice.chance(0.2):
        height_mm, aspect = height_mm * 0.6, dice.spread(1, 2.8)
    width, height = (round(pixels * side / max(aspect, 1)) for side in (aspect, 1))
    width_mm = height_mm * aspect
    depth_mm = width_mm if shape in (*ROUND, "carton") else min(width_mm, height_mm) * dice.uniform(0.25, 0.7)
    first = replace(Design.random(dice), edition=edition)
    form_seed, gloss = dice.new_seed(), dice.random() * (0.3 if shape == "box" else 1)
    packs = []
    for design in [first, *(first.sister(dice) for _ in range(count - 1))]:
        front, outline = _dress(shape, design, width, height, Dice(form_seed), faces, front_print)
        back, _ = _dress(shape, design, width, height, Dice(form_seed), faces, back_print)
        side = side_print(design, width // 2, height // 2, faces)
        name = f"{design.brand} {design.flavour}".title()
        packs.append(Pack(shape, width_mm, height_mm, depth_mm, front, back, side, outline, gloss, name))
    return packs


def resized(pack: Pack, factor: float) -> Pack:
    """The same print in another pack size."""
    return replace(
        pack, width_mm=pack.width_mm * factor, height_mm=pack.height_mm * factor, depth_mm=pack.depth_mm * factor
    )


def _dress(
    shape: Shape, design: Design, width: int, height: int, dice: Dice, faces: Typefaces, printer: _Printer
) -> tuple[Pixels, Array]:
    """Put the print on the pack's body, with its cap, seal or gable."""
    front = np.full((height, width, 4), 255, np.uint8)
    colours = front[..., :3]

    def rows(start: float, end: float) -> Pixels:
        return colours[int(start * height) : max(int(end * height), int(start * height) + 1)]

    def label(start: float, end: float) -> None:
        rows(start, end)[:] = printer(design, width, len(rows(start, end)), faces)

    def outline(*knots: tuple[float, float]) -> Array:
        return np.asarray(np.interp(_HEIGHTS, [height for height, _ in knots], [width for _, width in knots]))

    cap = dice.choice([design.accent, design.ground, dice.colour(), dice.grey(200, 250)])
    if shape in ("bottle", "jar"):
        neck, lid = (dice.uniform(0.28, 0.55), dice.uniform(0.05, 0.1)) if shape == "bottle" else (0.88, 0.16)
        shoulder = dice.uniform(0.22, 0.52) if shape == "bottle" else 0.26
        clear = dice.chance(0.3)
        colours[:] = dice.choice(
            [design.accent, design.ground, dice.colour(), (45, 22, 12), (14, 10, 8), (240, 170, 30)]
        )
        if clear:
            ribs = 35 * np.sin(np.arange(height) * dice.uniform(40, 110) / height)[:, None]
            colours[:] = np.clip(
                (25 * dice.field(width, height, 9))[..., None] + dice.grey(130, 200) + (-15, 0, 20), 0, 255
            )
            front[..., 3] = np.clip(dice.uniform(110, 190) + ribs, 0, 255)
        elif dice.chance(0.5):  # Air above the drink.
            front[: int(dice.uniform(lid, shoulder) * height)] = (*dice.grey(90, 200), dice.randint(100, 200))
        if dice.chance(0.25):
            front[int(shoulder * height * 0.45) : int(shoulder * height * 0.8)] = (*design.ground, 255)
        start = dice.uniform(shoulder - 0.03, shoulder + 0.17)
        start, end = (lid, 1.0) if dice.chance(0.15) else (start, min(0.96, start + dice.uniform(0.22, 0.6)))
        label(start, end)
        front[int(start * height) : int(end * height), :, 3] = 255
        front[: int(lid * height)] = (*cap, 255)
        rows(lid, lid + 0.01)[:] //= 2
        bend, waist = dice.uniform(lid + 0.02, (lid + shoulder) / 2), dice.choice([1, 1, dice.uniform(0.82, 1)])
        slope = ((bend + shoulder) / 2, neck + (1 - neck) * dice.uniform(0.45, 0.8))
        top = (0, neck * 0.9), (0.01, neck), (lid, neck), (lid + 0.01, neck * 0.88), (bend, neck)
        return front, outline(*top, slope, (shoulder, 1), (0.62, waist), (0.8, 1), (0.96, 1), (1, 0.8))
    label(0, 1)
    if shape == "can":
        rows(0, 0.035)[:] = rows(0.98, 1)[:] = dice.grey(130, 220)
        rim = dice.choice([0.84, 1])
        return front, outline((0, rim), (0.02, rim), (0.08, 1), (0.95, 1), (1, rim))
    if shape == "multipack":  # Shrink-wrapped, so the cans or bottles inside show through.
        swell = np.abs(np.sin(np.linspace(0, dice.randint(2, 4) * np.pi, width)))
        colours[:] = colours * (0.72 + 0.28 * swell**0.5)[:, None]
        front[np.linspace(0, 1, height)[:, None] < dice.uniform(0, 0.12) * (1 - swell**3), 3] = 0
        return front, outline((0, dice.uniform(0.75, 1)), (dice.uniform(0.08, 0.35), 1), (0.95, 1), (1, 0.94))
    if shape == "tub":
        rows(0, 0.13)[:] = cap
        return front, outline((0, 1), (0.13, 1), (0.14, 0.94), (1, dice.uniform(0.7, 0.9)))
    if shape == "tube":
        rows(0.85, 1)[:] = cap
        return front, outline((0, 1), (0.84, 0.66), (0.85, 0.6), (1, 0.6))
    if shape == "bag":
        for seal in (rows(0, 0.05), rows(0.96, 1)):
            seal[:, ::3] = seal[:, ::3] * 0.8
        pinch = dice.uniform(0.86, 0.98)
        return front, outline((0, 0.98), (0.06, 0.97), (0.2, pinch), (0.5, (1 + pinch) / 2), (0.85, pinch), (1, 1))
    if shape == "carton":
        gable = dice.uniform(0.1, 0.22)
        label(gable, 1)
        rows(0, gable)[:] = cv2.resize(side_print(design, width, height // 2, faces), rows(0, gable).shape[1::-1])
        rows(0, gable)[:] = np.clip(rows(0, gable) * dice.uniform(0.7, 1.2), 0, 255)
        rows(0.035, 0.045)[:] //= 2
        if dice.chance(0.7):
            cv2.circle(front, (width // 2, int(height * gable * 0.6)), width // 6, (*cap, 255), -1, cv2.LINE_AA)
    if shape == "blister":
        cv2.ellipse(front, (width // 2, height // 16), (width // 8, height // 50), 0, 0, 360, (0, 0, 0, 0), -1)
    return front, np.ones(2)
