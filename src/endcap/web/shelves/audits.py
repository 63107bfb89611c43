"""The rep's pages: take photos, see the result, tick off the fixes."""

from typing import Annotated

from fastapi import APIRouter, Form, Query, Request, Response, UploadFile

from endcap.store.inbox import submit_photos, try_again, with_kept
from endcap.store.pictures import photo_jpeg
from endcap.store.questions.audits import audits_of, stored_audit
from endcap.store.recording import Recorded
from endcap.store.removal import delete_audit
from endcap.store.schema import audits
from endcap.store.settling import tick_fix, use_anyway
from endcap.store.stores import bays_of
from endcap.web.access import Asker, Db, Id, Readable, RowId, Writable
from endcap.web.pages import home_of, page, picture, see
from endcap.web.uploads import Files, with_files

router = APIRouter(prefix="/stores/{store}", include_in_schema=False)
_LISTED = 20


@router.get("/audits")
def audits_page(request: Request, database: Db, store: Readable, bay: str = "", before: Id = 2**62) -> Response:
    with database.reading() as connection:
        recent = audits_of(connection, store, audits.c.id < before, limit=_LISTED)
        return page(
            request, "shelves/audits.html", bays=bays_of(connection, store), bay=bay, recent=recent, most=_LISTED
        )


@router.post("/audits")
async def upload(
    request: Request,
    database: Db,
    store: Writable,
    asker: Asker,
    photos: list[UploadFile],
    bay: Annotated[str, Form()],
    keep: Annotated[list[Id], Form(default_factory=list, max_length=60)],
) -> Response:
    def submit(files: Files) -> Recorded:
        return submit_photos(database, store, bay, with_kept(database, store, files, keep), by=asker.name)

    return see(f"{home_of(store)}/audits/{(await with_files(request, photos, submit)).id}")


@router.get("/audits/{audit_id}")
def audit_page(request: Request, database: Db, store: Readable, audit_id: RowId) -> Response:
    with database.reading() as connection:
        found, walk = stored_audit(connection, store, audit_id), [bay.name for bay in bays_of(connection, store)]
    following = walk[walk.index(found.audit.bay) + 1 :]
    return page(request, "shelves/audit.html", **vars(found), next_bay=following[0] if following else None)


@router.post("/audits/{audit_id}/use")
def use(database: Db, store: Writable, audit_id: RowId) -> Response:
    use_anyway(database, store, audit_id)
    try_again(database, store, audit_id)
    return see(f"{home_of(store)}/audits/{audit_id}")


@router.post("/audits/{audit_id}/delete")
def delete(database: Db, store: Writable, audit_id: RowId) -> Response:
    delete_audit(database, store, audit_id)
    return see(f"{home_of(store)}/audits")


@router.post("/fixes/{fix_id}")
def tick(database: Db, store: Writable, asker: Asker, fix_id: RowId, done: Annotated[bool, Form()]) -> Response:
    return see(f"{home_of(store)}/audits/{tick_fix(database, store, fix_id, done, asker.name)}#fix-{fix_id}")


@router.get("/photos/{photo_id}.jpg")
def photo(
    database: Db,
    store: Readable,
    photo_id: RowId,
    box: Annotated[str | None, Query(pattern=r"^(-?[0-9]{1,6},){3}-?[0-9]{1,6}$")] = None,
    whole: bool = False,
    small: bool = False,
) -> Response:
    with database.reading() as connection:
        return picture(
            photo_jpeg(connection, store, photo_id, list(map(int, box.split(","))) if box else None, whole, small)
        )
