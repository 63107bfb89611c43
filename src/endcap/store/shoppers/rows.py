"""Many rows at once."""

from collections.abc import Sequence

from sqlalchemy import Connection, Insert


def write_rows(connection: Connection, insert: Insert, rows: Sequence[tuple[object, ...]]) -> None:
    """Plain values for all the table's columns, in order. Going straight to the driver is several times as fast."""
    if rows:
        dialect = type(connection.dialect)(paramstyle="qmark" if connection.dialect.name == "sqlite" else "format")  # type: ignore[call-arg]
        connection.exec_driver_sql(str(insert.compile(dialect=dialect)), sorted(rows))
