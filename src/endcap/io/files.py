"""Reading files of a bounded size, and writing them whole or not at all."""

import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TextIO

from endcap.core.errors import BadFileError, EndcapError

MAX_BYTES = 200_000_000


def read_bytes(path: Path, most: int = MAX_BYTES) -> bytes:
    try:
        if path.stat().st_size > most:
            raise BadFileError(path, f"over the limit of {most // 10**6} MB")
        return path.read_bytes()
    except OSError as error:
        raise BadFileError(path, f"cannot be read ({error.strerror})") from error


@contextmanager
def whole_file(path: Path) -> Iterator[Path]:
    """Yield a draft to write, which takes the place of `path` only if all goes well."""
    draft = path.parent / f".{uuid.uuid4().hex}{path.suffix}"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield draft
        draft.replace(path)
    except OSError as error:
        raise EndcapError(f"cannot write {path}: {error.strerror or error}") from error
    finally:
        with suppress(OSError):
            draft.unlink()


@contextmanager
def whole_text(path: Path) -> Iterator[TextIO]:
    with whole_file(path) as draft, draft.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
        yield file


def write_text(path: Path, text: str) -> None:
    with whole_text(path) as file:
        file.write(text)


def ensure_writable(folder: Path) -> None:
    """Fail before long work, not after it."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise EndcapError(f"cannot write to the folder {folder}: {error.strerror or error}") from error
