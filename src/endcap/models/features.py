"""Describes crops of packs cell by cell, and compares the descriptions."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache

import cv2
import numpy as np

from endcap.core.arrays import Array, Pixels
from endcap.core.pixels import stretched
from endcap.models.runtime import WEIGHTS, Network

OUTPUTS = ("cells", "on_pack", "weights", "vector")
CROP_WH = (128, 160)
GRID_WH = (16, 20)
CELL_DEPTH, VECTOR_DEPTH = 64, 768
DRIFT_COST = 0.5
"""Similarity lost by a pair of cells per squared crop size between their places."""
CROP_SHARE = 0.65
"""Of a match score. The crop's cells count for more than the pack shot's, since part of a pack is often hidden."""

CELL_XY = ((np.dstack(np.meshgrid(*map(np.arange, GRID_WH))) + 0.5) / GRID_WH).reshape(-1, 2).astype(np.float32)
"""Each cell's centre, as fractions of the crop."""
CELL_STEPS = 200
_BATCH = 8


@dataclass(frozen=True)
class Looks:
    """Parallel arrays, a row for each crop."""

    cells: Array
    """A unit descriptor per cell."""
    weights: Array
    """How much each cell tells; they add up to 1, and cells off the pack have next to none."""
    colours: Array
    """Each cell's mean RGB."""
    vectors: Array
    """One unit vector for the whole crop, good enough to shortlist."""

    def __len__(self) -> int:
        return len(self.cells)

    def __getitem__(self, rows: Array | slice) -> "Looks":
        return Looks(self.cells[rows], self.weights[rows], self.colours[rows], self.vectors[rows])

    def packed(self) -> "Looks":
        """A quarter of the size, for keeping."""
        return replace(self, cells=(self.cells * CELL_STEPS).round().clip(-127, 127).astype(np.int8))

    def unpacked(self) -> "Looks":
        return replace(self, cells=self.cells / np.float32(CELL_STEPS))


@cache
def feature_network() -> Network:
    return Network(WEIGHTS / "features.onnx", OUTPUTS, CROP_WH)


def fitted(pixels: Pixels) -> Pixels:
    return stretched(pixels, *CROP_WH)


def brightened(crop: Pixels) -> Pixels:
    """A pack deep in a shelf is far darker than its pack shot."""
    brightest = np.sort(crop[::8, ::8].max(2), axis=None)[-10]
    return cv2.convertScaleAbs(crop, alpha=float(np.clip(240 / max(brightest, 1), 1, 5)))


def describe(crops: Sequence[Pixels]) -> Looks:
    """Each crop must already be `fitted`."""
    if not crops:
        cells, vectors = np.zeros((0, len(CELL_XY), CELL_DEPTH), np.float32), np.zeros((0, VECTOR_DEPTH), np.float32)
        return Looks(cells, cells[..., 0], cells[..., :3].astype(np.uint8), vectors)
    crops = [brightened(crop) for crop in crops]
    batches = [feature_network()(np.stack(crops[start : start + _BATCH])) for start in range(0, len(crops), _BATCH)]
    cells, _, weights, vectors = (np.concatenate(part) for part in zip(*batches, strict=True))
    colours = np.stack([cv2.resize(crop, GRID_WH, interpolation=cv2.INTER_AREA).reshape(-1, 3) for crop in crops])
    return Looks(cells, weights, colours, vectors)
