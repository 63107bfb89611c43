"""Pages for naming packs."""

from typing import Annotated

from fastapi import APIRouter, Form, Request, Response
from pydantic import BaseModel

from endcap.core.errors import EndcapError
from endcap.store.accounts import Access
from endcap.store.questions.audits import stored_facing
from endcap.store.questions.catalog import groups_to_review, groups_waiting, listed, standing_corrections
from endcap.store.reviews import Naming, correct_facing, name_group, undo
from endcap.web.access import Asker, Chief, Db, Id, Readable, RowId, Start, Writable
from endcap.web.pages import home_of, page, see

router = APIRouter(prefix="/stores/{store}", include_in_schema=False)
_LISTED = 12


class NamingForm(BaseModel):
    suggestion: str = ""
    product: str = ""
    action: str = "name"
    shown: list[Id] = []
    kept: list[Id] = []

    def by(self, asker: Access) -> Naming:
        if self.action != "dismiss" and not (self.suggestion or self.product.strip()):
            raise EndcapError("type the product's name, SKU or barcode first")
        product = None if self.action == "dismiss" else self.suggestion or self.product
        return Naming(product, asker.name, self.action == "new" and asker.may_write(), asker.may_write())


@router.get("/review")
def review_page(request: Request, database: Db, _: Readable, asker: Asker, start: Start = 0) -> Response:
    if not asker.may_write():
        return page(request, "shelves/review.html", groups=None)
    with database.reading() as connection:
        groups, done = groups_to_review(connection, start, _LISTED), standing_corrections(connection, 30)
        waiting = groups_waiting(connection)
    return page(
        request, "shelves/review.html", groups=groups, corrections=done, waiting=waiting, start=start, most=_LISTED
    )


@router.post("/review/groups/{group_id}")
def name(database: Db, store: Readable, asker: Chief, group_id: RowId, form: Annotated[NamingForm, Form()]) -> Response:
    made = name_group(database, group_id, form.by(asker), set(form.shown) - set(form.kept))
    return see(f"{home_of(store)}/review?made={made}")


@router.post("/corrections/{correction_id}/undo")
def take_back(database: Db, store: Writable, asker: Asker, correction_id: RowId, facing: Id | None = None) -> Response:
    undo(database, correction_id, None if asker.may_write() else store)
    return see(f"{home_of(store)}/audits/facings/{facing}" if facing else f"{home_of(store)}/review")


@router.get("/audits/facings/{facing_id}")
def facing_page(request: Request, database: Db, store: Readable, facing_id: RowId) -> Response:
    with database.reading() as connection:
        facing = stored_facing(connection, store, facing_id)
        shots, done = (
            listed(connection, [facing.sku or "", *facing.candidates]),
            standing_corrections(connection, 5, facing_id),
        )
    return page(request, "shelves/facing.html", facing=facing, listings=shots, corrections=done)


@router.post("/audits/facings/{facing_id}")
def correct(
    database: Db, store: Writable, asker: Asker, facing_id: RowId, form: Annotated[NamingForm, Form()]
) -> Response:
    correct_facing(database, store, facing_id, form.by(asker))
    return see(f"{home_of(store)}/audits/facings/{facing_id}")
