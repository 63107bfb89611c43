"""The watcher's file: events that the server has not confirmed, and what a restart needs in order to go on."""

import sqlite3
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from endcap.core.errors import BadFileError
from endcap.core.events import Event, as_json
from endcap.io.files import ensure_writable

FORMAT_VERSION, _PAGE_BYTES = 1, 4096
_TABLES = f"""
    CREATE TABLE IF NOT EXISTS events (number INTEGER PRIMARY KEY AUTOINCREMENT, body TEXT);
    CREATE TABLE IF NOT EXISTS states (source TEXT PRIMARY KEY, body TEXT);
    CREATE TABLE IF NOT EXISTS readings (
        source TEXT, bin TEXT, time REAL, grams REAL, PRIMARY KEY (source, bin, time)
    ) WITHOUT ROWID;
    PRAGMA user_version = {FORMAT_VERSION};
"""
Reading = tuple[str, float, float]
"""Bin, time and grams."""


class Buffer:
    """One watcher at a time may have it open."""

    def __init__(self, path: Path, most_mb: int) -> None:
        ensure_writable(path.parent)
        self._lock, self.filled = threading.Lock(), threading.Event()
        try:
            if not path.exists():
                path.touch(0o600)
            self._db = sqlite3.connect(path, timeout=2, check_same_thread=False)
            self._db.executescript(
                "PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = WAL; PRAGMA secure_delete = FAST;"
                f"PRAGMA max_page_count = {most_mb * 10**6 // _PAGE_BYTES};"
            )
            if self._db.execute("PRAGMA user_version").fetchone()[0] > FORMAT_VERSION:
                raise BadFileError(path, "needs a newer Endcap")
            self._db.executescript(_TABLES)
        except sqlite3.Error as error:
            busy = error.sqlite_errorcode == sqlite3.SQLITE_BUSY
            raise BadFileError(path, "another watcher is using it" if busy else str(error)) from error

    def close(self) -> None:
        with self._lock:
            self._db.close()

    def put(self, events: Iterable[Event], source: str = "", state: str | None = None) -> None:
        """The events, and the state that remembers them, are kept together or not at all."""
        with self._writing(durable=True) as db:
            db.executemany("INSERT INTO events (body) VALUES (?)", [(as_json(event),) for event in events])
            if state is not None:
                db.execute("REPLACE INTO states VALUES (?, ?)", (source, state))
        self.filled.set()

    def oldest(self, most: int) -> list[tuple[int, str]]:
        with self._lock:
            return self._db.execute("SELECT number, body FROM events ORDER BY number LIMIT ?", (most,)).fetchall()

    def remove_through(self, number: int) -> None:
        with self._writing() as db:
            db.execute("DELETE FROM events WHERE number <= ?", (number,))

    def __len__(self) -> int:
        with self._lock:
            return int(self._db.execute("SELECT count(*) FROM events").fetchone()[0])

    def state(self, source: str) -> str | None:
        with self._lock:
            rows = self._db.execute("SELECT body FROM states WHERE source = ?", (source,)).fetchall()
        return str(rows[0][0]) if rows else None

    def note(self, source: str, readings: Sequence[Reading]) -> None:
        with self._writing() as db:
            db.executemany("INSERT OR IGNORE INTO readings VALUES (?, ?, ?, ?)", [(source, *r) for r in readings])

    def readings(self, source: str) -> list[Reading]:
        with self._lock:
            rows = self._db.execute("SELECT bin, time, grams FROM readings WHERE source = ?", (source,)).fetchall()
        return [(bin, time, float("nan") if grams is None else grams) for bin, time, grams in rows]

    def keep_readings(self, source: str, since: dict[str, float]) -> None:
        """The last seconds before `since` stay too, however long ago: they hold the weight to compare with."""
        own = "source = :source AND bin = :bin"
        last = f"SELECT max(time) FROM readings WHERE {own} AND time <= :since"
        with self._writing() as db:
            places = [{"source": source, "bin": bin, "since": time} for bin, time in since.items()]
            db.executemany(f"DELETE FROM readings WHERE {own} AND time < ({last}) - 10", places)

    def drop_readings(self, source: str) -> None:
        with self._writing() as db:
            db.execute("DELETE FROM readings WHERE source = ?", (source,))

    @contextmanager
    def _writing(self, durable: bool = False) -> Iterator[sqlite3.Connection]:
        """Every write outlasts a kill, and a durable one a power cut, along with all those before it."""
        with self._lock:
            self._db.execute(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
            with self._db:
                yield self._db
