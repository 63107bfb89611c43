"""Photos to an Audit."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from endcap.catalog.index import Catalog, opened
from endcap.core.arrays import Array
from endcap.core.audit import Audit, PhotoAudit
from endcap.core.bay import Bay
from endcap.core.errors import EndcapError, nothing_readable
from endcap.core.methods import GapMethod, Method, Recogniser, Suppression
from endcap.core.product import Problem
from endcap.core.progress import Progress, silent
from endcap.core.threads import each
from endcap.io.folders import PathLike, find_pictures
from endcap.io.images import read_picture
from endcap.models.features import Looks
from endcap.shelf.joining import Glimpse, join
from endcap.shelf.layout import lay_out
from endcap.shelf.panorama import paste_together
from endcap.shelf.sighting import Sighting
from endcap.shelf.stages import Stages
from endcap.shelf.unknowns import LookGroups, numbered_by_size

MOST_BAY_PHOTOS = 60
_Seen = tuple[Sighting, Looks | None, list[PhotoAudit], list[Array]]
"""A picture's sighting and looks, and the photos that make it up, each with its map to the picture."""


def audit(
    photos: PathLike | Iterable[PathLike],
    catalog: Catalog | PathLike | None = None,
    *,
    bay: bool = False,
    method: Method = "detector",
    recogniser: Recogniser | None = None,
    suppression: Suppression | None = None,
    gaps: GapMethod = "combined",
    detector: PathLike | None = None,
    progress: Progress = silent,
) -> Audit:
    """Find and name every facing in the photos, or in the folders of them, and find the shelves and gaps.

    With `bay`, the photos overlap and each facing counts once. A photo that cannot be read is listed in `failures`.
    If none can, EndcapError is raised.
    """
    catalog = None if catalog is None else opened(catalog, progress)
    files = find_pictures(photos, but_not_in=catalog.folder if catalog else None)
    if bay and len(files) > MOST_BAY_PHOTOS:
        raise EndcapError(f"{len(files)} photos are over the limit of {MOST_BAY_PHOTOS} for one bay")
    stages = Stages(catalog, method, recogniser, suppression, gaps, Path(detector) if detector else None, progress)

    if bay and len(files) > 1:
        results = _joined(files, stages, progress)
    else:
        results = each(partial(_alone, stages), files, progress, "Auditing")
    laid_out, failures, groups = [], [], LookGroups()
    for result in results:
        if isinstance(result, Problem):
            failures.append(result)
            continue
        sighting, looks, originals, placements = result
        laid_out.append(lay_out(replace(sighting, photo=groups.assign(sighting.photo, looks)), originals, placements))
    if not laid_out:
        raise nothing_readable(failures)

    by_file = {photo.file: photo for _, some in laid_out for photo in some}
    done, bays = [by_file[str(file)] for file in files if str(file) in by_file], [one for one, _ in laid_out]
    found = Audit(tuple(done), (), tuple(failures), method, tuple(bays), _warnings(done, bays if bay else []), bay)
    return numbered_by_size(found if catalog is None else _with_products(found, catalog))


def _alone(stages: Stages, file: Path) -> _Seen:
    sighting, looks = stages.sight(str(file), read_picture(file))
    return sighting, looks, [sighting.photo], [np.eye(3)]


def _together(stages: Stages, group: tuple[list[Glimpse], list[Array]]) -> _Seen:
    photos = [glimpse.photo for glimpse in group[0]]
    if len(photos) == 1:
        return _alone(stages, Path(photos[0].file))
    panorama, placements = paste_together(*group)
    return *stages.sight("", panorama), photos, placements


def _joined(files: list[Path], stages: Stages, progress: Progress) -> Iterator[_Seen | Problem]:
    glimpses = list(each(lambda file: stages.glimpse(str(file), read_picture(file)), files, progress, "Reading"))
    yield from (glimpse for glimpse in glimpses if isinstance(glimpse, Problem))
    groups = join([glimpse for glimpse in glimpses if isinstance(glimpse, Glimpse)], progress)
    yield from each(partial(_together, stages), groups, progress, "Auditing")


def _warnings(photos: list[PhotoAudit], joined: list[Bay]) -> tuple[Problem, ...]:
    apart = [
        Problem(view.file, "overlap unclear, so counted apart: retake with a third of each photo in the next")
        for part in joined[1:]
        for view in part.views
    ]
    return (*(Problem(photo.file, retake.advice) for photo in photos for retake in photo.retakes), *apart)


def _with_products(found: Audit, catalog: Catalog) -> Audit:
    mentioned = {sku for photo in found.photos for f in photo.facings for sku in (f.sku, *f.candidates)}
    products = tuple(product for sku, product in catalog.products.items() if sku in mentioned)
    heights = {product.sku: product.height_mm for product in products if product.height_mm}
    bays = tuple(replace(bay, mm_per_pixel=bay.scale_from(heights)) for bay in found.bays)
    return replace(found, products=products, bays=bays, failures=(*catalog.failures, *found.failures))
