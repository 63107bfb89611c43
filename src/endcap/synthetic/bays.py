"""Tidy, labelled bays of chosen products: for the demo, for tests, and from a user's own pack shots."""

import json
from collections.abc import Mapping, Sequence
from itertools import cycle
from pathlib import Path

import cv2
import numpy as np

from endcap.catalog.cutout import read_cutout
from endcap.catalog.index import Catalog
from endcap.core.arrays import Pixels
from endcap.core.pixels import shrunk
from endcap.io.files import write_text
from endcap.synthetic.canvas import Canvas
from endcap.synthetic.chance import Dice
from endcap.synthetic.lettering import Typefaces
from endcap.synthetic.packs import Pack
from endcap.synthetic.painter import Scene
from endcap.synthetic.shelves import draw_bay
from endcap.synthetic.stocking import Family, Upkeep


def tidy_bay(shelves: Sequence[Sequence[Family]], size_wh: tuple[int, int], width_mm: float, seed: int = 0) -> Scene:
    """`shelves` says what may stand on each, from the top, and repeats until the picture is full."""
    width, height = size_wh
    height_mm = width_mm * height / width
    eye = np.array([0.12, -0.1, -1.6]) * max(width_mm, height_mm)
    canvas = Canvas(np.full((height, width, 3), 205, np.uint8), 0.96 * width / width_mm, eye)
    extent = (-width_mm / 2, -height_mm * 0.5, width_mm / 2, height_mm * 0.38)
    upkeep = Upkeep(disorder=0, gap_share=0.05, spacing=0.04, longest_run=3)
    return draw_bay(canvas, extent, cycle(shelves).__next__, upkeep, Dice(seed), Typefaces())


def packs_from(catalog: Catalog, longest_side: int = 2000) -> list[Pack]:
    """A stand-in for each pack shot, named by its SKU. One whose height is not listed is drawn 200 mm tall."""
    return [
        Pack.from_pack_shot(
            _see_through(shrunk(read_cutout(Path(shot.file)), longest_side)),
            catalog.products[shot.sku].height_mm or 200,
            shot.sku,
        )
        for shot in catalog.shots
    ]


def write_labels(path: Path, scenes: Mapping[str, Scene], skus: Mapping[str, str]) -> None:
    """COCO labels for the packs whose names `skus` maps to a SKU. Those mostly hidden become ignored regions."""
    numbers = {name: number for number, name in enumerate(skus, start=1)}
    images = []
    annotations: list[dict[str, object]] = []
    for image, (file, scene) in enumerate(scenes.items(), start=1):
        images.append({"id": image, "file_name": file, "width": scene.pixels.shape[1], "height": scene.pixels.shape[0]})
        for facing in scene.facings:
            if category := numbers.get(facing.painted.pack.name):
                x0, y0, x1, y1 = facing.box
                note = {"image_id": image, "category_id": category, "bbox": [x0, y0, x1 - x0, y1 - y0]}
                annotations.append({"id": len(annotations) + 1, "iscrowd": int(facing.visible < 0.6), **note})
    categories = [{"id": number, "name": skus[name]} for name, number in numbers.items()]
    write_text(path, json.dumps({"images": images, "categories": categories, "annotations": annotations}))


def _see_through(cutout: Pixels) -> Pixels:
    """The white around the pack's outline becomes transparent."""
    inked = cv2.findNonZero((cutout.min(2) < 245).astype(np.uint8))
    alpha = np.full(cutout.shape[:2], 255 * (inked is None), np.uint8)
    return np.dstack([cutout, alpha if inked is None else cv2.fillConvexPoly(alpha, cv2.convexHull(inked), 255)])
