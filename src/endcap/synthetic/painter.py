"""Paints stocked shelves, and says exactly what is where in the picture."""

import math
from dataclasses import dataclass

import cv2
import numpy as np
from scipy import ndimage

from endcap.core.arrays import Array, Boxes, Pixels
from endcap.synthetic import fixtures
from endcap.synthetic.aisles import paint_aisle
from endcap.synthetic.canvas import Canvas, level, sideways, upright
from endcap.synthetic.chance import Colour, Dice, shaded
from endcap.synthetic.lettering import Typefaces
from endcap.synthetic.obstacles import obstacle
from endcap.synthetic.optics import behind_glass
from endcap.synthetic.solids import PaintedPack, in_shade, paint_pack
from endcap.synthetic.sprites import Sprite, pose
from endcap.synthetic.stocking import Shelf, Upkeep

_DEPTH_MM = 450
_OBSTACLE = -1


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
    regions: Array
    """uint8 masks, one channel each for shelf edges, empty shelf, obstacles and the seams between bays."""


class BayPainter:
    def __init__(self, canvas: Canvas, upkeep: Upkeep, dice: Dice, faces: Typefaces) -> None:
        self.canvas, self.upkeep, self.dice, self.faces = canvas, upkeep, dice, faces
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
        self.edges: Array = np.zeros(canvas.owners.shape, np.uint8)
        self.seams = self.edges.copy()

    def paint(self, bays: list[list[Shelf]]) -> Scene:
        canvas, dice, messy = self.canvas, self.dice, bool(self.upkeep.disorder)
        shelves = [shelf for bay in bays for shelf in bay]
        left, top, right = shelves[0].left, shelves[0].top, shelves[-1].right
        bottom = max(shelf.floor for shelf in shelves) + self.rail_mm
        if messy and dice.chance(0.75):
            paint_aisle(canvas, (left, top, right, bottom), self.metal, dice, self.faces)
        inside = shaded(self.metal, dice.uniform(0.03, 0.45) if messy and dice.chance(0.35) else 1)
        self._backs(bays, inside, bottom)
        surface = fixtures.board(inside, dice)
        for bay in sorted(bays, key=lambda bay: -abs((bay[0].left + bay[0].right) / 2 - canvas.eye[0])):
            for shelf in sorted(bay, key=lambda s: -abs((s.top + s.floor) / 2 - canvas.eye[1])):
                if not self.upkeep.hanging:
                    if canvas.eye[1] < shelf.floor:
                        canvas.paint(surface, level(shelf.left, shelf.right, shelf.floor, 0, _DEPTH_MM))
                    if canvas.eye[1] > shelf.top > top:
                        canvas.paint(surface, level(shelf.left, shelf.right, shelf.top, 0, _DEPTH_MM), 0.55)
                self._stock(shelf)
        self._fronts(shelves)
        for bay in bays[1:]:
            self._seam(bay[0].left, bay[0].floor - bay[0].pack_height, bottom)
        if messy and dice.chance(0.12):
            x = dice.uniform(left, right)
            canvas.fill(dice.grey(), upright(x, top, x + dice.uniform(8, 60), bottom, -40))
            canvas.pixels = behind_glass(canvas.pixels, dice)
        if messy and dice.chance(0.2):
            self._obstruct(right - left, bottom - top)
        return self._scene()

    def _backs(self, bays: list[list[Shelf]], colour: Colour, bottom: float) -> None:
        canvas, dice = self.canvas, self.dice
        panel = fixtures.back_panel(shaded(colour, dice.uniform(0.2, 1)), dice, self.upkeep.hanging)
        first = bays[0][0]
        top = dice.uniform(first.top, first.floor) if self.upkeep.disorder and dice.chance(0.3) else first.top
        for bay in bays:
            canvas.paint(panel, upright(bay[0].left, top, bay[0].right, bottom, _DEPTH_MM))
        shadow = np.zeros((16, 2, 4), np.uint8)
        shadow[..., 3] = np.linspace(dice.uniform(0, 220), 0, 16)[:, None]
        for shelf in (shelf for bay in bays for shelf in bay[1:]):
            canvas.paint(shadow, upright(shelf.left, shelf.top, shelf.right, shelf.floor, _DEPTH_MM))
        for x in (first.left, bays[-1][0].right) if dice.chance(0.7) else ():
            canvas.fill(shaded(self.metal, 0.55), sideways(x, top, bottom, 0, _DEPTH_MM))

    def _seam(self, x: float, top: float, bottom: float) -> None:
        if self.dice.chance(0.25):
            half = self.dice.uniform(3, 25)
            self.canvas.fill(
                shaded(self.metal, self.dice.uniform(0.3, 1)), upright(x - half, top, x + half, bottom, -3)
            )
        half = 6 / self.canvas.px_per_mm
        self._mark(self.seams, upright(x - half, top, x + half, bottom))

    def _obstruct(self, width: float, height: float) -> None:
        dice, eye = self.dice, self.canvas.eye
        picture, tall = obstacle(dice, self.faces)
        tall = min(tall, 1.2 * height) * dice.uniform(0.55, 1.1)
        wide, nearness = tall * picture.shape[1] / picture.shape[0], dice.uniform(0.1, 0.3)
        x, y = (
            dice.uniform(-0.33, 0.33) * width - wide / 2,
            dice.uniform(-0.3, 0.3) * height - tall * dice.uniform(0, 0.6),
        )
        self.canvas.paint(picture, upright(x, y, x + wide, y + tall) + nearness * eye, owner=_OBSTACLE)

    def _mark(self, mask: Array, corners: Array) -> None:
        cv2.fillConvexPoly(mask, self.canvas.project(corners).clip(-2e4, 2e4).round().astype(np.int32), 255)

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
            height = max(8, round(pack.height_mm * canvas.px_per_mm))
            if sprite is None or (unit.rank == 0 and (height > 50 or pack.shape == "bag")):
                sprite = behind[id(pack)] = in_shade(
                    pose(pack, height, dice, min(1, self.upkeep.disorder * 2)), self.shade
                )
            gain = light * dice.uniform(0.92, 1.05) * math.exp(-place.z / self.falloff_mm)
            owner = 0 if unit.rank else len(self.painted) + 1
            if (painted := paint_pack(canvas, pack, sprite, place, gain, owner)) and owner:
                self.painted.append(painted)
        rises = [shelf.floor - unit.place.y + unit.pack.height_mm for unit in shelf.units]
        rise = float(np.quantile(rises, 0.75)) if rises else shelf.pack_height
        self.gaps += [upright(x0, shelf.floor - rise, x1, shelf.floor) for x0, x1 in shelf.gaps]

    def _fronts(self, shelves: list[Shelf]) -> None:
        """Trays, fences, rails, price labels and signs."""
        canvas, dice = self.canvas, self.dice
        rail = fixtures.rail(
            dice.choice([self.metal, self.metal, dice.grey(150, 250), dice.colour()]), dice, self.faces
        )
        fence = fixtures.fence(dice) if dice.chance(0.25) else None
        labels = [fixtures.price_label(dice, self.faces) for _ in range(3)]
        joint = dice.uniform(1, 8)
        label_mm, tray_share = dice.uniform(45, 100), dice.choice([0, 0, 0.1, 0.6]) if self.upkeep.disorder else 0
        for shelf in shelves:
            left, right = shelf.left, shelf.right
            edge = upright(left + joint, shelf.floor, right - joint, shelf.floor + self.rail_mm)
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
                self._mark(self.edges, edge)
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
                dice.uniform(shelves[0].left, shelves[-1].right),
                dice.choice(shelves).top - dice.uniform(0, 120),
                dice.uniform(90, 240),
            )
            if dice.chance(0.4):
                canvas.paint(fixtures.flash(dice, self.faces), upright(x, y, x + size * 0.7, y + size * 0.7, -30))
            else:
                self.labels.append(upright(x, y, x + size * 1.2, y + size * dice.uniform(0.6, 1.4), -30))
                canvas.paint(fixtures.price_label(dice, self.faces, 128, 128), self.labels[-1])

    def _scene(self) -> Scene:
        owners, empty = self.canvas.owners.clip(0), np.zeros_like(self.edges)
        # A trolley hides what is behind it, though much shows between its wires.
        wires = np.where(self.canvas.owners == _OBSTACLE, 255, 0).astype(np.uint8)
        hidden: Array = cv2.morphologyEx(wires, cv2.MORPH_CLOSE, np.ones((13, 13)))
        for gap in self.gaps:
            self._mark(empty, gap)
        regions = np.dstack([self.edges & ~hidden, empty * (owners == 0) & ~hidden & ~self.edges, hidden, self.seams])
        gaps = self._boxes(self.gaps)
        gaps = gaps[np.array([hidden[y0:y1, x0:x1].mean() < 100 for x0, y0, x1, y1 in gaps.astype(int)], bool)]
        areas = np.bincount(owners.ravel())
        facings = []
        for owner, extent in enumerate(ndimage.find_objects(owners), start=1):
            if extent is not None:
                (rows, columns), painted = extent, self.painted[owner - 1]
                visible = min(1.0, areas[owner] / max(painted.whole_area(), 1))
                facings.append(
                    DrawnFacing((columns.start, rows.start, columns.stop, rows.stop), visible, owner, painted)
                )
        return Scene(self.canvas.pixels, owners, facings, gaps, self._boxes(self.labels), regions)

    def _boxes(self, quads: list[Array]) -> Boxes:
        seen = [self.canvas.project(quad).clip(0, self.edges.shape[::-1]) for quad in quads]
        boxes = np.array([[*quad.min(0), *quad.max(0)] for quad in seen], np.float32).reshape(-1, 4)
        return np.asarray(boxes[(boxes[:, 2:] - boxes[:, :2]).min(1) > 3])
