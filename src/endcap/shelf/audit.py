"""Photos to an Audit."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

from endcap.catalog.index import Catalog, opened
from endcap.core.audit import Audit, PhotoAudit
from endcap.core.bay import Bay
from endcap.core.errors import EndcapError, nothing_readable
from endcap.core.methods import GapMethod, Method, Recogniser, Suppression
from endcap.core.product import Problem
from endcap.core.progress import Progress, silent
from endcap.core.threads import each
from endcap.io.folders import PathLike, find_pictures
from endcap.io.readers import from_disk
from endcap.shelf.pieces import Piece, joined_pieces, piece_of
from endcap.shelf.stages import Stages
from endcap.shelf.unknowns import LookGroups, regrouped, regrouped_bay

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
    files = list(map(str, find_pictures(photos, but_not_in=catalog.folder if catalog else None)))
    stages = Stages(catalog, method, recogniser, suppression, gaps, Path(detector) if detector else None, progress)
    if are_joined(files, bay):
        pieces = joined_pieces(stages, from_disk, files, progress)
    else:
        pieces = each(partial(piece_of, stages, from_disk), files, progress, "Auditing")
    return put_together(pieces, files, catalog, method, bay)


def are_joined(files: Sequence[str], bay: bool) -> bool:
    if bay and len(files) > MOST_BAY_PHOTOS:
        raise EndcapError(f"{len(files)} photos are over the limit of {MOST_BAY_PHOTOS} for one bay")
    return bay and len(files) > 1


def put_together(
    pieces: Iterable[Piece | Problem],
    files: Sequence[str],
    catalog: Catalog | None,
    method: Method,
    joined: bool,
    keep: Callable[[Iterable[Any]], Any] = tuple,
) -> Audit:
    """The pieces come in the files' order. `keep` stores whatever grows with the photos."""
    failures, sizes, mentioned, groups = list[Problem](), Counter[int](), set[str | None](), LookGroups()

    def grouped() -> Iterator[tuple[Bay, tuple[PhotoAudit, ...], list[int]]]:
        for piece in pieces:
            if isinstance(piece, Problem):
                failures.append(piece)
                continue
            own, facings = groups.assign(piece.unknown), [f for photo in piece.photos for f in photo.facings]
            sizes.update(own[facing.group] for facing in facings if facing.group is not None)
            mentioned.update(sku for facing in facings for sku in (facing.sku, *facing.candidates))
            yield piece.bay, piece.photos, own

    with threadpool_limits(1, "blas"):
        if not (parts := keep(grouped())):
            raise nothing_readable(failures)
    by_size = {group: number for number, (group, _) in enumerate(sizes.most_common(), start=1)}
    products = tuple(p for p in catalog.products.values() if p.sku in mentioned) if catalog else ()
    heights = {product.sku: product.height_mm for product in products if product.height_mm}
    bays = keep(
        replace(regrouped_bay(bay, list(map(by_size.get, own))), mm_per_pixel=bay.scale_from(heights))
        for bay, _, own in parts
    )
    done = (
        replace(p, facings=regrouped(p.facings, list(map(by_size.get, own)))) for _, some, own in parts for p in some
    )
    photos = keep(sorted(done, key=lambda photo: files.index(photo.file)) if joined else done)
    failures = [*(catalog.failures if catalog else ()), *failures]
    return Audit(photos, products, tuple(failures), method, bays, _warnings(photos, bays if joined else ()), joined)


def _warnings(photos: Sequence[PhotoAudit], joined: Sequence[Bay]) -> tuple[Problem, ...]:
    apart = [
        Problem(view.file, "overlap unclear, so counted apart: retake with a third of each photo in the next")
        for part in joined[1:]
        for view in part.views
    ]
    return (*(Problem(photo.file, retake.advice) for photo in photos for retake in photo.retakes), *apart)
