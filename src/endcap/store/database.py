"""Opens the store's database, on SQLite or PostgreSQL."""

import os
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import Any, Self

from sqlalchemy import URL, Connection, Table, create_engine, event, make_url
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.exc import ArgumentError, DBAPIError

from endcap.core.errors import EndcapError
from endcap.io.files import ensure_writable
from endcap.io.folders import PathLike
from endcap.store.migrating import migrate

DEFAULT_DATA = "endcap-data"
_LOCK = int.from_bytes(b"endcap")
_PRAGMAS = (
    "journal_mode = WAL",
    "synchronous = FULL",
    "foreign_keys = ON",
    "secure_delete = ON",
    "journal_size_limit = 67108864",
)


class NotFoundError(EndcapError):
    """No such row, or none that the asker may see."""


class Database:
    """A data folder and its database, which is made, or backed up and migrated, on opening. Threads may share it."""

    def __init__(
        self,
        data: PathLike = DEFAULT_DATA,
        database: str | None = None,
        *,
        backup: bool = True,
        must_exist: bool = False,
    ) -> None:
        self.folder = Path(data).absolute()
        self.url = _url(database) if database else URL.create("sqlite", database=str(self.folder / "endcap.sqlite"))
        self.is_sqlite = self.url.drivername == "sqlite"
        self.engine = create_engine(
            self.url,
            connect_args={"timeout": 60} if self.is_sqlite else {"connect_timeout": 10, "client_encoding": "utf8"},
            max_overflow=45,
            pool_pre_ping=not self.is_sqlite,
            hide_parameters=True,
        )
        # SQLite's own wait for its one writer is a sleep that is neither quick nor fair.
        self._turn: AbstractContextManager[Any] = threading.Lock() if self.is_sqlite else nullcontext()
        if self.is_sqlite:
            if must_exist and not Path(str(self.url.database)).exists():
                raise EndcapError(f"there is no database {self}; give its folder with --data")
            private_folder(Path(str(self.url.database)).parent)
            event.listen(self.engine, "connect", _tune_sqlite)
        try:
            migrate(self, backup)
        except DBAPIError as error:
            self.close()
            raise EndcapError(f"cannot open the database {self}: {' '.join(str(error.orig).split())}") from error

    @classmethod
    def at(cls, place: PathLike) -> Self:
        """By its URL, or by its data folder."""
        return cls(database=str(place)) if "://" in str(place) else cls(place)

    def __str__(self) -> str:
        return str(self.url.database if self.is_sqlite else self.url.set(drivername="postgresql", query={}))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.engine.dispose()

    def reading(self) -> Connection:
        """For a `with` block. It never waits for a writer."""
        return self.engine.connect()

    @contextmanager
    def writing(self, alone: bool = False) -> Iterator[Connection]:
        """One transaction, which is on disk when the block ends. Keep it short.

        Those that are `alone` take turns, even across processes. On SQLite all do.
        """
        with self._turn, self.engine.begin() as connection:
            if self.is_sqlite:
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            elif alone:
                connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({_LOCK})")
            yield connection


def upsert(connection: Connection, table: Table) -> sqlite.Insert | postgresql.Insert:
    """An INSERT that has `on_conflict_do_nothing` and `on_conflict_do_update`."""
    return sqlite.insert(table) if connection.dialect.name == "sqlite" else postgresql.insert(table)


def private_folder(folder: Path) -> Path:
    """A new one is for its owner alone."""
    is_new = not folder.exists()
    ensure_writable(folder)
    if is_new:
        folder.chmod(0o700)
    return folder


def _url(text: str) -> URL:
    try:
        url = make_url(text)
    except (ArgumentError, ValueError):
        url = URL.create("")
    if url.get_backend_name() in ("postgres", "postgresql"):
        return url.set(drivername="postgresql+psycopg")
    if url.get_backend_name() == "sqlite" and url.database not in (None, "", ":memory:"):
        return URL.create("sqlite", database=os.fspath(Path(str(url.database)).absolute()))
    raise EndcapError("the database's URL must look like postgresql://user:password@host/name or sqlite:///file")


def _tune_sqlite(connection: Any, _: object) -> None:
    connection.isolation_level = None  # The driver would begin a transaction too late, and none for a migration.
    for pragma in _PRAGMAS:
        connection.execute(f"PRAGMA {pragma}")
