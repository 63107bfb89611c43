"""Writes tables as XLSX, in which text stays text."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any

from xlsxwriter import Workbook
from xlsxwriter.exceptions import FileCreateError

from endcap.core.errors import EndcapError
from endcap.io.files import whole_file
from endcap.io.tables import write_csv

_MOST_ROWS, _MOST_LINKS = 1_000_000, 65_000


@dataclass(frozen=True)
class Link:
    """To one of Endcap's own pages. A CSV file holds the address."""

    text: str
    url: str

    def __str__(self) -> str:
        return self.url


@dataclass(frozen=True)
class Table:
    name: str
    header: Sequence[str]
    rows: Sequence[Sequence[object]]


def write_table(path: Path, table: Table) -> None:
    if path.suffix.lower() == ".xlsx":
        write_workbook(path, [table])
    elif path.suffix.lower() == ".csv":
        write_csv(path, table.header, table.rows)
    else:
        raise EndcapError(f"{path}: name a .csv or .xlsx file")


def write_workbook(path: Path, tables: Sequence[Table]) -> None:
    """A table too long for one sheet goes on in the next. A column whose name starts with "share" shows per cent."""
    with whole_file(path) as draft:
        book = Workbook(draft, {"constant_memory": True})
        bold, per_cent = book.add_format({"bold": True}), book.add_format({"num_format": "0.0%"})
        for table in tables:
            rows = iter(table.rows)
            for start in range(0, max(len(table.rows), 1), _MOST_ROWS):
                sheet = book.add_worksheet(f"{table.name} {start // _MOST_ROWS + 1}" if start else table.name)
                sheet.add_write_handler(str, _as_text)
                sheet.add_write_handler(Link, _as_link)
                count, sample = min(len(table.rows) - start, _MOST_ROWS), table.rows[start : start + 200]
                for column, title in enumerate(table.header):
                    width = max(len(str(row[column] or "")) for row in [table.header, *sample])
                    sheet.set_column(
                        column, column, min(width, 70) + 3, per_cent if title.startswith("share") else None
                    )
                sheet.freeze_panes(1, 0)
                sheet.autofilter(0, 0, count, len(table.header) - 1)
                for number, row in enumerate(chain([table.header], islice(rows, _MOST_ROWS))):
                    sheet.write_row(number, 0, row, None if number else bold)
        try:
            book.close()
        except FileCreateError as error:
            raise error.args[0] from error


def _as_link(sheet: Any, row: int, column: int, link: Link, style: object = None) -> int:
    """Past Excel's limit on links, the address is text."""
    clickable = row < _MOST_LINKS and sheet.write_url(row, column, link.url, string=link.text) == 0
    return 0 if clickable else _as_text(sheet, row, column, link.url, style)


def _as_text(sheet: Any, row: int, column: int, text: str, style: object = None) -> int:
    """Left alone, text that looks like a formula or a link would become one."""
    return int(sheet.write_string(row, column, text.encode(errors="backslashreplace").decode(), style)) if text else 0
