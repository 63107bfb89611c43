"""The four ways to propose boxes, behind one signature."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from endcap.catalog.index import Catalog
from endcap.catalog.trained import trained_model
from endcap.core.arrays import Array, Boxes, Pixels
from endcap.core.boxes import around
from endcap.core.errors import EndcapError
from endcap.core.methods import Method
from endcap.core.progress import Progress
from endcap.shelf.detection import Scan
from endcap.shelf.exemplar import propose_by_exemplar
from endcap.shelf.fcn import Localiser
from endcap.shelf.keypoints import PatternIndex, catalog_index
from endcap.shelf.naming import name_alone
from endcap.shelf.recognition import read_packs
from endcap.shelf.votes.aggregation import find_by_votes

_LEAST_SCORE = 0.35


@dataclass(frozen=True)
class Proposals:
    """Parallel arrays. Votes also know their pack shot and its rotated frame, and a classifier each class's chance."""

    boxes: Boxes
    scores: Array
    shots: Array | None = None
    frames: Array | None = None
    chances: Array | None = None

    def __getitem__(self, rows: Array) -> "Proposals":
        extras = (None if part is None else part[rows] for part in (self.shots, self.frames, self.chances))
        return Proposals(self.boxes[rows], self.scores[rows], *extras)


def proposer(method: Method, catalog: Catalog | None, progress: Progress) -> Callable[[Pixels, Scan], Proposals]:
    if method == "detector":
        return _by_detector
    if catalog is None:
        raise EndcapError(f"the {method} method needs a catalogue")
    if method == "fcn":
        return partial(_by_fcn, Localiser(trained_model(catalog, "fcn")))
    if method == "votes":
        return partial(_by_votes, catalog_index(catalog, "sift", progress))
    return partial(_by_exemplar, catalog_index(catalog, "orb", progress), catalog)


def _by_detector(photo: Pixels, scan: Scan) -> Proposals:
    return Proposals(scan.packs.boxes, scan.packs.scores)[scan.packs.scores >= _LEAST_SCORE]


def _by_fcn(localiser: Localiser, photo: Pixels, scan: Scan) -> Proposals:
    boxes, scores, chances = localiser.find(photo)
    return Proposals(boxes, scores, chances=chances)


def _by_votes(index: PatternIndex, photo: Pixels, scan: Scan) -> Proposals:
    finds = find_by_votes(photo, index)
    frames = np.reshape([find.frame for find in finds], (-1, 4, 2))
    return Proposals(
        around(frames), np.array([find.score for find in finds]), np.array([find.shot for find in finds], int), frames
    )


def _by_exemplar(index: PatternIndex, catalog: Catalog, photo: Pixels, scan: Scan) -> Proposals:
    def classify(boxes: Boxes) -> tuple[Array, Array]:
        readings = read_packs(photo, boxes, catalog)
        skus = [None if verdict.status == "unknown" else verdict.skus[0] for verdict in name_alone(readings, catalog)]
        return np.array(skus, object), readings.scores[:, 0]

    found = propose_by_exemplar(photo, index, catalog, classify)
    return Proposals(found.boxes, found.scores)
