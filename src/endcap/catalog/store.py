"""What has been computed from each pack shot, kept in the user's cache and keyed by the file's content."""

import hashlib
import os
import sqlite3
import threading
import weakref
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from endcap.core.errors import BadFileError, EndcapError
from endcap.core.product import Problem
from endcap.io.cache import cache_folder
from endcap.io.images import check_file_size

_SCHEMA = """
    PRAGMA synchronous = NORMAL;
    CREATE TABLE IF NOT EXISTS files (path BLOB PRIMARY KEY, stamp TEXT, digest TEXT) WITHOUT ROWID;
    CREATE TABLE IF NOT EXISTS entries (kind TEXT, digest TEXT, value BLOB, PRIMARY KEY (kind, digest));
"""


class Store:
    def __init__(self) -> None:
        self._path = cache_folder() / "index.sqlite"
        self._lock = threading.Lock()
        with self._guarded():
            self._path.parent.mkdir(parents=True, exist_ok=True)
            self._database = sqlite3.connect(self._path, timeout=120, check_same_thread=False)
            weakref.finalize(self, self._database.close)
            self._database.executescript(_SCHEMA)

    def digests(self, files: Sequence[str]) -> tuple[dict[str, str], list[Problem]]:
        """Each file's content hash. A file whose size and times are unchanged is not read."""
        paths = [os.fsencode(os.path.abspath(file)) for file in files]  # noqa: PTH100
        known = {path: (stamp, digest) for path, stamp, digest in self._among("SELECT * FROM files WHERE path", paths)}
        digests, fresh, problems = {}, [], []
        for file, path in zip(files, paths, strict=True):
            try:
                status = os.stat(file)  # noqa: PTH116
                stamp = f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
                seen, digest = known.get(path, (None, ""))
                if seen != stamp:
                    check_file_size(Path(file))
                    with Path(file).open("rb") as content:
                        digest = hashlib.file_digest(content, "sha256").hexdigest()[:32]
                    fresh.append((path, stamp, digest))
                digests[file] = digest
            except OSError as error:
                problems.append(Problem(file, error.strerror or "cannot be read"))
            except BadFileError as error:
                problems.append(error.problem)
        self._write("REPLACE INTO files VALUES (?, ?, ?)", fresh)
        return digests, problems

    def get(self, kind: str, digests: Sequence[str]) -> dict[str, bytes]:
        return dict(self._among("SELECT digest, value FROM entries WHERE kind = ? AND digest", digests, kind))

    def put(self, entries: Sequence[tuple[str, str, bytes]]) -> None:
        """Kind, digest and value; all of them or none."""
        self._write("REPLACE INTO entries VALUES (?, ?, ?)", entries)

    def _among(self, query: str, keys: Sequence[str | bytes], *leading: str) -> list[Any]:
        rows: list[Any] = []
        with self._guarded():
            for start in range(0, len(keys), 900):
                some = keys[start : start + 900]
                rows += self._database.execute(f"{query} IN ({','.join('?' * len(some))})", [*leading, *some])
        return rows

    def _write(self, statement: str, rows: Sequence[tuple[str | bytes, ...]]) -> None:
        if rows:
            with self._guarded(), self._database:
                self._database.executemany(statement, rows)

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        try:
            with self._lock:
                yield
        except (OSError, sqlite3.Error) as error:
            advice = "delete it, or set ENDCAP_CACHE to a writable folder"
            raise EndcapError(f"cannot use the index {self._path} ({error}); {advice}") from error
