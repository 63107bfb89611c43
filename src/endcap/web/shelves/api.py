"""The API for stores, audits and gaps."""

from datetime import datetime
from typing import Annotated, Literal

from fastapi import APIRouter, Body, Form, HTTPException, Query, Request, Response, UploadFile

from endcap.store.inbox import submit_photos, with_kept
from endcap.store.planograms import set_up_bay
from endcap.store.questions.audits import AuditSummary, StoredAudit, audits_of, stored_audit
from endcap.store.questions.floor import Period, StoredGap, Whereabouts, gaps_of, trend, where_is
from endcap.store.recording import Recorded
from endcap.store.removal import delete_audit
from endcap.store.schema import audits
from endcap.store.settings import BaySettings, StoreSettings, set_up_store
from endcap.store.settling import tick_fix, tick_gap, use_anyway
from endcap.store.stores import Store, StoreBay, bays_of, store_key
from endcap.web.access import Asker, Db, Id, Readable, RowId, Visible, Writable
from endcap.web.shelves.floor import Words
from endcap.web.uploads import with_files

router = APIRouter(prefix="/api/stores", tags=["Shelves"])
Limit = Annotated[int, Query(ge=1, le=10_000)]
Done = Annotated[bool, Body(embed=True)]


@router.get("")
def list_stores(visible: Visible) -> list[Store]:
    return visible


@router.put("/{store}")
def put_store(database: Db, asker: Asker, store: str, settings: StoreSettings) -> Store:
    """Makes the store if it is new. Fields that are left out stay as they are."""
    if not asker.may_write(store_key(store)):
        raise HTTPException(403, "this needs the write role in that store")
    return set_up_store(database, store, settings)


@router.get("/{store}/bays")
def list_bays(database: Db, store: Readable) -> list[StoreBay]:
    """In walking order."""
    with database.reading() as connection:
        return bays_of(connection, store)


@router.put("/{store}/bays/{name:path}")
def put_bay(database: Db, store: Writable, name: str, settings: BaySettings) -> StoreBay:
    """Makes the bay if it is new. Fields that are left out stay as they are."""
    with database.writing(alone=True) as connection:
        return set_up_bay(connection, store, name, **settings.model_dump(exclude_unset=True))


@router.post("/{store}/audits", status_code=202)
async def post_photos(
    request: Request,
    response: Response,
    database: Db,
    store: Writable,
    asker: Asker,
    photos: list[UploadFile],
    bay: Annotated[str, Form(description="Its name. It is made if it is new.")],
    keep: Annotated[list[Id], Form(default_factory=list, max_length=60, description="Stored photos to use again.")],
    taken_at: Annotated[datetime | None, Form(description="By default the photos' own time, or else now.")] = None,
) -> Recorded:
    """Queues one audit of overlapping photos of a bay. They are on disk by the answer, and a retry is harmless."""
    queued = await with_files(
        request,
        photos,
        lambda files: submit_photos(
            database, store, bay, with_kept(database, store, files, keep), taken_at, asker.name
        ),
    )
    response.headers["location"] = f"{request.scope['raw_path'].decode('latin-1')}/{queued.id}"
    return queued


@router.get("/{store}/audits")
def list_audits(database: Db, store: Readable, before: Id = 2**62, limit: Limit = 100) -> list[AuditSummary]:
    """By falling id. For the next page, give the last id as `before`."""
    with database.reading() as connection:
        return audits_of(connection, store, audits.c.id < before, limit=limit)


@router.get("/{store}/audits/{audit_id}")
def get_audit(database: Db, store: Readable, audit_id: RowId) -> StoredAudit:
    """Boxes are in the pixels of their photo, as its width and height give them."""
    with database.reading() as connection:
        return stored_audit(connection, store, audit_id)


@router.post("/{store}/audits/{audit_id}/use", status_code=204)
def use_audit(database: Db, store: Writable, audit_id: RowId) -> None:
    """Lets an audit count although a retake was asked for."""
    use_anyway(database, store, audit_id)


@router.delete("/{store}/audits/{audit_id}", status_code=204)
def remove_audit(database: Db, store: Writable, audit_id: RowId) -> None:
    """With its photos. If it was its bay's latest, the gaps go back to what the one before showed."""
    delete_audit(database, store, audit_id)


@router.put("/{store}/fixes/{fix_id}", status_code=204)
def put_fix(database: Db, store: Writable, asker: Asker, fix_id: RowId, done: Done) -> None:
    tick_fix(database, store, fix_id, done, asker.name)


@router.get("/{store}/gaps")
def list_gaps(database: Db, store: Readable, closed: bool = False, limit: Limit = 1000) -> list[StoredGap]:
    """Open ones in walking order, or closed ones, latest first."""
    with database.reading() as connection:
        return gaps_of(connection, store, closed=closed, limit=limit)


@router.put("/{store}/gaps/{gap_id}", status_code=204)
def put_gap(database: Db, store: Writable, asker: Asker, gap_id: RowId, done: Done) -> None:
    tick_gap(database, store, gap_id, done, asker.name)


@router.get("/{store}/trend")
def get_trend(
    database: Db, store: Readable, days: Annotated[int, Query(ge=1, le=3660)] = 28, by: Literal["day", "week"] = "day"
) -> list[Period]:
    with database.reading() as connection:
        return trend(connection, store, days, 1 if by == "day" else 7)


@router.get("/{store}/find")
def find(database: Db, store: Readable, q: Words) -> list[Whereabouts]:
    """By words from a name, brand or category, a SKU or a barcode."""
    with database.reading() as connection:
        return where_is(connection, store, q)[0]
