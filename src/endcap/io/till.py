"""A till's export: receipt lines or daily totals, as CSV or a workbook."""

import re
from collections import defaultdict
from datetime import date, tzinfo
from functools import cache
from pathlib import Path

from endcap.core.errors import BadFileError
from endcap.io.days import day_comes_first, read_day
from endcap.io.numbers import decimal_mark, read_number
from endcap.io.tables import Cell, Row, read_table

_COLUMNS = {
    "date": ("day", "business date", "sale date", "sales date", "transaction date", "datetime", "timestamp", "time"),
    "sku": ("barcode", "gtin", "ean", "upc", "item code", "product code", "article", "item", "product"),
    "units": ("quantity", "qty", "units sold", "quantity sold", "qty sold", "sold", "count"),
}


def read_sales(path: Path, zone: tzinfo, day_first: bool | None = None) -> dict[tuple[date, str], float]:
    """Units by day and product. One bad row refuses the file, since a part would pass for a whole day's sales."""
    rows = [row for row in read_table(path, _COLUMNS, ["sku"]) if not _is_total(row)]
    dates, amounts = ({row.cells[name] for row in rows if name in row.cells} for name in ("date", "units"))
    if missing := "date" if not dates else "units or quantity" if not amounts else None:
        raise BadFileError(path, f"no rows under a column named {missing}")
    order, mark = day_comes_first(dates) if day_first is None else day_first, decimal_mark(amounts)
    day_of, units_of = cache(lambda cell: read_day(cell, zone, order)), cache(lambda cell: _signed(cell, mark))
    sales = defaultdict[tuple[date, str], float](float)
    for row in rows:
        try:
            if empty := [name for name in _COLUMNS if name not in row.cells]:
                raise ValueError(f"has no {empty[0]}")
            day, code = day_of(row.cells["date"]), row.text("sku") or ""
            if not 2000 <= day.year < 2100:
                raise ValueError(f"{day} is not in this century")
            if len(code) > 200 or re.fullmatch(r"(?i)\d[.,]\d+e\+\d+", code):
                raise ValueError(f"{code[:30]} is no SKU, or has lost digits in a spreadsheet")
            sales[day, re.sub(r"^(\d+)[.,]0+$", r"\1", code)] += units_of(row.cells["units"])
        except ValueError as error:
            raise BadFileError(path, f"row {row.number}: {error}") from error
    return sales


def _is_total(row: Row) -> bool:
    labels = [row.text(name) for name in ("date", "sku") if name in row.cells]
    return all(re.match(r"(?i)(grand |sub)?total", label or "") for label in labels)


def _signed(cell: Cell, mark: str | None) -> float:
    """A refund is negative."""
    if isinstance(cell, float):
        return cell
    bare = cell.strip("-\u2212()")
    return read_number(bare, mark) * (1 if bare == cell else -1)
