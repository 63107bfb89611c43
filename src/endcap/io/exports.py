"""Writes a long table as CSV or Parquet, a batch at a time."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import date, datetime
from importlib import import_module
from pathlib import Path

from endcap.core.errors import EndcapError
from endcap.io.files import whole_file
from endcap.io.tables import csv_text

Batches = Iterable[Sequence[Mapping[str, object]]]


def export(path: Path, columns: Mapping[str, type], batches: Batches, timezone: str) -> None:
    """The suffix gives the format. A cell that a row lacks is empty."""
    with whole_file(path) as draft:
        if path.suffix.lower() == ".parquet":
            _write_parquet(draft, columns, batches, timezone)
            return
        with draft.open("w", encoding="utf-8", newline="") as file:
            file.write(csv_text([list(columns)]))
            for rows in batches:
                file.write(csv_text([_plain(row.get(name)) for name in columns] for row in rows))


def _plain(cell: object) -> object:
    return round(cell, 6) if isinstance(cell, float) else cell.isoformat() if isinstance(cell, datetime) else cell


def _write_parquet(path: Path, columns: Mapping[str, type], batches: Batches, timezone: str) -> None:
    try:
        arrow, parquet = import_module("pyarrow"), import_module("pyarrow.parquet")
    except ImportError as error:
        raise EndcapError('Parquet needs the parquet extra: pip install ".[parquet]"') from error
    types = {str: "string", int: "int64", float: "float64", bool: "bool", date: "date32"}
    schema = arrow.schema({name: types.get(kind) or arrow.timestamp("us", timezone) for name, kind in columns.items()})
    with parquet.ParquetWriter(path, schema) as file:
        for rows in batches:
            file.write_table(arrow.Table.from_pylist(rows, schema))
