"""Finds the pictures among a user's files."""

import os
import unicodedata
from collections.abc import Iterable, Iterator
from pathlib import Path

from endcap.core.errors import BadFileError

PathLike = str | os.PathLike[str]
_SIDE_FILES = (".", "~$", "__MACOSX", "@eaDir")
"""How the names start that macOS, Office and network drives leave behind."""
_SUFFIXES = (".jpg", ".jpeg", ".jfif", ".png", ".webp", ".tif", ".tiff", ".bmp", ".gif", ".avif", ".heic", ".heif")


def name_key(name: str) -> str:
    """Equal for spellings that file systems treat as one: either letter case, accents composed or not."""
    return unicodedata.normalize("NFC", name).casefold()


def pictures_under(folder: str, skipped: frozenset[Path] = frozenset()) -> Iterator[str]:
    """Paths in name order. They are strings because a large catalogue has tens of thousands."""
    skipped |= {Path(folder).resolve()}  # A link may lead back up.
    try:
        entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
    except OSError as error:
        raise BadFileError(folder, error.strerror or "cannot be read") from error
    earlier_results = ("annotated", "unknown") if any(entry.name == "audit.json" for entry in entries) else ()
    for entry in entries:
        if entry.name.startswith(_SIDE_FILES) or entry.name in earlier_results:
            continue
        if entry.is_dir():
            if Path(entry.path).resolve() not in skipped:
                yield from pictures_under(entry.path, skipped)
        elif entry.name.lower().endswith(_SUFFIXES):
            yield entry.path


def find_pictures(given: PathLike | Iterable[PathLike], but_not_in: Path | None = None) -> list[Path]:
    """Each picture once. A file named outright is kept even if it is missing, so that reading it says so."""
    places = [Path(place) for place in ([given] if isinstance(given, str | os.PathLike) else given)]
    skipped = frozenset([but_not_in.resolve()] if but_not_in else [])
    found: dict[Path, Path] = {}
    for place in places:
        for path in map(Path, pictures_under(str(place), skipped)) if place.is_dir() else [place]:
            if not path.name.startswith("._") and path.name != "Thumbs.db":
                found.setdefault(path.resolve(), path)
    if not found:
        raise BadFileError(", ".join(map(str, places)), "no pictures found")
    return list(found.values())
