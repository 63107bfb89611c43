"""One photo through the stages: propose, recognise, select, name, and note what lies around."""

from dataclasses import replace
from itertools import repeat
from pathlib import Path

import numpy as np

from endcap.catalog.index import Catalog
from endcap.catalog.trained import trained_model
from endcap.core.arrays import Array, Boxes, Pixels
from endcap.core.boxes import areas, as_boxes, clipped, corners, sizes
from endcap.core.errors import EndcapError
from endcap.core.facing import Facing
from endcap.core.methods import GapMethod, Method, Recogniser, Suppression, ensure_choice
from endcap.core.progress import Progress
from endcap.io.images import Picture
from endcap.models.detector import detector_network
from endcap.models.features import Looks
from endcap.shelf.detection import Scan, scan
from endcap.shelf.joining import Glimpse
from endcap.shelf.naming import Verdict, name_by_chances, name_together
from endcap.shelf.parts import PartsClassifier
from endcap.shelf.proposals import Proposals, proposer
from endcap.shelf.recognition import looks_in, read_packs, refined_boxes
from endcap.shelf.sighting import Sighting
from endcap.shelf.suppression import graph, greedy
from endcap.shelf.surroundings import sighting_of

_SURELY_A_PACK = 0.5
"""A weaker proposal is reported only if the catalogue knows it."""
_GROWN, _CLEAR = 1.2, 0.72
_UNKNOWN = Verdict("unknown", (), 0)
_OWN_NAMES = ("votes", "fcn")
"""These methods name what they find."""


class Stages:
    """A choice of stages, ready for any number of photos and threads."""

    def __init__(
        self,
        catalog: Catalog | None,
        method: Method,
        recogniser: Recogniser | None,
        suppression: Suppression | None,
        gaps: GapMethod,
        detector: Path | None,
        progress: Progress,
    ) -> None:
        for choice, choices in (
            (method, Method),
            (recogniser, Recogniser),
            (suppression, Suppression),
            (gaps, GapMethod),
        ):
            if choice is not None:
                ensure_choice(choice, choices)
        if recogniser in _OWN_NAMES and recogniser != method:
            raise EndcapError(f"the {recogniser} recogniser needs the {recogniser} method")
        self._catalog, self._gaps, self._detector = catalog, gaps, detector_network(detector)
        self._propose = proposer(method, catalog, progress)
        self._recogniser = recogniser or (method if method in _OWN_NAMES else "patches")
        if recogniser == "parts":
            if catalog is None:
                raise EndcapError("the parts recogniser needs a catalogue")
            self._parts = PartsClassifier(trained_model(catalog, "parts"), catalog)
        self._suppress = greedy if suppression == "greedy" else graph

    def sight(self, file: str, picture: Picture) -> tuple[Sighting, Looks | None]:
        """With each facing's look, if any is unknown."""
        scanned = scan(picture.pixels, self._detector)
        facings, looks = self._facings(picture.pixels, scanned)
        return sighting_of(file, picture, facings, scanned, self._gaps), looks

    def glimpse(self, file: str, picture: Picture) -> Glimpse:
        """Enough of a photo to join it to others, and to judge it. Nothing is named."""
        scanned = scan(picture.pixels, self._detector)
        packs = scanned.packs[scanned.packs.scores >= _SURELY_A_PACK]
        facings = list(map(_facing, clipped(packs.boxes, *picture.pixels.shape[1::-1]), packs.scores, repeat(_UNKNOWN)))
        return Glimpse.of(sighting_of(file, picture, facings, scanned, "holes").photo, picture.pixels)

    def _facings(self, photo: Pixels, scanned: Scan) -> tuple[list[Facing], Looks | None]:
        proposals = self._propose(photo, scanned)
        proposals = replace(proposals, boxes=clipped(proposals.boxes, *photo.shape[1::-1]))
        proposals = proposals[sizes(proposals.boxes).min(1) >= 4]
        if self._catalog is None:
            return self._unnamed(photo, proposals[proposals.scores >= _SURELY_A_PACK])
        if self._recogniser == "votes":
            return self._named_by_votes(proposals, self._catalog), None
        if self._recogniser == "patches":
            return self._named_by_patches(photo, proposals, self._catalog)
        if self._recogniser == "parts":
            proposals = replace(proposals, chances=self._parts.chances(photo, corners(proposals.boxes)))
        return self._named_by_chances(photo, proposals, self._catalog)

    def _select(self, boxes: Boxes, scores: Array, labels: Array) -> Array:
        """Weighted by area, so that the pictures printed on a pack cannot add up to outweigh it."""
        return self._suppress(boxes, scores**4 * (areas(boxes) ** 0.75 if self._suppress is graph else 1), labels)

    def _unnamed(self, photo: Pixels, proposals: Proposals) -> tuple[list[Facing], Looks]:
        kept = proposals[self._select(proposals.boxes, proposals.scores, np.zeros(len(proposals.boxes)))]
        facings = list(map(_facing, kept.boxes, kept.scores, repeat(_UNKNOWN)))
        return facings, looks_in(photo, corners(kept.boxes))

    def _named_by_votes(self, proposals: Proposals, catalog: Catalog) -> list[Facing]:
        assert proposals.shots is not None and proposals.frames is not None
        skus = catalog.skus[proposals.shots]
        return [
            replace(
                _facing(proposals.boxes[row], 1, Verdict("named", (skus[row],), float(proposals.scores[row]))),
                frame=tuple(map(tuple, proposals.frames[row].tolist())),
            )
            for row in self._select(proposals.boxes, proposals.scores, skus)
        ]

    def _named_by_chances(self, photo: Pixels, proposals: Proposals, catalog: Catalog) -> tuple[list[Facing], Looks]:
        assert proposals.chances is not None
        quality = proposals.scores * (1 + proposals.chances[:, 1:].max(1)) / 2
        rows = self._select(proposals.boxes, quality, proposals.chances.argmax(1))
        verdicts = name_by_chances(proposals.boxes[rows], proposals.chances[rows], catalog)
        facings = list(filter(_is_shown, map(_facing, proposals.boxes[rows], proposals.scores[rows], verdicts)))
        return facings, looks_in(photo, corners(as_boxes([facing.box for facing in facings])))

    def _named_by_patches(self, photo: Pixels, proposals: Proposals, catalog: Catalog) -> tuple[list[Facing], Looks]:
        readings = read_packs(photo, proposals.boxes, catalog)
        boxes = clipped(refined_boxes(readings, catalog), *photo.shape[1::-1])
        # Half a pack grows only part of the way at first, and two such halves would count as two.
        if len(
            grown := np.flatnonzero((areas(boxes) > _GROWN * areas(readings.boxes)) & (readings.scores[:, 0] > _CLEAR))
        ):
            boxes[grown] = clipped(
                refined_boxes(read_packs(photo, boxes[grown], catalog), catalog), *photo.shape[1::-1]
            )
        readings = replace(readings, boxes=boxes)
        quality = proposals.scores * np.interp(readings.scores[:, 0], (0.5, 0.85), (0.6, 1))
        kept = self._select(readings.boxes, quality, catalog.skus[readings.shots[:, 0]])
        kept = kept[sizes(readings.boxes[kept]).min(1) >= 4]
        readings, scores = readings[kept], proposals.scores[kept]
        facings = list(map(_facing, readings.boxes, scores, name_together(readings, scores, catalog)))
        shown = np.flatnonzero(list(map(_is_shown, facings)))
        return [facings[row] for row in shown], readings.looks[shown]


def _is_shown(facing: Facing) -> bool:
    return facing.status != "unknown" or facing.confidence >= _SURELY_A_PACK


def _facing(box: Boxes, pack_score: float, verdict: Verdict) -> Facing:
    if verdict.status == "named":
        return Facing(
            tuple(box.tolist()), verdict.skus[0], round(verdict.confidence, 3), "named", chances=verdict.chances
        )
    candidates = verdict.skus if verdict.status == "ambiguous" else ()
    return Facing(
        tuple(box.tolist()), None, round(float(pack_score), 3), verdict.status, candidates, chances=verdict.chances
    )
