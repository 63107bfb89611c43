"""Photos that wait for their audit. They are on disk before they are acknowledged, and go once it is stored.

Nobody in them is blurred yet, so they are never served, and stay out of the database and its backups.
"""

import hashlib
import os
import shutil
from collections.abc import Sequence
from datetime import datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

from sqlalchemy import select

from endcap.core.errors import BadFileError, EndcapError
from endcap.io.images import jpeg_bytes, read_picture, time_taken
from endcap.shelf.audit import MOST_BAY_PHOTOS
from endcap.store.columns import now
from endcap.store.database import Database, private_folder
from endcap.store.pictures import check_upload, photo_jpeg
from endcap.store.recording import Recorded, content_key, enter_audit, find_audit, photo_names
from endcap.store.schema import audits
from endcap.store.stores import Store, save_bay

_BELIEVED = timedelta(days=7)
"""A photo that claims to be older more likely comes from a camera whose clock is wrong."""


def folder_of(database: Database, audit_id: int | None = None) -> Path:
    return database.folder / "inbox" / Path(database.url.database or "default").stem / str(audit_id or "")


def submit_photos(
    database: Database,
    store: Store,
    bay_name: str,
    files: Sequence[tuple[str, Path]],
    taken_at: datetime | None = None,
    by: str | None = None,
) -> Recorded:
    """Queues one audit of a bay from named, overlapping photos. The same photos again give the same audit."""
    if not 1 <= len(files) <= MOST_BAY_PHOTOS:
        raise EndcapError(f"send 1 to {MOST_BAY_PHOTOS} photos of a bay")
    key = content_key(path for _, path in files)
    key = hashlib.sha256(f"{key} {taken_at.isoformat()}".encode()).hexdigest()[:32] if taken_at else key
    with TemporaryDirectory(prefix="draft-", dir=private_folder(folder_of(database))) as scratch:
        draft = Path(scratch, "photos")
        draft.mkdir()
        for number, (name, path) in enumerate(files):
            _write_durably(draft / f"{number}.jpg", _checked(name, path))
        times = [at for _, path in files if (at := time_taken(path, store.zone)) and at > now() - _BELIEVED]
        names = photo_names(name for name, _ in files)
        with database.writing(alone=True) as connection:
            bay = save_bay(connection, store, bay_name)
            connection.execute(audits.delete().filter_by(bay_id=bay.id, key=key, state="failed"))
            made = enter_audit(connection, store, bay, key, taken_at or max(times, default=now()), names, by)
            if made is None:
                return Recorded(find_audit(connection, bay, key) or 0, bay.name, False)
            discard(database, made)  # SQLite gives out an id again if its transaction never ended.
            _sync(draft.rename(folder_of(database, made)))
            _sync(folder_of(database))
    return Recorded(made, bay.name, True)


def with_kept(
    database: Database, store: Store, files: list[tuple[str, Path]], photo_ids: Sequence[int]
) -> list[tuple[str, Path]]:
    """The files, and beside them some stored photos, so that only the poor ones of a bay need be taken again."""
    kept = [(f"kept-{n}", files[0][1].with_name(f".kept-{n}.jpg")) for n in range(1, len(photo_ids) + 1)]
    with database.reading() as connection:
        for (_, path), photo_id in zip(kept, photo_ids, strict=True):
            path.write_bytes(photo_jpeg(connection, store, photo_id, whole=True))
    return kept + files


def next_job(database: Database) -> int | None:
    """Someone in an aisle waits for new photos, so they go before checking again. Another server's are left to it."""
    with database.reading() as connection:
        waiting = select(audits.c.id).filter_by(state="waiting").order_by(audits.c.attempts, audits.c.id)
        here = (audit_id for audit_id in connection.scalars(waiting).all() if folder_of(database, audit_id).exists())
        return next(here, None) or connection.scalars(select(audits.c.id).filter_by(is_stale=True).limit(1)).first()


def try_again(database: Database, store: Store, audit_id: int) -> None:
    with database.writing() as connection:
        failed = audits.update().filter_by(id=audit_id, store_id=store.id, state="failed")
        connection.execute(failed.values(state="waiting", attempts=0, advice=[]))


def discard(database: Database, audit_id: int) -> None:
    shutil.rmtree(folder_of(database, audit_id), ignore_errors=True)


def sweep(database: Database) -> None:
    """Removes what a crash left behind."""
    with database.writing(alone=True) as connection:
        wanted = set(map(str, connection.scalars(select(audits.c.id).where(audits.c.state.in_(("waiting", "failed"))))))
        for folder in folder_of(database).glob("*"):
            in_use = folder.name.startswith("draft-") and folder.stat().st_mtime > now().timestamp() - 3600
            if folder.name not in wanted and not in_use:
                shutil.rmtree(folder, ignore_errors=True)


def _checked(name: str, path: Path) -> bytes:
    """The pixels alone: no GPS position or other metadata."""
    try:
        check_upload(path)
        return jpeg_bytes(read_picture(path).pixels, 95)
    except BadFileError as error:
        raise BadFileError(name, error.problem.reason) from error


def _write_durably(path: Path, content: bytes) -> None:
    with path.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())


def _sync(folder: Path) -> None:
    if os.name == "posix":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
