"""Pages for the catalogue and the planograms."""

from typing import Annotated

from fastapi import APIRouter, Form, Request, Response, UploadFile

from endcap.store.catalog import add_to_catalog, products_by_sku, remove_view
from endcap.store.database import NotFoundError
from endcap.store.planograms import add_planogram, all_planograms
from endcap.store.questions.catalog import catalog_size, listings, thumbnail, views_of
from endcap.store.schema import products
from endcap.web.access import Chief, Db, Readable, RowId, Start
from endcap.web.pages import home_of, page, picture, see
from endcap.web.shelves.floor import Words
from endcap.web.uploads import with_files

router = APIRouter(include_in_schema=False)
_LISTED = 60


@router.get("/stores/{store}/catalog")
def catalog_page(
    request: Request, database: Db, _: Readable, q: Words = "", lacking: bool = False, start: Start = 0
) -> Response:
    with database.reading() as connection:
        found, size = listings(connection, q, lacking, start, _LISTED), catalog_size(connection)
    return page(
        request, "shelves/catalog.html", listings=found, size=size, q=q, lacking=lacking, start=start, most=_LISTED
    )


@router.post("/stores/{store}/catalog")
async def upload(request: Request, database: Db, _: Readable, __: Chief, files: list[UploadFile]) -> Response:
    change = await with_files(request, files, lambda named: add_to_catalog(database, named))
    return page(request, "shelves/uploaded.html", change=change)


@router.get("/stores/{store}/catalog/product")
def product_page(request: Request, database: Db, _: Readable, sku: Words) -> Response:
    with database.reading() as connection:
        if (product := products_by_sku(connection, products.c.sku == sku).get(sku)) is None:
            raise NotFoundError(f"the catalogue has no product {sku}")
        return page(request, "shelves/product.html", product=product, views=views_of(connection, sku))


@router.post("/stores/{store}/catalog/views/{shot_id}/remove")
def remove(request: Request, database: Db, store: Readable, _: Chief, shot_id: RowId) -> Response:
    remove_view(database, shot_id)
    return see(f"{home_of(store)}/catalog/product?{request.url.query}")


@router.get("/pack-shots/{shot_id}.jpg")
def pack_shot(database: Db, shot_id: RowId) -> Response:
    with database.reading() as connection:
        return picture(thumbnail(connection, shot_id))


@router.get("/stores/{store}/planograms")
def planograms_page(request: Request, database: Db, _: Readable) -> Response:
    with database.reading() as connection:
        return page(request, "shelves/planograms.html", planograms=all_planograms(connection), added=None)


@router.post("/stores/{store}/planograms")
async def upload_planogram(
    request: Request, database: Db, _: Readable, __: Chief, file: UploadFile, name: Annotated[str, Form()] = ""
) -> Response:
    added = await with_files(request, [file], lambda named: add_planogram(database, named[0][1], name or None))
    with database.reading() as connection:
        return page(request, "shelves/planograms.html", planograms=all_planograms(connection), added=added)
