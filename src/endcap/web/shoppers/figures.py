"""The analyst's pages."""

from fastapi import APIRouter, Request, Response

from endcap.store.shoppers import categories, funnels, gaps, habits, journeys
from endcap.store.shoppers.heat import cameras_with_heat, heat_map
from endcap.store.shoppers.heat_cells import heat_coverage
from endcap.store.shoppers.reports import ROW_TYPES, columns_of, summary_of
from endcap.web.shoppers.periods import Period, Place, period_page

router = APIRouter(prefix="/stores/{store}/shoppers", include_in_schema=False)
MOST_ROWS = 100


@router.get("")
def categories_page(request: Request, scope: Period) -> Response:
    return period_page(request, "categories", scope, rows=categories.categories(scope))


@router.get("/funnel")
def funnel_page(request: Request, scope: Period, place: Place = None) -> Response:
    products = funnels.products(scope, place) if place else []
    return period_page(request, "funnel", scope, place=place, bays=funnels.bays(scope, place), products=products)


@router.get("/shelf")
def shelf_page(request: Request, scope: Period, place: Place = None) -> Response:
    rows = {report.__name__: report(scope, place) for report in (habits.heights, habits.time_bands, habits.handling)}
    return period_page(request, "shelf", scope, place=place, places=scope.places("category"), **rows)


@router.get("/paths")
def paths_page(request: Request, scope: Period, place: Place = None) -> Response:
    rows = {"steps": journeys.paths(scope, place)[:MOST_ROWS], "trips": journeys.trips(scope)}
    return period_page(request, "paths", scope, place=place, places=scope.places("category"), **rows)


@router.get("/gaps")
def gaps_page(request: Request, scope: Period) -> Response:
    return period_page(request, "gaps", scope, rows=gaps.passed_gaps(scope, most=MOST_ROWS), most=MOST_ROWS)


@router.get("/heat")
def heat_page(request: Request, scope: Period, place: Place = None) -> Response:
    cameras = cameras_with_heat(scope.connection, scope.store)
    camera = place or next(iter(cameras), "")
    found = heat_map(scope.connection, scope.store, camera, scope.days)
    coverage = found and heat_coverage(scope, camera, found)
    return period_page(request, "heat", scope, place=camera, places=cameras, map=found, coverage=coverage)


@router.get("/data")
def data_page(request: Request, scope: Period) -> Response:
    tables = {name: (summary_of(name), columns_of(kind)) for name, kind in ROW_TYPES.items()}
    return period_page(request, "data", scope, tables=tables)
