"""Pages that list stores, sum one up, and set it up."""

from typing import Annotated

from fastapi import APIRouter, Form, Request, Response

from endcap.core.errors import EndcapError
from endcap.store.planograms import all_planograms, set_up_bay
from endcap.store.questions.audits import audits_of
from endcap.store.questions.catalog import groups_waiting
from endcap.store.questions.floor import gaps_of, standings, trend
from endcap.store.removal import delete_bay
from endcap.store.schema import audits
from endcap.store.settings import BaySettings, StoreSettings, rename_bay, set_up_store
from endcap.store.stores import all_stores, bays_of, get_bay, store_key, timezones
from endcap.web.access import Asker, Chief, Db, Id, Readable, RowId, Visible, Writable
from endcap.web.pages import home_of, page, see
from endcap.web.shelves.floor import shelf_chart

router = APIRouter(include_in_schema=False)


@router.get("/")
def start(visible: Visible) -> Response:
    return see(home_of(visible[0]) if len(visible) == 1 else "/stores")


@router.get("/stores")
def stores(request: Request, database: Db, visible: Visible) -> Response:
    with database.reading() as connection:
        return page(
            request, "shelves/stores.html", stores=visible, standings=standings(connection, visible), zones=timezones()
        )


@router.post("/stores")
def add_store(database: Db, _: Chief, settings: Annotated[StoreSettings, Form()]) -> Response:
    with database.reading() as connection:
        if store_key(settings.name or "") in {store.key for store in all_stores(connection)}:
            raise EndcapError(f"there is already a store called {settings.name}")
    return see(home_of(set_up_store(database, settings.name or "", settings)))


@router.get("/stores/{store}")
def today(request: Request, database: Db, store: Readable, asker: Asker) -> Response:
    with database.reading() as connection:
        return page(
            request,
            "shelves/today.html",
            standing=standings(connection, [store])[store.id],
            gaps=gaps_of(connection, store, limit=4),
            bays=bays_of(connection, store),
            latest={audit.bay: audit for audit in audits_of(connection, store, audits.c.is_latest)},
            chart=shelf_chart(trend(connection, store, 14)),
            to_review=groups_waiting(connection) if asker.may_write() else 0,
        )


@router.get("/stores/{store}/settings")
def settings_page(request: Request, database: Db, store: Readable) -> Response:
    with database.reading() as connection:
        bays, planograms = bays_of(connection, store), all_planograms(connection)
    return page(
        request, "shelves/settings.html", bays=bays, planograms={p.id: p.name for p in planograms}, zones=timezones()
    )


@router.post("/stores/{store}/settings")
def save_settings(database: Db, store: Writable, settings: Annotated[StoreSettings, Form()]) -> Response:
    return see(f"{home_of(set_up_store(database, store.key, settings))}/settings")


@router.get("/stores/{store}/settings/bays/{bay_id}")
def bay_page(request: Request, database: Db, store: Readable, bay_id: RowId) -> Response:
    with database.reading() as connection:
        bay, planograms = get_bay(connection, store, bay_id), all_planograms(connection)
    return page(request, "shelves/bay.html", bay=bay, planograms={p.id: p.name for p in planograms})


class BayForm(BaySettings):
    name: str
    id: Id | None = None


@router.post("/stores/{store}/settings/bays")
def save_bay(database: Db, store: Writable, form: Annotated[BayForm, Form()]) -> Response:
    with database.writing(alone=True) as connection:
        if form.id:
            rename_bay(connection, store, form.id, form.name)
        set_up_bay(connection, store, **form.model_dump(exclude_unset=True, exclude={"id"}))
    return see(f"{home_of(store)}/settings#bays")


@router.post("/stores/{store}/settings/bays/{bay_id}/delete")
def remove_bay(database: Db, store: Writable, bay_id: RowId) -> Response:
    delete_bay(database, store, bay_id)
    return see(f"{home_of(store)}/settings#bays")
