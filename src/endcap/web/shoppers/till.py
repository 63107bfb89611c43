"""Takes against a till export."""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

from fastapi import APIRouter, Form, Request, Response, UploadFile

from endcap.core.errors import BadFileError, EndcapError
from endcap.io.tables import WORKBOOK_SUFFIXES
from endcap.store.shoppers.till import TillReceipt, agreement, record_sales, till
from endcap.web.access import Db, Writable
from endcap.web.pages import home_of, see
from endcap.web.shoppers.figures import MOST_ROWS
from endcap.web.shoppers.periods import Blank, Period, period_page

router = APIRouter(tags=["Shoppers"])
_DayFirst = Annotated[bool | None, Blank, Form(description="Whether 03/04/2026 is in April, if the file cannot tell.")]
_MOST_BYTES = 50_000_000


@router.post("/api/stores/{store}/shoppers/till")
def upload_till(store: Writable, database: Db, file: UploadFile, day_first: _DayFirst = None) -> TillReceipt:
    """CSV or XLSX with a date, a SKU or barcode, and units. It takes the place of the days that it covers."""
    if (file.size or 0) > _MOST_BYTES:
        raise EndcapError(f"{file.filename}: over the limit of {_MOST_BYTES // 10**6} MB; upload fewer days at a time")
    suffix = Path(file.filename or "").suffix.lower()
    with TemporaryDirectory() as folder:
        with (path := Path(folder, f"till{suffix if suffix in WORKBOOK_SUFFIXES else ''}")).open("wb") as copy:
            shutil.copyfileobj(file.file, copy)
        try:
            return record_sales(database, store.key, path, day_first)
        except BadFileError as error:
            raise BadFileError(file.filename or "the file", error.problem.reason) from error


@router.post("/stores/{store}/shoppers/till", include_in_schema=False)
def upload_form(store: Writable, database: Db, file: UploadFile, day_first: _DayFirst = None) -> Response:
    saved = upload_till(store, database, file, day_first)
    return see(f"{home_of(store)}/shoppers/till?first={saved.first}&last={saved.last}")


@router.get("/stores/{store}/shoppers/till", include_in_schema=False)
def till_page(request: Request, scope: Period) -> Response:
    rows = till(scope)
    return period_page(request, "till", scope, rows=rows, agreement=agreement(rows), most=MOST_ROWS)
