"""Writes audits into the store. Writing one again changes nothing."""

import hashlib
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, select

from endcap.core.audit import Audit
from endcap.core.bay import Bay
from endcap.core.errors import BadFileError, EndcapError
from endcap.io.folders import PathLike, distinct_stems
from endcap.io.images import time_taken
from endcap.store.catalog import remember_products
from endcap.store.columns import now
from endcap.store.database import Database, upsert
from endcap.store.drafts import Draft
from endcap.store.planograms import check_again
from endcap.store.schema import audits
from endcap.store.settling import settle
from endcap.store.stores import Store, StoreBay, monday_of, save_bay, save_store


@dataclass(frozen=True)
class Recorded:
    id: int
    bay: str
    is_new: bool


def record_audit(
    audit: Audit, database: Database | PathLike, *, store: str, bay: str | None = None, taken_at: datetime | None = None
) -> list[Recorded]:
    """`database` is an opened one, a URL or a data folder. The store and the bay are made if they are new.

    With no `bay`, photos go to bays named after their folders. With no `taken_at`, the time is the newest photo's.
    """
    with nullcontext(database) if isinstance(database, Database) else Database.at(database) as opened:
        visits = [(bay, audit)] if bay else _by_folder(audit)
        return [_record(opened, visit, store, name, taken_at) for name, visit in visits]


def _record(database: Database, audit: Audit, store_key: str, bay_name: str, taken_at: datetime | None) -> Recorded:
    files = [Path(photo.file) for photo in audit.photos]
    with database.writing() as connection:
        store = save_store(connection, store_key)
        bay = save_bay(connection, store, bay_name)
    key = content_key(files)
    with database.reading() as connection:
        if known := find_audit(connection, bay, key):
            return Recorded(known, bay.name, False)
    times = (time_taken(file, store.zone) or datetime.fromtimestamp(file.stat().st_mtime, UTC) for file in files)
    names = photo_names(map(str, files))
    draft = Draft(database, audit, dict(zip((photo.file for photo in audit.photos), names, strict=True)))
    with database.writing(alone=True) as connection:
        if (made := enter_audit(connection, store, bay, key, taken_at or max(times), names, None)) is None:
            return Recorded(find_audit(connection, bay, key) or 0, bay.name, False)
        remember_products(connection, audit.products)
        finish_audit(connection, made, draft)
        if bay.planogram_id and audit.compliance is None:
            check_again(connection, audits.c.id == made)
    return Recorded(made, bay.name, True)


def content_key(files: Iterable[Path]) -> str:
    digests = []
    for file in files:
        try:
            with file.open("rb") as content:
                digests.append(hashlib.file_digest(content, "sha256").digest())
        except OSError as error:
            raise BadFileError(file, f"cannot be read ({error.strerror})") from error
    return hashlib.sha256(b"".join(sorted(digests))).hexdigest()[:32]


def photo_names(files: Iterable[str]) -> list[str]:
    """Distinct and printable. A phone calls every photo that it takes for a page "image"."""
    return list(distinct_stems("".join(filter(str.isprintable, file)) or "photo" for file in files))


def find_audit(connection: Connection, bay: StoreBay, key: str) -> int | None:
    return connection.scalars(select(audits.c.id).filter_by(bay_id=bay.id, key=key)).first()


def enter_audit(
    connection: Connection, store: Store, bay: StoreBay, key: str, taken_at: datetime, names: list[str], by: str | None
) -> int | None:
    """A waiting audit's id, or None if the bay has one with that key. A time with no zone is in the store's."""
    if taken_at.year < 1970:
        raise EndcapError(f"photos cannot have been taken in the year {taken_at.year}")
    # A camera whose clock runs ahead would stay the bay's latest word until then.
    taken_at = min(now(), taken_at.replace(tzinfo=taken_at.tzinfo or store.zone))
    values: dict[str, Any] = {"store_id": store.id, "bay_id": bay.id, "key": key, "author": by, "photo_names": names}
    values |= {"taken_at": taken_at, "day": store.day_of(taken_at), "week": monday_of(store.day_of(taken_at))}
    insert = upsert(connection, audits).values(received_at=now(), state="waiting", advice=[], **values)
    return connection.scalars(insert.on_conflict_do_nothing().returning(audits.c.id)).first()


def finish_audit(connection: Connection, audit_id: int, draft: Draft) -> None:
    """A poor photo, or one of another bay, sends nobody to a shelf: it waits for a retake."""
    audit = draft.audit
    is_poor = any(retake.fault != "small" for photo in audit.photos for retake in photo.retakes)
    is_elsewhere = audit.compliance is not None and audit.compliance.verdict == "other_bay"
    waiting = audits.update().where(audits.c.id == audit_id, audits.c.state == "waiting")
    if connection.execute(waiting.values(state="retake" if is_poor or is_elsewhere else "done")).rowcount:
        draft.save(connection, audit_id)
        settle(connection, audit_id, audit)


def _by_folder(audit: Audit) -> Iterator[tuple[str, Audit]]:
    folders: dict[str, list[Bay]] = defaultdict(list)
    for part in audit.bays:
        folders[Path(os.path.abspath(part.views[0].file)).parent.name].append(part)  # noqa: PTH100
    for name, parts in folders.items():
        files = {view.file for part in parts for view in part.views}
        own = replace(
            audit,
            photos=tuple(photo for photo in audit.photos if photo.file in files),
            bays=tuple(parts),
            warnings=tuple(warning for warning in audit.warnings if warning.file in files),
            compliance=None,  # It is of all the photos together.
        )
        yield name, audit if len(folders) == 1 else own
