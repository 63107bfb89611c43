"""Writes everything that an audit gives its reader."""

from pathlib import Path

from endcap.catalog.index import Catalog
from endcap.core.arrays import Pixels
from endcap.core.audit import Audit, PhotoAudit
from endcap.core.boxes import areas, as_boxes
from endcap.core.errors import BadFileError
from endcap.core.facing import Facing
from endcap.core.pixels import shrunk
from endcap.core.product import Problem
from endcap.core.progress import Progress, silent
from endcap.core.threads import each
from endcap.io.audit_json import write_audit
from endcap.io.folders import PathLike, distinct_stems
from endcap.io.images import jpeg_bytes, write_picture
from endcap.io.workbooks import write_table, write_workbook
from endcap.planogram.fixes import fixes
from endcap.planogram.shares import shares
from endcap.reports import tables
from endcap.reports.annotation import annotated
from endcap.reports.page import write_page
from endcap.reports.pictures import StraightPicture, discreet_photo, mask_of

_GROUP_PICTURES, _JOINED_SIDE = 200, 3000


def write_results(audit: Audit, out: PathLike, catalog: Catalog | None = None, progress: Progress = silent) -> Path:
    """Write audit.json, the tables, the pictures and the report, whose path is returned.

    The photos are read again. With the catalogue, the report shows pack shots and the products that were not seen.
    """
    folder, to_fix, share = Path(out), fixes(audit), shares(audit)
    write_audit(audit, folder / "audit.json", fixes=to_fix, shares=share)
    sheets = [tables.fixes(to_fix, audit), tables.shares(share, audit), tables.facings(audit), tables.gaps(audit)]
    for table in sheets:
        write_table(folder / f"{table.name.lower()}.csv", table)
    write_workbook(folder / "results.xlsx", [*sheets[:2], *tables.compliance(audit), *sheets[2:]])

    # Another audit's numbers mean other packs and other bays.
    for stale in (*folder.glob("unknown/group-*.sample.jpg"), *folder.glob("straightened/bay-*.jpg")):
        stale.unlink()
    painter = _Painter(audit, folder)
    jobs = range(1, len(audit.bays) + 1)
    drawn = (found for found in each(painter.draw, jobs, progress, "Writing results") if not isinstance(found, Problem))
    write_page(
        audit, catalog, to_fix, share, (item for found in drawn for item in found.items()), folder / "report.html"
    )
    return folder / "report.html"


class _Painter:
    """Reads each photo once, for all the pictures that it is in."""

    def __init__(self, audit: Audit, folder: Path) -> None:
        self._audit, self._folder, self._samples = audit, folder, _group_samples(audit)
        self._numbers = {photo.file: number for number, photo in enumerate(audit.photos)}
        self._stems = list(distinct_stems(self._numbers))
        self._side = 1600 if len(audit.photos) <= 40 else 1000  # The report should stay small enough to forward.

    def draw(self, bay_number: int) -> dict[str, bytes | None]:
        """The report's JPEGs, by the name of their style; None for a photo that can no longer be read."""
        bay, jpegs = self._audit.bays[bay_number - 1], dict[str, bytes | None]()
        straight = StraightPicture(bay, _JOINED_SIDE if len(bay.views) > 1 else self._side)
        for view in bay.views:
            number = self._numbers[view.file]
            try:
                small = self._draw_photo(self._audit.photos[number], self._stems[number])
            except BadFileError:
                jpegs[f"p{number}"] = None
                continue
            jpegs[f"p{number}"] = jpeg_bytes(small, 72)
            straight.add(view, small)
        write_picture(self._folder / "straightened" / f"bay-{bay_number}.jpg", straight.pixels)
        if self._audit.compliance or len(bay.views) > 1:
            jpegs[f"b{bay_number}"] = jpeg_bytes(shrunk(straight.pixels, self._side), 72)
        return jpegs

    def _draw_photo(self, photo: PhotoAudit, stem: str) -> Pixels:
        pixels = discreet_photo(photo)
        write_picture(self._folder / "annotated" / f"{stem}.annotated.jpg", annotated(pixels, photo))
        for facing in photo.facings:
            if facing.group is not None and self._samples.get(facing.group) is facing:
                x0, y0, x1, y1 = (int(edge * pixels.shape[1] / photo.width) for edge in facing.box)
                write_picture(
                    self._folder / "unknown" / f"group-{facing.group}.sample.jpg", pixels[y0 : y1 + 1, x0 : x1 + 1]
                )
        small = shrunk(pixels, self._side)
        write_picture(
            self._folder / "gap-masks" / f"{stem}.png", mask_of(tuple(gap.outline for gap in photo.gaps), photo, small)
        )
        return small


def _group_samples(audit: Audit) -> dict[int, Facing]:
    """The clearest facing of each of the largest groups."""
    grouped = [f for photo in audit.photos for f in photo.facings if f.group is not None and f.group <= _GROUP_PICTURES]
    clarity = areas(as_boxes([facing.box for facing in grouped])) * [facing.confidence**4 for facing in grouped]
    return {grouped[row].group or 0: grouped[row] for row in clarity.argsort()}
