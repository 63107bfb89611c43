"""The lines of a text too long to hold, from a file, a gzip or a pipe."""

import codecs
import gzip
import sys
import zlib
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any

from endcap.core.errors import BadFileError
from endcap.io.tables import encoding_of

_BATCH_BYTES, _LONGEST_LINE = 48_000_000, 1_000_000


def lines_in(path: Path) -> Iterator[list[str]]:
    """In batches. The path "-" is standard input, and a pipe gives what it has so far."""
    rest = ""
    try:
        raw: Any = sys.stdin.buffer if str(path) == "-" else path.open("rb")
        with raw, gzip.open(raw) if raw.peek(2)[:2] == b"\x1f\x8b" else raw as file:
            read = file.read if raw.seekable() else file.read1
            first = read(_BATCH_BYTES)
            chunks = chain([first], iter(lambda: read(_BATCH_BYTES), b""))
            for text in codecs.iterdecode(chunks, encoding_of(first[:20_000]), "replace"):
                *lines, rest = (rest + text).split("\n" if "\n" in text or len(text) < 100 else "\r")
                if len(rest) > _LONGEST_LINE:
                    raise BadFileError(path, "not a table: a line is over 1 MB long")
                yield lines
    except (OSError, EOFError, zlib.error) as error:
        raise BadFileError(path, f"cannot be read ({getattr(error, 'strerror', None) or error})") from error
    yield rest.splitlines()
