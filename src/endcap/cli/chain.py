"""Options that take audit and track from one store to a chain."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import click

import endcap
from endcap.cli.serve import require_server

cluster_option = click.option(
    "--cluster", metavar="ADDRESS", help="A Ray head's HOST:PORT, or local for this machine. Such a run can resume."
)
out_option = click.option("--out", metavar="PATH", required=True, help="Folder or s3:// address for the results.")


def database_options(command: Any) -> Any:
    database = click.option("--database", metavar="URL", help="Also record in this database, or `serve --data` folder.")
    return database(click.option("--store", metavar="CODE", help="The store to record under.")(command))


@contextmanager
def opened_database(database: str | None, store: str | None) -> Iterator[Any]:
    """Opened before the work, so that a wrong address costs nothing."""
    if bool(database) != bool(store):
        raise endcap.EndcapError("--database and --store go together")
    if not database:
        yield None
        return
    require_server()
    from endcap.store.database import Database

    with Database.at(database) as opened:
        yield opened
