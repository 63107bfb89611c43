"""An audit of any number of photos, on any number of machines."""

import logging
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any

from endcap.cluster.audit_steps import AuditSteps, Recipe
from endcap.cluster.journal import FOLDER, Journal
from endcap.cluster.storage import Storage
from endcap.cluster.workers import LOCAL, Spread, workers
from endcap.core.audit import Audit
from endcap.core.compliance import Planogram
from endcap.core.errors import BadFileError, EndcapError
from endcap.core.methods import GapMethod, Method, Recogniser, Suppression
from endcap.core.product import Problem
from endcap.core.progress import Progress, silent
from endcap.io.folders import PathLike, find_pictures, is_bucket, is_picture, places_in
from endcap.io.spool import Spool
from endcap.planogram.check import check
from endcap.reports.drawings import GROUP_PICTURES, drawings
from endcap.reports.page import write_page
from endcap.reports.results import write_figures
from endcap.shelf.audit import are_joined, put_together
from endcap.shelf.pieces import Piece

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class ClusterAudit:
    audit: Audit
    """Its photos, bays and facings are sequences that are read from a temporary file as they are used."""
    report: str


class _SpooledAudit(Audit):
    @cached_property
    def facings(self) -> Any:
        return Spool((f for part in (self.bays if self.joined else self.photos) for f in part.facings), 1000)


def audit_on_cluster(
    photos: PathLike | Iterable[PathLike],
    out: PathLike,
    catalog: PathLike | None = None,
    *,
    cluster: str = LOCAL,
    planogram: Planogram | PathLike | None = None,
    bay: bool = False,
    method: Method = "detector",
    recogniser: Recogniser | None = None,
    suppression: Suppression | None = None,
    gaps: GapMethod = "combined",
    detector: PathLike | None = None,
    progress: Progress = silent,
) -> ClusterAudit:
    """Audit the photos and write the results, resuming an earlier run into the same `out`.

    `cluster` is the Ray head's HOST:PORT, or "local". The photos, the catalogue and `out` may be s3:// addresses.
    """
    if planogram and not catalog:
        raise EndcapError("a planogram needs a catalogue")
    storage, (out,) = Storage(), places_in(out)
    packs, own_detector = (places_in(place)[0] if place else None for place in (catalog, detector))
    recipe, journal = Recipe(packs, own_detector, method, recogniser, suppression, gaps), Journal(storage, out)
    with workers(cluster) as spread:
        files = _pictures(storage, places_in(photos), recipe.catalog)
        journal.ensure_writable()
        opened, _, basis = recipe.load(storage, progress)
        for warning in opened.warnings[:1] if opened else ():
            _log.warning("%s; `endcap index` lists any more", warning)
        steps = AuditSteps(recipe, basis, journal)
        pieces = _pieces(spread, steps, files, are_joined(files, bay), progress)
        audit: Audit = _SpooledAudit(**vars(put_together(pieces, files, opened, method, bay, Spool)))
        audit = check(audit, planogram, opened) if planogram and opened else audit
        with storage.filling(out) as folder:
            figures = write_figures(audit, folder)
        _remove_stale(storage, out, audit)
        drawn = spread(steps.pictures, Spool(drawings(audit)), progress, "Writing results")
        with storage.filling(out) as folder:
            write_page(audit, opened, *figures, _complete(drawn), folder / "report.html")
    return ClusterAudit(audit, f"{out}/report.html")


def _pictures(storage: Storage, places: list[str], catalog: str | None) -> list[str]:
    on_disk = [place for place in places if not is_bucket(place)]
    skipped = Path(catalog) if catalog and not is_bucket(catalog) else None
    files = list(map(str, find_pictures(on_disk, but_not_in=skipped))) if on_disk else []
    for place in filter(is_bucket, places):
        inside = f"{catalog}/" if catalog != place else ()
        found = [file for file in storage.files_under(place) if is_picture(file) and not file.startswith(inside)]
        if not found:
            raise BadFileError(place, "no pictures found")
        files += found
    return list(dict.fromkeys(files))


def _pieces(
    spread: Spread, steps: AuditSteps, files: list[str], joined: bool, progress: Progress
) -> Iterator[Piece | Problem]:
    if joined:
        found = spread(steps.bay, [files], progress, "Auditing")
        yield from chain.from_iterable([some] if isinstance(some, Problem) else some for some in found)
        return
    resumed = 0
    for result in spread(steps.photo, files, progress, "Auditing"):
        piece, was_done = (result, False) if isinstance(result, Problem) else result
        resumed += was_done
        yield piece
    if resumed:
        _log.info("Resumed: %d of %d photos were done before", resumed, len(files))


def _complete(drawn: Iterable[Any]) -> Iterator[Any]:
    for jpegs in drawn:
        if isinstance(jpegs, Problem):
            _log.warning("its pictures are missing from the results: %s", jpegs)
        yield jpegs


def _remove_stale(storage: Storage, out: str, audit: Audit) -> None:
    """What a larger run into the same place has left."""
    groups = min(GROUP_PICTURES, max((facing.group or 0 for facing in audit.facings), default=0))
    for folder, count in (("unknown", groups), ("straightened", len(audit.bays)), (f"{FOLDER}/drawn", len(audit.bays))):
        for file in storage.files_under(f"{out}/{folder}"):
            if (number := re.search(r"/(?:group|bay)-(\d+)\.(?:sample\.jpg|jpg|npz)$", file)) and int(
                number[1]
            ) > count:
                storage.remove(file)
