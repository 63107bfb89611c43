"""Each report as JSON, CSV and Parquet."""

from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

from fastapi import APIRouter, Response
from fastapi.responses import FileResponse
from starlette.background import BackgroundTask

from endcap.io.exports import Batches, export
from endcap.store.shoppers.estimates import Row
from endcap.store.shoppers.reports import REPORTS, ROW_TYPES, columns_of, event_rows, flat, summary_of
from endcap.store.shoppers.scope import Scope
from endcap.web.shoppers.periods import Period, Place

router = APIRouter(prefix="/api/stores/{store}/shoppers", tags=["Shoppers"])
Format = Literal["csv", "parquet"]
_MEDIA = {"csv": "text/csv", "parquet": "application/vnd.apache.parquet"}


@router.get("/events.{format}", response_class=FileResponse)
def export_events(scope: Period, format: Format) -> Response:
    """Single shoppers' events, for as long as the store keeps them."""
    return table_file(scope, "events", format, event_rows(scope))


@router.get("/dictionary.csv", response_class=FileResponse)
def export_dictionary(scope: Period) -> Response:
    """What each column of each table means."""
    rows = [
        {"table": table, "column": column, "type": kind.__name__, "meaning": meaning}
        for table, row_type in ROW_TYPES.items()
        for column, (kind, meaning) in columns_of(row_type).items()
    ]
    return _file("dictionary.csv", dict.fromkeys(rows[0], str), [rows], scope)


def table_file(scope: Scope, name: str, format: Format, batches: Batches) -> Response:
    columns = {column: kind for column, (kind, _) in columns_of(ROW_TYPES[name]).items()}
    return _file(f"{scope.store.key}-{name}-{scope.first}-{scope.last}.{format}", columns, batches, scope)


def _file(name: str, columns: dict[str, type], batches: Batches, scope: Scope) -> Response:
    folder, format = TemporaryDirectory(), name.rpartition(".")[2]
    export(path := Path(folder.name, f"table.{format}"), columns, batches, scope.store.timezone)
    return FileResponse(path, filename=name, media_type=_MEDIA[format], background=BackgroundTask(folder.cleanup))


def _add_report(name: str) -> None:
    def rows(scope: Period, place: Place = None) -> Sequence[Row]:
        return REPORTS[name](scope, place)

    def file(scope: Period, format: Format, place: Place = None) -> Response:
        return table_file(scope, name, format, [list(flat(rows(scope, place)))])

    model = list[ROW_TYPES[name]]  # type: ignore[valid-type]
    router.get(f"/{name}", name=name, description=summary_of(name), response_model=model)(rows)
    router.get(f"/{name}.{{format}}", name=f"{name} as a file", response_class=FileResponse)(file)


for _name in REPORTS:
    _add_report(_name)
