"""The API for what all stores share: the catalogue, planograms, corrections and share of shelf."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Form, Request, UploadFile
from pydantic import BaseModel, Field

from endcap.core.product import Problem
from endcap.store.catalog import CatalogChange, add_to_catalog
from endcap.store.planograms import add_planogram
from endcap.store.questions.catalog import Listing, LookGroup, groups_to_review, listings
from endcap.store.questions.shares import BrandShare, brand_shares_of
from endcap.store.reviews import Naming, correct_facing, name_group, undo
from endcap.web.access import Asker, Chief, Db, Readable, RowId, Start, Writable
from endcap.web.shelves.api import Limit
from endcap.web.shelves.floor import Words
from endcap.web.shelves.shares import Weeks, last_weeks
from endcap.web.uploads import with_files

router = APIRouter(prefix="/api", tags=["Catalogue"])


class Name(BaseModel):
    product: str | None = Field(min_length=1, description="A SKU, a barcode or a whole name; null for no product.")
    is_new: bool = Field(False, description="Whether to add it to the catalogue if it is not there.")


@dataclass(frozen=True)
class Corrected:
    correction: int


@dataclass(frozen=True)
class StoredPlanogram:
    name: str
    warnings: list[Problem]


@router.post("/catalog")
async def post_catalog(request: Request, database: Db, _: Chief, files: list[UploadFile]) -> CatalogChange:
    """Product lists, and pack shots named `<sku>.<ext>` or `<sku>/<any>.<ext>`, in any order."""
    return await with_files(request, files, lambda named: add_to_catalog(database, named))


@router.get("/catalog")
def list_products(database: Db, _: Asker, q: Words = "", start: Start = 0, limit: Limit = 100) -> list[Listing]:
    with database.reading() as connection:
        return listings(connection, q, False, start, limit)


@router.post("/planograms")
async def post_planogram(
    request: Request,
    database: Db,
    _: Chief,
    file: UploadFile,
    name: Annotated[str | None, Form(description="Which one, if the file holds several.")] = None,
) -> StoredPlanogram:
    """Takes the place of any of the same name."""
    return StoredPlanogram(*await with_files(request, [file], lambda named: add_planogram(database, named[0][1], name)))


@router.get("/groups")
def list_groups(database: Db, _: Chief, start: Start = 0, limit: Limit = 100) -> list[LookGroup]:
    """Packs that have no name and look the same, the largest group first."""
    with database.reading() as connection:
        return groups_to_review(connection, start, limit)


@router.post("/groups/{group_id}/name")
def post_group_name(database: Db, asker: Chief, group_id: RowId, name: Name) -> Corrected:
    """Names them all, and adds the clearest to the catalogue."""
    return Corrected(name_group(database, group_id, Naming(name.product, asker.name, name.is_new)))


@router.post("/stores/{store}/facings/{facing_id}/name")
def post_facing_name(database: Db, store: Writable, asker: Asker, facing_id: RowId, name: Name) -> Corrected:
    """The catalogue gains the view only if the asker may write in all stores."""
    naming = Naming(name.product, asker.name, name.is_new and asker.may_write(), asker.may_write())
    return Corrected(correct_facing(database, store, facing_id, naming))


@router.delete("/corrections/{correction_id}", status_code=204)
def delete_correction(database: Db, _: Chief, correction_id: RowId) -> None:
    """Undoes it."""
    undo(database, correction_id)


@router.get("/stores/{store}/share")
def get_share(database: Db, store: Readable, weeks: Weeks = 8) -> list[BrandShare]:
    """By category, week and brand."""
    with database.reading() as connection:
        return brand_shares_of(connection, [store], last_weeks(store, weeks), None, "week")
