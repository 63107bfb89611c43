"""What a route asks for in its signature: the database, the asker, and a store that they may read or write."""

from typing import Annotated

from fastapi import Depends, HTTPException, Path, Request
from fastapi.security import HTTPBearer
from pydantic import Field

from endcap.store.accounts import Access
from endcap.store.database import Database, NotFoundError
from endcap.store.stores import Store, all_stores, get_store

_DOCUMENTED = Depends(HTTPBearer(auto_error=False, description="A token from `endcap token`."))
Id = Annotated[int, Field(ge=1, lt=2**63)]
RowId = Annotated[int, Path(ge=1, lt=2**63)]
Start = Annotated[int, Field(ge=0, lt=2**31)]


async def _database(request: Request) -> Database:
    database: Database = request.app.state.database
    return database


async def _asker(request: Request, _: object = _DOCUMENTED) -> Access:
    access: Access = request.state.access
    return access


Db = Annotated[Database, Depends(_database)]
Asker = Annotated[Access, Depends(_asker)]


def _readable(store: str, request: Request, database: Db, asker: Asker) -> Store:
    with database.reading() as connection:
        found = get_store(connection, store)
    if not asker.may_read(found.key):
        raise NotFoundError(f"there is no store called {store}")
    request.state.store = found
    return found


Readable = Annotated[Store, Depends(_readable)]
"""The store named by `{store}` in the route's path."""


async def _writable(store: Readable, asker: Asker) -> Store:
    if not asker.may_write(store.key):
        raise HTTPException(403, f"you may read {store.name} but not change it")
    return store


async def _chief(asker: Asker) -> Access:
    if not asker.may_write():
        raise HTTPException(403, "this is shared by all stores, so it needs the write role in all of them")
    return asker


def _visible(database: Db, asker: Asker) -> list[Store]:
    with database.reading() as connection:
        return [store for store in all_stores(connection) if asker.may_read(store.key)]


Writable = Annotated[Store, Depends(_writable)]
Chief = Annotated[Access, Depends(_chief)]
"""An asker who may change what all stores share."""
Visible = Annotated[list[Store], Depends(_visible)]
