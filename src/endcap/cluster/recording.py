"""Records an audit of many folders in the store's database, a folder at a time."""

import tempfile
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from endcap.cluster.storage import Storage
from endcap.core.audit import Audit
from endcap.core.progress import Progress, silent
from endcap.io.folders import is_bucket
from endcap.store.database import Database
from endcap.store.recording import Recorded, record_audit


def record_visits(
    audit: Audit, database: Database, *, store: str, bay: str | None = None, progress: Progress = silent
) -> list[Recorded]:
    """Each folder's photos are one visit, to `bay` or else to the bay that is named like the folder.

    Unlike `record_audit`, it takes photos in buckets, and holds only one visit in memory.
    """
    folders = defaultdict(list)
    for row, part in enumerate(audit.bays):
        folders[None if audit.joined else Path(part.views[0].file).parent].append(row)
    places = {photo.file: row for row, photo in enumerate(audit.photos)}
    warnings = defaultdict(list)
    for warning in audit.warnings:
        warnings[warning.file].append(warning)
    recorded = []
    for rows in progress(list(folders.values()), "Recording"):
        bays = tuple(audit.bays[row] for row in rows)
        files = sorted((view.file for part in bays for view in part.views), key=places.__getitem__)
        visit = Audit(
            tuple(audit.photos[places[file]] for file in files),
            audit.products,
            method=audit.method,
            bays=bays,
            warnings=tuple(warning for file in files for warning in warnings[file]),
            joined=audit.joined,
            compliance=audit.compliance if len(folders) == 1 else None,  # It is of all the photos together.
        )
        with tempfile.TemporaryDirectory() as scratch:
            name = bay or Path(files[0]).absolute().parent.name
            recorded += record_audit(_on_disk(visit, Path(scratch)), database, store=store, bay=name)
    return recorded


def _on_disk(audit: Audit, scratch: Path) -> Audit:
    copies = {photo.file: photo.file for photo in audit.photos}
    for number, file in enumerate(filter(is_bucket, copies)):
        Storage().copy_dated(file, copy := scratch / str(number) / Path(file).name)
        copies[file] = str(copy)
    return replace(
        audit,
        photos=tuple(replace(photo, file=copies[photo.file]) for photo in audit.photos),
        bays=tuple(replace(b, views=tuple(replace(v, file=copies[v.file]) for v in b.views)) for b in audit.bays),
        warnings=tuple(replace(warning, file=copies[warning.file]) for warning in audit.warnings),
    )
