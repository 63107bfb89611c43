"""A user's labelled folders as examples for the overhead networks."""

from pathlib import Path

import cv2
import numpy as np

from endcap.core.arrays import Pixels
from endcap.core.errors import BadFileError
from endcap.core.pixels import stretched
from endcap.io.depth import DepthFolder
from endcap.io.folders import find_pictures, name_key
from endcap.io.images import read_levels, read_picture
from endcap.models.overhead import HAND_CLASSES, PROFILE_WH
from endcap.shoppers.appearance import with_depth_channel
from endcap.shoppers.camera import Camera
from endcap.shoppers.depth.background import farthest, floor_under
from endcap.training.overhead.examples import head_example
from endcap.training.overhead.losses import HandExample, HeadExample, LookExample

_PUBLISHED_NAMES = {"positive": "product", "negative": "empty"}
_CROP_PIXELS = 30_000


def own_heads(folder: Path, camera: Camera) -> list[HeadExample]:
    """`depth/` and `masks/` hold files of the same names. A mask is black but for the heads."""
    footage, masks = DepthFolder(folder / "depth", 1, camera.depth_unit_mm), find_pictures(folder / "masks")
    floor, frames = (
        floor_under(farthest(footage.survey()), camera.focal_px, str(folder)),
        {f.stem: f for f in footage.files},
    )
    examples = []
    for file in masks:
        if file.stem not in frames:
            raise BadFileError(file, "no depth frame has its name")
        depth, levels = footage.read(frames[file.stem]), np.atleast_3d(read_levels(file))[..., :3].max(2)
        if levels.shape != depth.shape:
            raise BadFileError(file, "its size is not its depth frame's")
        # Heads that touch stay apart if they have different levels.
        heads = np.zeros(levels.shape, np.int32)
        for level in np.unique(levels[levels > 0]):
            parts = cv2.connectedComponents((levels == level).view(np.uint8))[1]
            heads = np.where(parts, parts + heads.max(), heads)
        examples += [head_example(floor, depth, heads, zoom) for zoom in (0.85, 1, 1.15)]
    return examples


def own_hands(folder: Path, _: Camera) -> list[HandExample]:
    """A folder of crops for each class."""
    examples, numbers = [], {str(name): number for number, name in enumerate(HAND_CLASSES)}
    for file in find_pictures(folder):
        name = name_key(file.parent.name)
        if (number := numbers.get(_PUBLISHED_NAMES.get(name, name))) is None:
            raise BadFileError(file, f"its folder must be named {', '.join(HAND_CLASSES[:-1])} or {HAND_CLASSES[-1]}")
        examples.append((with_depth_channel(read_picture(file, keep_alpha=True).pixels), number))
    return examples


def own_looks(folder: Path, _: Camera) -> list[LookExample]:
    return [list(map(with_depth_channel, crops)) for crops in _people(folder, keep_alpha=True)]


def own_profiles(folder: Path, _: Camera) -> list[LookExample]:
    return [[stretched(crop, *PROFILE_WH) for crop in crops] for crops in _people(folder, keep_alpha=False)]


def _people(folder: Path, keep_alpha: bool) -> list[list[Pixels]]:
    """A folder of crops for each person."""
    people: dict[Path, list[Pixels]] = {}
    for file in find_pictures(folder):
        people.setdefault(file.parent, []).append(read_picture(file, _CROP_PIXELS, keep_alpha).pixels)
    if len(seen_twice := [crops for crops in people.values() if len(crops) > 1]) < 2:
        raise BadFileError(folder, "needs a folder for each of at least two people, with at least two crops in each")
    return seen_twice
