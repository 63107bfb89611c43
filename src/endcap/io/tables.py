"""The one reader of CSV and XLSX tables as people save them, and the writer of CSV."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from functools import lru_cache
from itertools import chain, islice
from pathlib import Path
from typing import Any

from charset_normalizer import CharsetMatch, from_bytes
from python_calamine import CalamineError, CalamineWorkbook, CellError

from endcap.core.errors import BadFileError
from endcap.io.files import read_bytes, whole_text

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")
Cell = str | float
"""A float only where a workbook holds a number."""
_Grid = Iterable[Sequence[object]]
_TITLE_ROWS = 50


@dataclass(frozen=True)
class Row:
    number: int
    """As a spreadsheet shows it."""
    cells: dict[str, Cell]
    """The filled cells, by column."""

    def text(self, column: str) -> str | None:
        cell = self.cells.get(column)
        return f"{cell:.15g}" if isinstance(cell, float) else cell


def read_table(path: Path, columns: Mapping[str, Sequence[str]], keys: Sequence[str]) -> list[Row]:
    """Rows under the header. `columns` gives each column's other names, best first; one of `keys` must be there."""
    try:
        headers = [
            (places, -start, rows)
            for rows in _grids(path)
            for start, row in enumerate(islice(rows, _TITLE_ROWS))
            if any(key in (places := _places(row, columns)) for key in keys)
        ]
    except (OSError, CalamineError, csv.Error) as error:
        raise BadFileError(path, f"cannot be read ({getattr(error, 'strerror', None) or error})") from error
    if not headers:
        raise BadFileError(path, f"no header row with a column named {' or '.join(keys)}")
    places, start, grid = max(headers, key=lambda header: (len(header[0]), header[1]))
    header, *body = list(grid)[-start:]
    titles = [column_key(str(title)) for title in header]
    if twice := [name for name, place in places.items() if titles.count(titles[place]) > 1]:
        raise BadFileError(path, f"row {1 - start} has two columns named {twice[0]}")
    rows = []
    for number, line in enumerate(body, start=2 - start):
        if any(_cell(extra) != "" for extra in line[len(header) :]):
            raise BadFileError(
                path, f"row {number} has more cells than the header; quote text that holds the separator"
            )
        cells = {name: cell for name, at in places.items() if at < len(line) and (cell := _cell(line[at])) != ""}
        if cells and line != header:
            rows.append(Row(number, cells))
    return rows


def read_text(path: Path) -> str:
    if (text := _best_reading(read_bytes(path))) is None:
        raise BadFileError(path, "not text that Endcap can decode; save it as UTF-8")
    return str(text)


def encoding_of(start: bytes) -> str:
    """Judged by the first lines of a text."""
    text = _best_reading(start if b"\0" in start[:4] else start.rpartition(b"\n")[0])
    return "utf_8_sig" if text is None or text.encoding in ("utf_8", "ascii") or start.isascii() else text.encoding


def _best_reading(text: bytes) -> CharsetMatch | None:
    """Other text is hardly ever valid UTF-8 by chance, whereas a guess may prefer "Ã¨" to a lone "è"."""
    readings = from_bytes(text, cp_isolation=["utf_8"], threshold=10) if b"\0" not in text[:4] else None
    return (readings or from_bytes(text, cp_isolation=["utf_16", "cp1252"], threshold=1)).best()


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    with whole_text(path) as file:
        csv.writer(file).writerows(map(_inert, row) for row in chain([header], rows))


def csv_text(rows: Iterable[Sequence[object]]) -> str:
    text = io.StringIO()
    csv.writer(text).writerows([_inert(cell) for cell in row] for row in rows)
    return text.getvalue()


def write_records(path: Path, kind: Any, records: Iterable[object]) -> None:
    """A column for each field of the dataclass `kind`."""
    names = [field.name for field in fields(kind)]
    cells = ([getattr(record, name) for name in names] for record in records)
    write_csv(path, names, ([" ".join(map(str, c)) if isinstance(c, tuple) else c for c in row] for row in cells))


def _inert(cell: object) -> object:
    """A spreadsheet would run text that starts like a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(("=", "+", "-", "@", "\t", "\r")) else cell


def _grids(path: Path) -> Iterator[_Grid]:
    """Each way to read the file: a workbook's sheets, or text split at each usual separator."""
    if path.suffix.lower() in WORKBOOK_SUFFIXES:
        with CalamineWorkbook.from_filelike(io.BytesIO(read_bytes(path))) as book:
            for name in book.sheet_names:
                sheet = book.get_sheet_by_name(name, load_merged_cells=False)
                yield sheet.to_python(skip_empty_area=False, preserve_errors=True)
        return
    text = read_text(path)
    for separator in ",;\t|":
        yield _Separated(text, separator)


@dataclass(frozen=True)
class _Separated:
    text: str
    separator: str

    def __iter__(self) -> Iterator[list[str]]:
        return csv.reader(io.StringIO(self.text, newline=""), delimiter=self.separator, skipinitialspace=True)


def _places(row: Sequence[object], columns: Mapping[str, Sequence[str]]) -> dict[str, int]:
    titles = [column_key(str(cell)) for cell in row]
    found = {
        name: [titles.index(key) for key in map(column_key, (name, *others)) if key in titles]
        for name, others in columns.items()
    }
    return {name: places[0] for name, places in found.items() if places}


@lru_cache(1000)
def column_key(title: str) -> str:
    return re.sub(r"[\W_]", "", title.casefold())


def _cell(value: object) -> Cell:
    if isinstance(value, str) and value.isascii() and value.isprintable() and value.lstrip()[:1] not in ("'", "="):
        return " ".join(value.split())  # Most cells, and ten times as quick.
    if isinstance(value, int | float) and not isinstance(value, bool):
        return float(value)
    if isinstance(value, CellError):
        return value.value
    text = " ".join(re.sub("[\0\ufeff\u200b]", "", unicodedata.normalize("NFC", str(value))).split())
    # An apostrophe or ="..." is how people stop a spreadsheet from spoiling a code.
    return re.sub(r"""^'(?=[\d=+@-])|^="(.*)"$""", r"\1", text)
