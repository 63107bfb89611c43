"""Photos to an Audit."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from endcap.catalog.index import Catalog, opened
from endcap.core.audit import Audit, PhotoAudit
from endcap.core.bay import Bay
from endcap.core.errors import EndcapError, nothing_readable
from endcap.core.methods import GapMethod, Method, Recogniser, Suppression
from endcap.core.product import Problem
from endcap.core.progress import Progress, silent
from endcap.core.threads import each
from endcap.io.folders import PathLike, find_pictures
from endcap.shelf.joining import join
from endcap.shelf.layout import lay_out
from endcap.shelf.stages import Stages
from endcap.shelf.unknowns import LookGroups, numbered_by_size

MOST_BAY_PHOTOS = 60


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

    waiting, laid_out, failures, groups = [], [], [], LookGroups()
    for result in each(stages.sight, files, progress, "Auditing photos"):
        if isinstance(result, Problem):
            failures.append(result)
            continue
        sighting, looks = result
        sighting = replace(sighting, photo=groups.assign(sighting.photo, looks))
        if bay:
            waiting.append(sighting)
        else:
            laid_out.append(lay_out([sighting], [sighting.straightening]))
    laid_out += [lay_out(*joined) for joined in join(waiting, progress)]
    if not laid_out:
        raise nothing_readable(failures)

    by_file = {photo.file: photo for _, some in laid_out for photo in some}
    done, bays = [by_file[str(file)] for file in files if str(file) in by_file], [one for one, _ in laid_out]
    found = Audit(tuple(done), (), tuple(failures), method, tuple(bays), _warnings(done, bays if bay else []), bay)
    return numbered_by_size(found if catalog is None else _with_products(found, catalog))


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
