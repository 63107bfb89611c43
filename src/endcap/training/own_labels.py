"""Turns a user's labelled photos into examples for the detector."""

from collections.abc import Iterator
from itertools import product
from pathlib import Path

import numpy as np

from endcap.core.arrays import Boxes, Pixels
from endcap.core.boxes import areas, clipped
from endcap.core.errors import BadFileError
from endcap.core.pixels import scaled
from endcap.core.progress import Progress
from endcap.io.coco import by_name, read_labels
from endcap.io.folders import find_pictures
from endcap.io.images import read_picture
from endcap.training.examples import LabelledShelf, packed

_TILE, _STEP = 416, 300
_PACK_SIZES = (45, 90)


def labelled_tiles(labels: Path, photos: Path, progress: Progress) -> list[LabelledShelf]:
    labelled = read_labels(labels).photos
    files = by_name([str(path) for path in find_pictures(photos)])
    tiles: list[LabelledShelf] = []
    for photo in progress(labelled, "Reading labelled photos"):
        if (file := photo.find_among(files)) is None:
            raise BadFileError(labels, f"{photo.file} is not under {photos}")
        picture = read_picture(Path(file))
        typical = np.median(np.sqrt(areas(photo.boxes))) if len(photo.boxes) else picture.height / 10
        for size in _PACK_SIZES:
            pixels = scaled(picture.pixels, min(2, size / typical * picture.width / picture.pixels.shape[1]))
            scale = pixels.shape[1] / picture.width
            tiles += _tiles(pixels, photo.boxes * scale, photo.ignored * scale)
    return tiles


def _tiles(pixels: Pixels, packs: Boxes, ignored: Boxes) -> Iterator[LabelledShelf]:
    spare = [max(0, side - _TILE) for side in pixels.shape[1::-1]]
    for x, y in product(*(np.linspace(0, room, room // _STEP + 1 + (room > 0)).astype(int) for room in spare)):
        tile = pixels[y : y + _TILE, x : x + _TILE]
        inside, vague = (clipped(boxes - [x, y, x, y], *tile.shape[1::-1]) for boxes in (packs, ignored))
        whole = areas(inside) > 0.4 * areas(packs)
        vague = np.vstack([vague, inside[~whole]])
        yield LabelledShelf(packed(tile), inside[whole], vague[areas(vague) > 0])
