"""Lays a pack shot over a crop, from the cells that match."""

from dataclasses import dataclass

import numpy as np

from endcap.core.arrays import Array
from endcap.models.features import CELL_XY, GRID_WH, Looks
from endcap.models.matching import cell_table

_PLACES = np.column_stack([CELL_XY, np.ones(len(CELL_XY), np.float32)])
_CORNERS = np.array([[0, 0, 1], [1, 0, 1], [1, 1, 1], [0, 1, 1]])
EVIDENCE_CHANNELS = 15
_STIFFNESS = 0.002
"""How hard the fit is drawn to "no change", so that a few matches cannot fling it away."""


@dataclass(frozen=True)
class Overlays:
    """Parallel arrays, a row for each pair of crop and pack shot."""

    warps: Array
    """Affine, 3 x 2, from the pack shot's fractions to the crop's."""
    rigidity: Array
    """The share of the pack shot that the warp explains: high for a box, low for a crumpled bag or a stranger."""
    evidence: Array
    """A uint8 picture of the pack shot's grid, whose channels say how each cell compares with the crop there."""

    def frames(self, cut_at: Array) -> Array:
        """The pack shots' corners in the photo, given the corners that the crops were cut at."""
        return np.asarray(_CORNERS @ self.warps @ (cut_at[:, [1, 3]] - cut_at[:, :1]) + cut_at[:, :1])


def overlay(crops: Looks, shots: Looks) -> Overlays:
    count, pairs, cells = len(crops), np.arange(len(crops))[:, None], np.arange(len(CELL_XY))
    partners, backwards = np.zeros((2, count, len(CELL_XY)), int)
    fit, crop_fit = np.zeros((2, *partners.shape), np.float32)
    for pair in range(count):
        table = cell_table(crops.cells[pair], shots.cells[pair])
        partners[pair], backwards[pair] = table.argmax(0), table.argmax(1)
        fit[pair], crop_fit[pair] = table[partners[pair], cells], table[cells, backwards[pair]]
    mutual = np.square(CELL_XY[backwards[pairs, partners]] - CELL_XY).sum(2) < 0.11**2
    trust = shots.weights * crops.weights[pairs, partners] * (fit - 0.4).clip(0.01) ** 2 * (mutual + 1e-6)

    targets, warps = CELL_XY[partners], np.tile(np.eye(3, 2), (count, 1, 1))
    for tolerance in (0.3, 0.12, 0.07, 0.05):  # Reweighted least squares, ever stricter with strays.
        weights = trust / (1 + np.square(_PLACES @ warps - targets).sum(2) / tolerance**2) ** 2
        weighted = _PLACES.T * (weights / weights.sum(1, keepdims=True))[:, None]
        warps = np.linalg.solve(
            weighted @ _PLACES + _STIFFNESS * np.eye(3), weighted @ targets + _STIFFNESS * np.eye(3, 2)
        )

    places = _PLACES @ warps
    strays = np.linalg.norm(places - targets, axis=2)
    under = pairs, (places.clip(0, 0.999) * GRID_WH).astype(int) @ [1, GRID_WH[0]]
    in_crop = ((places > 0) & (places < 1)).all(2)
    levels = [
        fit,
        crop_fit[under],
        np.einsum("pcd,pcd->pc", crops.cells[under], shots.cells),
        3 * strays,
        100 * shots.weights,
        100 * crops.weights[under] * in_crop,
        in_crop,
        np.broadcast_to(CELL_XY, places.shape),
    ]
    evidence = np.dstack([(255 * np.dstack(levels)).clip(0, 255).astype(np.uint8), shots.colours, crops.colours[under]])
    rigidity = (shots.weights * (strays < 0.07)).sum(1)
    return Overlays(warps, rigidity, evidence.reshape(count, *GRID_WH[::-1], -1))
