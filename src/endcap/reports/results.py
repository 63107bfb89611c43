"""Writes everything that an audit gives its reader."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from endcap.catalog.index import Catalog
from endcap.core.audit import Audit, Facing, PhotoAudit
from endcap.core.boxes import areas, as_boxes
from endcap.core.pixels import shrunk
from endcap.core.progress import Progress, silent
from endcap.core.threads import each
from endcap.io.audit_json import write_audit
from endcap.io.folders import PathLike, name_key
from endcap.io.images import jpeg_bytes, read_picture, write_picture
from endcap.reports.annotation import annotated
from endcap.reports.page import write_page
from endcap.reports.tables import write_facings

_GROUP_PICTURES = 200


def write_results(audit: Audit, out: PathLike, catalog: Catalog | None = None, progress: Progress = silent) -> Path:
    """Write audit.json, facings.csv, the annotated photos and the report, whose path is returned.

    The photos are read again. With the catalogue, the report shows pack shots and the products that were not seen.
    """
    folder = Path(out)
    write_audit(audit, folder / "audit.json")
    write_facings(audit, folder / "facings.csv")
    samples = _group_samples(audit)
    for stale in (folder / "unknown").glob("group-*.sample.jpg"):  # Another audit's group numbers mean other packs.
        stale.unlink()
    side = 1600 if len(audit.photos) <= 40 else 1000  # The report should stay small enough to forward.

    def draw(job: tuple[PhotoAudit, str]) -> bytes:
        photo, name = job
        pixels = read_picture(Path(photo.file)).pixels
        write_picture(folder / "annotated" / f"{name}.annotated.jpg", annotated(pixels, photo))
        for facing in photo.facings:
            if facing.group is not None and samples.get(facing.group) is facing:
                x0, y0, x1, y1 = (int(edge * pixels.shape[1] / photo.width) for edge in facing.box)
                write_picture(folder / "unknown" / f"group-{facing.group}.sample.jpg", pixels[y0 : y1 + 1, x0 : x1 + 1])
        return jpeg_bytes(shrunk(pixels, side), 72)

    jobs = list(zip(audit.photos, _distinct_names(audit), strict=True))
    write_page(audit, catalog, each(draw, jobs, progress, "Writing results"), folder / "report.html")
    return folder / "report.html"


def _distinct_names(audit: Audit) -> Iterator[str]:
    """Two stores' folders may each hold an IMG_0001."""
    taken: Counter[str] = Counter()
    for photo in audit.photos:
        name = stem = Path(photo.file).stem[:60]
        while taken[name_key(name)]:
            taken[name_key(stem)] += 1
            name = f"{stem}-{taken[name_key(stem)]}"
        taken[name_key(name)] += 1
        yield name


def _group_samples(audit: Audit) -> dict[int, Facing]:
    """The clearest facing of each of the largest groups."""
    grouped = [facing for facing in audit.facings if facing.group is not None and facing.group <= _GROUP_PICTURES]
    clarity = areas(as_boxes([facing.box for facing in grouped])) * [facing.confidence**4 for facing in grouped]
    return {grouped[row].group or 0: grouped[row] for row in clarity.argsort()}
