"""Compares what is in each box with the likeliest pack shots."""

from dataclasses import dataclass

import numpy as np

from endcap.catalog.index import Catalog
from endcap.core.arrays import Array, Boxes, Pixels
from endcap.core.boxes import around, corners
from endcap.core.pixels import cut
from endcap.models.alignment import overlay
from endcap.models.features import CROP_WH, Looks, describe
from endcap.models.matching import match_scores

SHORTLIST = 16
_LOOSE, _RIGID = 0.2, 0.6


@dataclass(frozen=True)
class Readings:
    """Parallel arrays, a row for each box."""

    boxes: Boxes
    looks: Looks
    shots: Array
    """Rows of the catalogue, best first."""
    scores: Array

    def __len__(self) -> int:
        return len(self.boxes)

    def __getitem__(self, rows: Array | slice) -> "Readings":
        return Readings(self.boxes[rows], self.looks[rows], self.shots[rows], self.scores[rows])


def looks_in(photo: Pixels, frames: Array) -> Looks:
    return describe([cut(photo, frame, *CROP_WH) for frame in frames])


def read_packs(photo: Pixels, boxes: Boxes, catalog: Catalog) -> Readings:
    looks = looks_in(photo, corners(boxes))
    return Readings(boxes, looks, *ranked_shots(looks, catalog))


def ranked_shots(looks: Looks, catalog: Catalog, shortlist: int = SHORTLIST) -> tuple[Array, Array]:
    """A cheap vector shortlists, so the cost of patch matching does not grow with the catalogue."""
    shots = catalog.shortlist(looks.vectors, shortlist)
    scores = np.reshape(
        [match_scores(looks[n : n + 1], catalog.looks(rows)) for n, rows in enumerate(shots)], shots.shape
    )
    order = np.argsort(-scores, axis=1, kind="stable")
    return np.take_along_axis(shots, order, 1), np.take_along_axis(scores, order, 1)


def refined_boxes(readings: Readings, catalog: Catalog) -> Boxes:
    """Move each box to where its pack shot lies, as far as the fit is rigid enough to believe."""
    if not len(readings):
        return readings.boxes
    overlays = overlay(readings.looks, catalog.looks(readings.shots[:, 0]))
    trust = np.interp(overlays.rigidity, (_LOOSE, _RIGID), (0, 1))[:, None]
    return np.asarray(readings.boxes + trust * (around(overlays.frames(corners(readings.boxes))) - readings.boxes))
