"""Many rows at once. Going straight to the driver is several times as fast as through SQLAlchemy's parameters."""

from collections.abc import Sequence
from functools import cache
from typing import Any

from sqlalchemy import Column, Connection, Table

Rows = Sequence[tuple[Any, ...]]
"""Plain values for all of a table's columns, in order."""


def insert_rows(connection: Connection, table: Table, rows: Rows, ending: str = "") -> None:
    if rows and connection.dialect.name == "sqlite":
        marks = ", ".join("?" * len(table.c))
        connection.exec_driver_sql(f"INSERT INTO {table.name} VALUES ({marks}) {ending}", sorted(rows))
    elif rows:
        arrays = ", ".join(
            f"%b::{column.type.compile(connection.dialect).partition(' COLLATE')[0]}[]" for column in table.c
        )
        columns = tuple(_uniform(column, cells) for column, cells in zip(table.c, zip(*rows, strict=True), strict=True))
        connection.exec_driver_sql(f"INSERT INTO {table.name} SELECT * FROM unnest({arrays}) {ending}", columns)


def _uniform(column: Column[Any], cells: Sequence[Any]) -> list[Any]:
    return list(map(float, cells) if column.type.python_type is float else cells)


def add_rows(connection: Connection, table: Table, rows: Rows) -> None:
    """To the rows that have the same keys, if there are any."""
    insert_rows(connection, table, rows, _adding(table))


@cache
def _adding(table: Table) -> str:
    sums = (f"{c.name} = {table.name}.{c.name} + excluded.{c.name}" for c in table.c if not c.primary_key)
    return f"ON CONFLICT ({', '.join(table.primary_key.columns.keys())}) DO UPDATE SET {', '.join(sums)}"
