"""Draws the examples that the shipped networks learn from, a shard at a time."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import cv2
import numpy as np

from endcap.core.arrays import Array, Boxes, Pixels
from endcap.synthetic.chance import Dice
from endcap.synthetic.lettering import Typefaces
from endcap.synthetic.packs import Pack, draw_family
from endcap.synthetic.shelves import random_scene
from endcap.synthetic.solids import PaintedPack, pack_shot
from endcap.synthetic.sprites import OFF_PRINT

SISTERS, _FAMILIES = 3, 60
VIEW_SIZE_WH = (168, 208)
VIEW_MARGIN = 0.16
"""Of the box, on each side, so that training can frame a view loosely."""


def packed(pixels: Pixels) -> Array:
    settings = [cv2.IMWRITE_JPEG_QUALITY, 95, cv2.IMWRITE_JPEG_SAMPLING_FACTOR, cv2.IMWRITE_JPEG_SAMPLING_FACTOR_444]
    return cv2.imencode(".jpg", pixels, settings)[1]


def unpacked(jpeg: Array) -> Pixels:
    return np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_COLOR))


@dataclass(frozen=True)
class LabelledShelf:
    """A user's photo says nothing of gaps, price labels or regions, so those are None."""

    jpeg: Array
    packs: Boxes
    ignored: Boxes
    gaps: Boxes | None = None
    price_labels: Boxes | None = None
    regions: Array | None = None


@dataclass(frozen=True)
class View:
    jpeg: Array
    print_xy: Array
    """At a quarter of the picture's size."""


@dataclass(frozen=True)
class DrawnProduct:
    front: Pixels
    """Small, to tell where sisters differ."""
    pack_shots: list[View]
    """Straight on, three-quarter, and of an older edition."""
    on_shelf: list[View] = field(default_factory=list)


def draw_shelves(seed: int, faces: Typefaces) -> list[LabelledShelf]:
    dice = Dice(seed)
    families = [draw_family(dice, faces, dice.randint(1, 3)) for _ in range(70)]
    shelves = []
    for _ in range(100):
        pack_px = dice.spread(*dice.choices([(30, 64), (52, 170), (150, 340)], [40, 48, 12])[0])
        scene = random_scene(families, 384, pack_px, dice, faces)
        boxes = np.array([facing.box for facing in scene.facings], np.float32).reshape(-1, 4)
        visible = np.array([facing.visible for facing in scene.facings])
        packs, ignored = boxes[visible >= 0.35], boxes[(visible < 0.35) & (visible > 0.15)]
        regions = cv2.resize(scene.regions, (96, 96), interpolation=cv2.INTER_AREA)
        shelves.append(LabelledShelf(packed(scene.pixels), packs, ignored, scene.gaps, scene.price_labels, regions))
    return shelves


def draw_families(seed: int, faces: Typefaces) -> list[list[DrawnProduct]]:
    """Families of look-alikes, each product in the studio and on shelves."""
    dice = Dice(seed)
    families = [draw_family(dice, faces, SISTERS) for _ in range(_FAMILIES)]
    # A pack keeps its `front` array in every size, and loses it when fallen or turned.
    products = {id(pack.front): _in_studio(pack, dice) for family in families for pack in family}
    for drawn, outdated in zip(products.values(), _outdated_shots(seed, faces), strict=True):
        drawn.pack_shots.append(outdated)

    def views(family: list[Pack]) -> int:
        return sum(len(products[id(pack.front)].on_shelf) for pack in family)

    for _ in range(60):
        scene = random_scene(sorted(families, key=views)[:10], 448, dice.spread(100, 190), dice, faces)
        for facing in scene.facings:
            product = products.get(id(facing.painted.pack.front))
            if product and facing.visible > 0.5 and len(product.on_shelf) < 5:
                product.on_shelf.append(view_of(scene.pixels, scene.owners == facing.owner, facing.box, facing.painted))
    return [[products[id(pack.front)] for pack in family] for family in families if views(family)]


def _in_studio(pack: Pack, dice: Dice) -> DrawnProduct:
    shots = [_shot(pack, dice, three_quarter) for three_quarter in (False, True)]
    return DrawnProduct(cv2.resize(pack.front[..., :3], (32, 40), interpolation=cv2.INTER_AREA), shots)


def _outdated_shots(seed: int, faces: Typefaces) -> Iterator[View]:
    """The same seed draws the same products again, in another edition."""
    replay, studio = Dice(seed), Dice(seed + 1)
    for _ in range(_FAMILIES):
        three_quarter = studio.chance(0.25)
        for pack in draw_family(replay, faces, SISTERS, edition=studio.new_seed()):
            shot = _shot(pack, studio, three_quarter)
            # Its print has moved, so no spot of it may pass for a spot of today's.
            yield View(shot.jpeg, np.where(shot.print_xy > OFF_PRINT, shot.print_xy + 5, shot.print_xy))


def _shot(pack: Pack, dice: Dice, three_quarter: bool) -> View:
    canvas, painted = pack_shot(pack, dice, three_quarter)
    x, y, width, height = cv2.boundingRect(((canvas.pixels.min(2) < 250) | (canvas.owners > 0)).astype(np.uint8))
    return view_of(canvas.pixels, canvas.owners > 0, (x, y, x + width, y + height), painted)


def view_of(pixels: Pixels, showing: Array, box: tuple[int, int, int, int], painted: PaintedPack) -> View:
    size = np.subtract(box[2:], box[:2])
    corner, step = box[:2] - VIEW_MARGIN * size, (1 + 2 * VIEW_MARGIN) * size / VIEW_SIZE_WH
    warp = np.array([[step[0], 0, corner[0] + step[0] / 2 - 0.5], [0, step[1], corner[1] + step[1] / 2 - 0.5]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    crop = cv2.warpAffine(pixels, warp, VIEW_SIZE_WH, flags=flags, borderMode=cv2.BORDER_REPLICATE)
    grid = np.dstack(np.meshgrid(*(np.arange(2, side, 4) for side in VIEW_SIZE_WH)))
    points = (corner + grid * step).reshape(-1, 2)
    x, y = points.clip(0, np.array(showing.shape[::-1]) - 1).astype(int).T
    print_xy = np.where(showing[y, x, None], painted.print_xy(points), OFF_PRINT)
    return View(packed(crop), print_xy.reshape(grid.shape).astype(np.float16))
