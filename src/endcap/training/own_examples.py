"""Draws what the networks of one catalogue learn from, a shard at a time."""

from dataclasses import dataclass

import cv2
import numpy as np

from endcap.catalog.index import Catalog
from endcap.catalog.trained import classes_of
from endcap.core.arrays import Array, Boxes, Pixels
from endcap.core.boxes import as_boxes
from endcap.io.images import on_white
from endcap.models.features import fitted
from endcap.synthetic.bays import packs_from
from endcap.synthetic.canvas import Canvas
from endcap.synthetic.chance import Dice
from endcap.synthetic.lettering import Typefaces
from endcap.synthetic.packs import Pack
from endcap.synthetic.solids import PaintedPack
from endcap.synthetic.stand_ins import held_up, stocked_with, strangers_to
from endcap.training.examples import View, packed, view_of

SHELVES_A_SHARD = 40
_SHELF_SIDE, _PACK_SIDE = 448, 256
STRANGER = -1


@dataclass(frozen=True)
class NamedShelf:
    jpeg: Array
    owners: Array
    """Per pixel, a row of the arrays below. Row 0 stands for no pack."""
    boxes: Boxes
    classes: Array
    visible: Array


@dataclass(frozen=True)
class NamedView:
    view: View
    shot: int
    """A row of the catalogue, or STRANGER."""


class Range:
    """A catalogue's products, ready to draw. Class 0 is for everything else."""

    def __init__(self, catalog: Catalog) -> None:
        self._packs = packs_from(catalog, _PACK_SIDE)
        self._shots = {id(pack.side): shot for shot, pack in enumerate(self._packs)}
        self.skus = classes_of(catalog)
        numbers = {sku: number for number, sku in enumerate(self.skus, start=1)}
        self.classes = np.array([*(numbers[sku] for sku in catalog.skus), 0])
        """For each pack shot, and last for STRANGER."""
        self.templates: Pixels = np.stack([fitted(on_white(pack.front)) for pack in self._packs])

    def draw_shelves(self, seed: int, faces: Typefaces) -> list[NamedShelf]:
        dice, shelves = Dice(seed), []
        strangers = strangers_to(self._packs, dice, faces)
        for _ in range(SHELVES_A_SHARD):
            scene = stocked_with(self._packs, strangers, _SHELF_SIDE, dice.spread(105, 150), dice, faces)
            rows = np.zeros(scene.owners.max() + 1, np.int16)
            rows[[facing.owner for facing in scene.facings]] = np.arange(len(scene.facings)) + 1
            boxes = as_boxes([(0, 0, 1, 1), *(facing.box for facing in scene.facings)])
            classes = self.classes[[STRANGER, *(self._shot_of(facing.painted.pack) for facing in scene.facings)]]
            visible = np.array([1, *(facing.visible for facing in scene.facings)])
            shelves.append(NamedShelf(packed(scene.pixels), rows[scene.owners], boxes, classes, visible))
        return shelves

    def draw_views(self, seed: int, faces: Typefaces) -> list[NamedView]:
        """Packs on shelves, and as many again in a hand."""
        dice, views = Dice(seed), []
        strangers = strangers_to(self._packs, dice, faces)
        for _ in range(SHELVES_A_SHARD // 2):
            scene = stocked_with(self._packs, strangers, _SHELF_SIDE, dice.spread(100, 170), dice, faces)
            for facing in scene.facings:
                if facing.visible > 0.5:
                    view = view_of(scene.pixels, scene.owners == facing.owner, facing.box, facing.painted)
                    views.append(NamedView(view, self._shot_of(facing.painted.pack)))
            for _ in range(12):
                pack = dice.choice(self._packs if dice.chance(0.9) else strangers)
                x, y = (dice.randrange(_SHELF_SIDE - 288) for _ in range(2))
                canvas, painted = held_up(pack, scene.pixels[y : y + 288, x : x + 288], dice)
                views.append(NamedView(_loose_view(canvas, painted, dice), self._shot_of(pack)))
        return views

    def _shot_of(self, pack: Pack) -> int:
        return self._shots.get(id(pack.side), STRANGER)


def _loose_view(canvas: Canvas, painted: PaintedPack, dice: Dice) -> View:
    x, y, width, height = cv2.boundingRect(canvas.owners.astype(np.uint8))
    wide, high = (round(max(width, height) * dice.uniform(*margin)) for margin in ((0, 0.22), (-0.05, 0.12)))
    return view_of(canvas.pixels, canvas.owners > 0, (x - wide, y - high, x + width + wide, y + height + high), painted)
