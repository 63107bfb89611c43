"""Draws a bay, and says exactly what is where in the picture."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from scipy import ndimage

from endcap.core.arrays import Array, Boxes, Pixels
from endcap.synthetic import fixtures
from endcap.synthetic.canvas import Canvas, level, upright
from endcap.synthetic.chance import Dice, shaded
from endcap.synthetic.lettering import Typefaces
from endcap.synthetic.optics import behind_glass
from endcap.synthetic.solids import PaintedPack, in_shade, paint_pack
from endcap.synthetic.sprites import Sprite, pose
from endcap.synthetic.stocking import Family, Shelf, Upkeep, in_sizes, stock_shelf

_DEPTH_MM = 450


@dataclass(frozen=True)
class DrawnFacing:
    box: tuple[int, int, int, int]
    """Around what shows of the pack's front."""
    visible: float
    """The share of the front that shows."""
    owner: int
    painted: PaintedPack


@dataclass(frozen=True)
class Scene:
    pixels: Pixels
    owners: Array
    """Per pixel, the `owner` of the facing there, or 0."""
    facings: list[DrawnFacing]
    gaps: Boxes
    price_labels: Boxes
    shelf_edges: Array
    """A uint8 mask."""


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
    return draw_bay(canvas, extent, assortment, Upkeep.random(dice), dice, faces)


def draw_bay(
    canvas: Canvas,
    extent_mm: tuple[float, float, float, float],
    assortment: Callable[[], Sequence[Family]],
    upkeep: Upkeep,
    dice: Dice,
    faces: Typefaces,
) -> Scene:
    """Fill the extent with shelves, asking `assortment` what may stand on each."""
    left, y, right, bottom = extent_mm
    painter = _BayPainter(canvas, left, right, upkeep, dice, faces)
    shelves: list[Shelf] = []
    while y < bottom or not shelves:
        shelves.append(stock_shelf(assortment(), left, right, y, upkeep, dice))
        y = shelves[-1].floor + painter.rail_mm
    painter.paint(shelves)
    return painter.scene()


class _BayPainter:
    def __init__(self, canvas: Canvas, left: float, right: float, upkeep: Upkeep, dice: Dice, faces: Typefaces) -> None:
        self.canvas, self.left, self.right = canvas, left, right
        self.upkeep, self.dice, self.faces = upkeep, dice, faces
        self.metal = dice.choice(
            [dice.grey(170, 245), dice.grey(170, 245), dice.grey(15, 120), dice.grey(), dice.colour()]
        )
        self.rail_mm, self.shade, self.falloff_mm = (
            dice.uniform(22, 55),
            dice.random() ** 2 * 0.6,
            dice.spread(200, 1500),
        )
        self.painted: list[PaintedPack] = []
        self.gaps: list[Array] = []
        self.labels: list[Array] = []
        self.edges = np.zeros(canvas.owners.shape, np.uint8)

    def paint(self, shelves: list[Shelf]) -> None:
        canvas, dice, left, right = self.canvas, self.dice, self.left, self.right
        top, bottom = shelves[0].top, shelves[-1].floor + self.rail_mm
        panel = fixtures.back_panel(shaded(self.metal, dice.uniform(0.1, 0.9)), dice, self.upkeep.hanging)
        canvas.paint(panel, upright(left, top, right, bottom, _DEPTH_MM))
        for x in (left, right) if dice.chance(0.7) else ():
            wall = np.array([[x, top, 0], [x, top, _DEPTH_MM], [x, bottom, _DEPTH_MM], [x, bottom, 0]])
            canvas.fill(shaded(self.metal, 0.55), wall)
        surface = fixtures.board(self.metal, dice)
        for shelf in sorted(shelves, key=lambda s: -abs((s.top + s.floor) / 2 - canvas.eye[1])):
            if not self.upkeep.hanging:
                if canvas.eye[1] < shelf.floor:
                    canvas.paint(surface, level(left, right, shelf.floor, 0, _DEPTH_MM))
                if canvas.eye[1] > shelf.top > top:
                    canvas.paint(surface, level(left, right, shelf.top, 0, _DEPTH_MM), 0.55)
            self._stock(shelf)
        self._fronts(shelves)
        if self.upkeep.disorder and dice.chance(0.18):
            x = dice.uniform(left, right)
            canvas.fill(dice.grey(), upright(x, top, x + dice.uniform(8, 60), bottom, -40))
            canvas.pixels = behind_glass(canvas.pixels, dice)

    def _stock(self, shelf: Shelf) -> None:
        canvas, dice = self.canvas, self.dice
        light = dice.uniform(0.8, 1.08)
        behind: dict[int, Sprite] = {}
        for unit in sorted(shelf.units, key=lambda u: (-u.rank, -u.place.z // 25, -abs(u.place.x - canvas.eye[0]))):
            pack, place = unit.pack, unit.place
            half = pack.width_mm / 2
            if not canvas.sees(upright(place.x - half, place.y - pack.height_mm, place.x + half, place.y, place.z)):
                continue
            sprite = behind.get(id(pack))
            if sprite is None or unit.rank == 0:
                height = max(8, round(pack.height_mm * canvas.px_per_mm))
                sprite = behind[id(pack)] = in_shade(
                    pose(pack, height, dice, min(1, self.upkeep.disorder * 2)), self.shade
                )
            gain = light * dice.uniform(0.92, 1.05) * math.exp(-place.z / self.falloff_mm)
            owner = 0 if unit.rank else len(self.painted) + 1
            if (painted := paint_pack(canvas, pack, sprite, place, gain, owner)) and owner:
                self.painted.append(painted)
        self.gaps += [upright(x0, shelf.floor - shelf.pack_height, x1, shelf.floor) for x0, x1 in shelf.gaps]

    def _fronts(self, shelves: list[Shelf]) -> None:
        """Trays, fences, rails, price labels and signs."""
        canvas, dice, left, right = self.canvas, self.dice, self.left, self.right
        rail = fixtures.rail(
            dice.choice([self.metal, self.metal, dice.grey(150, 250), dice.colour()]), dice, self.faces
        )
        fence = fixtures.fence(dice) if dice.chance(0.25) else None
        labels = [fixtures.price_label(dice, self.faces) for _ in range(3)]
        label_mm, tray_share = dice.uniform(45, 100), dice.choice([0, 0, 0.1, 0.6]) if self.upkeep.disorder else 0
        for shelf in shelves:
            edge = upright(left, shelf.floor, right, shelf.floor + self.rail_mm)
            if not self.upkeep.hanging:
                for x0, x1, pack in shelf.runs:
                    if dice.chance(tray_share):
                        red, green, blue = pack.side[0, 0].tolist()
                        card = dice.choice([(red, green, blue), (175, 135, 90), dice.colour()])
                        cased = x1 - x0 > 1.9 * pack.width_mm and dice.chance(0.35)
                        front = (fixtures.display_case if cased else fixtures.tray_front)(
                            card, pack.name or "New", dice, self.faces
                        )
                        rise = shelf.floor - shelf.top if cased else pack.height_mm * dice.uniform(0.1, 0.35)
                        canvas.paint(front, upright(x0, shelf.floor - rise, x1, shelf.floor))
                if fence is not None:
                    canvas.paint(fence, upright(left, shelf.floor - self.rail_mm, right, shelf.floor))
                canvas.paint(rail, edge, dice.uniform(0.85, 1.05))
                cv2.fillConvexPoly(self.edges, canvas.project(edge).clip(-2e4, 2e4).round().astype(np.int32), 255)
            for x0, x1 in [*(run[:2] for run in shelf.runs), *shelf.gaps]:
                x, grown = dice.uniform(x0, max(x0, x1 - label_mm)), dice.uniform(1.3, 2.4) if dice.chance(0.07) else 1
                if dice.chance(0.8):
                    corners = upright(
                        x, shelf.floor + 2, x + label_mm * grown, shelf.floor + self.rail_mm * grown - 2, -2
                    )
                    canvas.paint(dice.choice(labels), corners)
                    self.labels.append(corners)
        if self.upkeep.disorder and dice.chance(0.35):
            x, y, size = (
                dice.uniform(left, right),
                dice.choice(shelves).top - dice.uniform(0, 120),
                dice.uniform(90, 240),
            )
            if dice.chance(0.4):
                canvas.paint(fixtures.flash(dice, self.faces), upright(x, y, x + size * 0.7, y + size * 0.7, -30))
            else:
                self.labels.append(upright(x, y, x + size * 1.2, y + size * dice.uniform(0.6, 1.4), -30))
                canvas.paint(fixtures.price_label(dice, self.faces, 128, 128), self.labels[-1])

    def scene(self) -> Scene:
        owners = self.canvas.owners
        areas = np.bincount(owners.ravel())
        facings = []
        for owner, extent in enumerate(ndimage.find_objects(owners), start=1):
            if extent is not None:
                (rows, columns), painted = extent, self.painted[owner - 1]
                visible = min(1.0, areas[owner] / max(painted.whole_area(), 1))
                facings.append(
                    DrawnFacing((columns.start, rows.start, columns.stop, rows.stop), visible, owner, painted)
                )
        return Scene(self.canvas.pixels, owners, facings, self._boxes(self.gaps), self._boxes(self.labels), self.edges)

    def _boxes(self, quads: list[Array]) -> Boxes:
        seen = [self.canvas.project(quad).clip(0, self.edges.shape[::-1]) for quad in quads]
        boxes = np.array([[*quad.min(0), *quad.max(0)] for quad in seen], np.float32).reshape(-1, 4)
        return np.asarray(boxes[(boxes[:, 2:] - boxes[:, :2]).min(1) > 3])
