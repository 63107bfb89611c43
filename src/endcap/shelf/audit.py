"""Photos to an Audit."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from endcap.catalog.index import Catalog, opened
from endcap.core.audit import Audit, Facing, PhotoAudit
from endcap.core.errors import nothing_readable
from endcap.core.methods import Method, Recogniser, Suppression
from endcap.core.product import Problem
from endcap.core.progress import Progress, silent
from endcap.core.threads import each
from endcap.io.folders import PathLike, find_pictures
from endcap.io.images import read_picture
from endcap.models.features import Looks
from endcap.shelf.stages import Stages
from endcap.shelf.unknowns import LookGroups, numbered_by_size


def audit(
    photos: PathLike | Iterable[PathLike],
    catalog: Catalog | PathLike | None = None,
    *,
    method: Method = "detector",
    recogniser: Recogniser | None = None,
    suppression: Suppression | None = None,
    detector: PathLike | None = None,
    progress: Progress = silent,
) -> Audit:
    """Find and name every facing in the photos, or in the folders of them.

    A photo that cannot be read is listed in `failures`. If none can, EndcapError is raised.
    """
    catalog = None if catalog is None else opened(catalog, progress)
    files = find_pictures(photos, but_not_in=catalog.folder if catalog else None)
    stages = Stages(catalog, method, recogniser, suppression, Path(detector) if detector else None, progress)

    def one(file: Path) -> tuple[PhotoAudit, Looks | None]:
        picture = read_picture(file)
        facings, looks = stages.facings(picture.pixels)
        zoom = picture.width / picture.pixels.shape[1], picture.height / picture.pixels.shape[0]
        return PhotoAudit(str(file), picture.width, picture.height, tuple(_zoomed(f, *zoom) for f in facings)), looks

    done, failures, groups = [], [], LookGroups()
    for result in each(one, files, progress, "Auditing photos"):
        if isinstance(result, Problem):
            failures.append(result)
        else:
            done.append(_grouped(*result, groups))
    if not done:
        raise nothing_readable(failures)
    mentioned = {sku for photo in done for facing in photo.facings for sku in (facing.sku, *facing.candidates)}
    products = tuple(product for sku, product in catalog.products.items() if sku in mentioned) if catalog else ()
    return Audit(numbered_by_size(done), products, (*(catalog.failures if catalog else ()), *failures), method)


def _zoomed(facing: Facing, across: float, down: float) -> Facing:
    def point(x: float, y: float) -> tuple[float, float]:
        return round(x * across, 1), round(y * down, 1)

    frame = facing.frame and tuple(point(*corner) for corner in facing.frame)
    return replace(facing, box=(*point(*facing.box[:2]), *point(*facing.box[2:])), frame=frame)


def _grouped(photo: PhotoAudit, looks: Looks | None, groups: LookGroups) -> PhotoAudit:
    facings = list(photo.facings)
    for row in sorted(range(len(facings)), key=lambda row: -facings[row].confidence):  # The clearest found the groups.
        if looks is not None and facings[row].status == "unknown":
            facings[row] = replace(facings[row], group=groups.join(looks[row : row + 1]))
    return replace(photo, facings=_in_reading_order(facings))


def _in_reading_order(facings: list[Facing]) -> tuple[Facing, ...]:
    """A pack whose middle is below the foot of a row's first pack starts the next row."""
    rows: list[list[Facing]] = []
    for facing in sorted(facings, key=lambda facing: facing.box[3]):
        if not rows or (facing.box[1] + facing.box[3]) / 2 > rows[-1][0].box[3]:
            rows.append([])
        rows[-1].append(facing)
    return tuple(facing for row in rows for facing in sorted(row, key=lambda facing: facing.box[0]))
