"""A/B and before/after."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Annotated

from fastapi import APIRouter, Depends, Query, Request, Response

from endcap.core.events import Name
from endcap.store.database import NotFoundError
from endcap.store.shoppers.comparing import Arm, compare
from endcap.store.shoppers.measures import Measure
from endcap.store.shoppers.reports import flat
from endcap.store.shoppers.scope import Scope
from endcap.store.stores import store_key
from endcap.web.access import Visible
from endcap.web.shoppers.api import Format, table_file
from endcap.web.shoppers.periods import Blank, Day, Period, Place, period_page

router = APIRouter(tags=["Shoppers"])
_StoreKey = Annotated[Name | None, Blank, Query(description="Another store's key.")]


@dataclass
class _Comparison:
    measure: Measure
    sides: list[tuple[Scope, str]]
    arms: list[Arm]


def _comparison(
    scope: Period,
    stores: Visible,
    measure: Measure = "attraction",
    place: Place = None,
    a_store: _StoreKey = None,
    a_place: Place = None,
    a_first: Day = None,
    a_last: Day = None,
    control_store: _StoreKey = None,
    control_place: Place = None,
) -> _Comparison:
    def side(key: str | None, category: str | None, first: Day, last: Day) -> tuple[Scope, str]:
        if not (found := [store for store in stores if store.key == store_key(key or scope.store.key)]):
            raise NotFoundError(f"there is no store called {key}")
        return Scope(scope.connection, found[0], first, last), category or place or ""

    place, length = place or next(iter(scope.places("category")), ""), timedelta(len(scope.days))
    is_elsewhere = store_key(a_store or scope.store.key) != scope.store.key or a_place not in (None, place)
    before = timedelta(0) if is_elsewhere else length
    a_last = a_last or (a_first + length - timedelta(1) if a_first and a_first.year < 9000 else scope.last - before)
    a = side(a_store, a_place, a_first or (a_last - length + timedelta(1) if a_last.year > 1000 else None), a_last)
    sides = [a, (scope, place)]
    if control_store or control_place:
        sides += [side(control_store, control_place, days.first, days.last) for days, _ in sides]
    return _Comparison(measure, sides, compare(measure, sides))


_Compared = Annotated[_Comparison, Depends(_comparison)]


@router.get("/api/stores/{store}/shoppers/compare")
def compare_arms(compared: _Compared) -> list[Arm]:
    """B is this store's `place` from `first` to `last`. A is the same in the days before, unless it is given."""
    return compared.arms


@router.get("/api/stores/{store}/shoppers/compare.{format}", response_class=Response)
def compare_as_a_file(scope: Period, compared: _Compared, format: Format) -> Response:
    return table_file(scope, "compare", format, [list(flat(compared.arms))])


@router.get("/stores/{store}/shoppers/compare", include_in_schema=False)
def compare_page(request: Request, scope: Period, stores: Visible, compared: _Compared) -> Response:
    places = sorted({name for side, own in compared.sides[:3] for name in (own, *side.places("category")) if name})
    return period_page(request, "compare", scope, stores=stores, places=places, **vars(compared))
