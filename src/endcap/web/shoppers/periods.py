"""The days that a request is about, and the frame of the pages that show them."""

from collections.abc import Iterator
from datetime import date
from typing import Annotated

from fastapi import Depends, Query, Request, Response
from pydantic import BeforeValidator

from endcap.core.events import Name
from endcap.store.shoppers.scope import Scope
from endcap.web.access import Db, Readable
from endcap.web.pages import page

Blank = BeforeValidator(lambda text: text or None)
"""A form sends an empty field as empty text."""
Day = Annotated[date | None, Blank, Query(description="A day in the store's zone, which is included.")]
Place = Annotated[Name | None, Blank, Query(description="One line, category, zone, bay or camera, as fits the report.")]


def _scope(database: Db, store: Readable, first: Day = None, last: Day = None) -> Iterator[Scope]:
    with database.reading() as connection:
        yield Scope(connection, store, first, last)


Period = Annotated[Scope, Depends(_scope)]


def period_page(request: Request, template: str, scope: Scope, **values: object) -> Response:
    days = f"first={scope.first}&last={scope.last}"
    return page(request, f"shoppers/{template}.html", scope=scope, days=days, **values)
