"""Runs a fully convolutional classifier over an image pyramid, and merges the levels' maps."""

import math
from dataclasses import dataclass

import cv2
import numpy as np
import scipy

from endcap.core.arrays import Array, Pixels
from endcap.core.pixels import stretched
from endcap.models.runtime import Network

FCN_FILE, FCN_OUTPUTS = "fcn.onnx", ("classes", "centres", "reaches")
STRIDE = 16
PACK_PX = 96
"""The root of the area of the packs that the classifier answers to."""
LEVEL_STEP = 1.5
_MOST_ENLARGEMENT, _MOST_PIXELS, _LEAST_SIDE = 2.0, 2_500_000, 64
_NEAR_LEVELS = 2


@dataclass(frozen=True)
class Maps:
    """Channels x rows x columns, covering the whole photo."""

    classes: Array
    """Chances, of "none of them" first."""
    centres: Array
    """One channel, from 0 at a pack's edge to 1 at its middle."""
    reaches: Array
    """From each cell's middle to its pack's left, top, right and bottom, as fractions of the photo."""


def pyramid(photo: Pixels, network: Network, most_enlargement: float = _MOST_ENLARGEMENT) -> list[Maps]:
    """Finest first. Each level is a whole number of cells, so each cell lies at its window's centre."""
    size = np.array(photo.shape[1::-1])
    wanted, levels = size * min(most_enlargement, math.sqrt(_MOST_PIXELS / size.prod())), list[Maps]()
    while wanted.min() >= _LEAST_SIDE or not levels:
        levels.append(level(photo, network, wanted))
        wanted /= LEVEL_STEP
    return levels


def level(photo: Pixels, network: Network, size_wh: Array) -> Maps:
    width, height = ((size_wh / STRIDE).round().clip(1).astype(int) * STRIDE).tolist()
    classes, centres, reaches = (maps[0] for maps in network(stretched(photo, width, height)[None]))
    sides = np.array([width, height] * 2, np.float32)[:, None, None]
    return Maps(scipy.special.softmax(classes, 0), scipy.special.expit(centres), reaches / sides)


def merged(levels: list[Maps]) -> Maps:
    """On twice the grid of the level that answers most. A soft maximum, since a mean would drown the right level."""
    # A coarse level's few cells can all be wrong together, and a fine level's many can add up from noise.
    answers = np.array([(maps.centres**2 * maps.classes[1:].max(0)).sum() / maps.centres.size**0.5 for maps in levels])
    best = int(answers.argmax())
    rows, columns = 2 * np.array(levels[best].centres.shape[1:])
    sums, total = [np.zeros(1, np.float32)] * 3, np.zeros(1, np.float32)
    for near in range(max(0, best - _NEAR_LEVELS), min(len(levels), best + _NEAR_LEVELS + 1)):
        parts = [resampled(part, columns, rows) for part in vars(levels[near]).values()]
        weights = (parts[1] * (1.1 - parts[0][0]) + 1e-3) ** 3 * float((answers[near] + 1e-9) / (answers[best] + 1e-9))
        sums, total = [so_far + weights * part for so_far, part in zip(sums, parts, strict=True)], total + weights
    return Maps(*(part / total for part in sums))


def resampled(maps: Array, columns: int, rows: int) -> Array:
    return np.stack([cv2.resize(channel, (columns, rows)) for channel in maps])
