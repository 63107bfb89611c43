"""A user's labelled photos, in COCO's JSON form."""

import math
import unicodedata
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath

from endcap.core.arrays import Boxes
from endcap.core.boxes import Box, as_boxes
from endcap.core.errors import BadFileError
from endcap.io.folders import name_key
from endcap.io.typed_json import read_json


@dataclass(frozen=True)
class LabelledPhoto:
    file: str
    skus: list[str]
    boxes: Boxes
    ignored: Boxes
    """The `iscrowd` regions, where a find is neither right nor wrong."""

    def find_among(self, files: "FilesByName") -> str | None:
        """The file with this name; if several have it, the one whose folders agree too."""
        parts = _parts(self.file)
        named = files.get(parts[-1], [])
        fitting = named if len(named) < 2 else [file for file in named if _parts(file)[-len(parts) :] == parts]
        if len(named) > 1 and len(fitting) != 1:
            raise BadFileError(self.file, f"the labels could mean {named[0]} or {named[1]}")
        return fitting[0] if fitting else None


FilesByName = dict[str, list[str]]


def by_name(files: list[str]) -> FilesByName:
    named = defaultdict(list)
    for file in files:
        named[_parts(file)[-1]].append(file)
    return named


@dataclass(frozen=True)
class Labels:
    photos: list[LabelledPhoto]
    skus: list[str]


@dataclass
class _Image:
    id: int | str
    file_name: str


@dataclass
class _Category:
    id: int | str
    name: str | int


@dataclass
class _Annotation:
    image_id: int | str
    category_id: int | str
    bbox: Box
    iscrowd: bool = False

    def box(self) -> Box:
        x, y, width, height = self.bbox
        return x, y, x + width, y + height


@dataclass
class _Coco:
    images: list[_Image]
    categories: list[_Category]
    annotations: list[_Annotation]


def read_labels(path: Path) -> Labels:
    coco = read_json(path, _Coco, "COCO labels")
    names = {str(category.id): unicodedata.normalize("NFC", str(category.name).strip()) for category in coco.categories}
    by_image: dict[str, list[_Annotation]] = {str(image.id): [] for image in coco.images}
    for number, note in enumerate(coco.annotations, start=1):
        if str(note.image_id) not in by_image or not (note.iscrowd or str(note.category_id) in names):
            raise BadFileError(path, f"annotation {number} has an image_id or category_id that is not listed")
        if not (all(map(math.isfinite, note.bbox)) and min(note.bbox[2:]) > 0):
            raise BadFileError(path, f"annotation {number} has a box with no size or place")
        by_image[str(note.image_id)].append(note)
    photos = []
    for image in coco.images:
        packs = [note for note in by_image[str(image.id)] if not note.iscrowd]
        ignored = as_boxes([note.box() for note in by_image[str(image.id)] if note.iscrowd])
        skus = [names[str(note.category_id)] for note in packs]
        photos.append(LabelledPhoto(image.file_name, skus, as_boxes([note.box() for note in packs]), ignored))
    if not any(photo.skus for photo in photos):
        raise BadFileError(path, "labels no packs")
    return Labels(photos, [name for name in names.values() if name != "_ignore"])


def _parts(file: str) -> tuple[str, ...]:
    return PureWindowsPath(name_key(file)).parts or ("",)  # Splits at either kind of slash.
