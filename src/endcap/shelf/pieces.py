"""The part of an audit that needs no other photos than a bay's own, and so can be done anywhere, in any order."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from endcap.core.arrays import Array
from endcap.core.audit import PhotoAudit
from endcap.core.bay import Bay
from endcap.core.product import Problem
from endcap.core.progress import Progress
from endcap.core.threads import each
from endcap.io.readers import Reader
from endcap.models.features import Looks, describe
from endcap.shelf.joining import Glimpse, join
from endcap.shelf.layout import lay_out
from endcap.shelf.panorama import paste_together
from endcap.shelf.sighting import Sighting
from endcap.shelf.stages import Stages


@dataclass(frozen=True)
class Piece:
    bay: Bay
    photos: tuple[PhotoAudit, ...]
    unknown: Looks
    """Packed, clearest first. Until the pieces are put together, an unknown facing's `group` is its row here."""


def piece_of(stages: Stages, read: Reader, file: str) -> Piece:
    sighting, looks = stages.sight(file, read(file))
    return _laid_out(sighting, looks, [sighting.photo], [np.eye(3)])


def joined_pieces(stages: Stages, read: Reader, files: Sequence[str], progress: Progress) -> Iterator[Piece | Problem]:
    """One for each group of photos that overlap, largest first."""
    glimpses = list(each(lambda file: stages.glimpse(file, read(file)), files, progress, "Reading"))
    yield from (glimpse for glimpse in glimpses if isinstance(glimpse, Problem))
    groups = join([glimpse for glimpse in glimpses if isinstance(glimpse, Glimpse)], progress)
    yield from each(partial(_together, stages, read), groups, progress, "Auditing")


def _together(stages: Stages, read: Reader, group: tuple[list[Glimpse], list[Array]]) -> Piece:
    photos = [glimpse.photo for glimpse in group[0]]
    if len(photos) == 1:
        return piece_of(stages, read, photos[0].file)
    panorama, placements = paste_together(*group, read)
    return _laid_out(*stages.sight("", panorama), photos, placements)


def _laid_out(sighting: Sighting, looks: Looks | None, photos: list[PhotoAudit], placements: list[Array]) -> Piece:
    facings = list(sighting.photo.facings)
    unknown = [row for row, facing in enumerate(facings) if facing.status == "unknown" and looks is not None]
    unknown.sort(key=lambda row: -facings[row].confidence)
    for place, row in enumerate(unknown):
        facings[row] = replace(facings[row], group=place)
    bay, photos = lay_out(replace(sighting, photo=replace(sighting.photo, facings=tuple(facings))), photos, placements)
    return Piece(bay, tuple(photos), (looks[np.array(unknown)] if looks and unknown else describe([])).packed())
