"""Finds the pictures among a user's files."""

import os
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from endcap.core.errors import BadFileError

PathLike = str | os.PathLike[str]
_SIDE_FILES = (".", "~$", "__MACOSX", "@eaDir")
"""How the names start that macOS, Office and network drives leave behind."""
_RESULT_FOLDERS = ("annotated", "unknown", "straightened", "gap-masks")
_SUFFIXES = (".jpg", ".jpeg", ".jfif", ".png", ".webp", ".tif", ".tiff", ".bmp", ".gif", ".avif", ".heic", ".heif")
_VIDEO_SUFFIXES = (
    ".mp4",
    ".m4v",
    ".mov",
    ".mkv",
    ".webm",
    ".avi",
    ".mpg",
    ".mpeg",
    ".ts",
    ".flv",
    ".wmv",
    ".asf",
    ".bag",
)


def name_key(name: str) -> str:
    """Equal for spellings that file systems treat as one: either letter case, accents composed or not."""
    return unicodedata.normalize("NFC", name).casefold()


def is_bucket(place: PathLike | None) -> bool:
    return isinstance(place, str) and place.startswith("s3://")


def places_in(given: PathLike | Iterable[PathLike]) -> list[str]:
    """Tidied, which a Path would do to the two slashes of an address too."""
    places = [os.fspath(place) for place in ([given] if isinstance(given, str | os.PathLike) else given)]
    return [place.rstrip("/") if "://" in place else str(Path(place)) for place in places]


def is_video(name: str) -> bool:
    return name.lower().endswith(_VIDEO_SUFFIXES)


def holds_videos(place: str) -> bool:
    """And no pictures, which would make it a folder of frames."""
    return (
        Path(place).is_dir()
        and not any(pictures_under(place))
        and any(is_video(f.name) for f in Path(place).rglob("*"))
    )


def is_picture(name: str) -> bool:
    return name.lower().endswith(_SUFFIXES)


def is_passed_over(name: str, beside_an_audit: bool) -> bool:
    """Side files, and Endcap's own earlier results."""
    return name.startswith(_SIDE_FILES) or name.endswith(".found.jpg") or (beside_an_audit and name in _RESULT_FOLDERS)


def distinct_stems(files: Iterable[str]) -> Iterator[str]:
    """Names for copies in one folder. Two stores' folders may each hold an IMG_0001."""
    taken: Counter[str] = Counter()
    for file in files:
        name = stem = Path(file).stem[:60]
        while taken[name_key(name)]:
            taken[name_key(stem)] += 1
            name = f"{stem}-{taken[name_key(stem)]}"
        taken[name_key(name)] += 1
        yield name


def pictures_under(folder: str, skipped: frozenset[Path] = frozenset()) -> Iterator[str]:
    """Paths in name order. They are strings because a large catalogue has tens of thousands."""
    skipped |= {Path(folder).resolve()}  # A link may lead back up.
    try:
        entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
    except OSError as error:
        raise BadFileError(folder, error.strerror or "cannot be read") from error
    has_audit = any(entry.name == "audit.json" for entry in entries)
    for entry in entries:
        if is_passed_over(entry.name, has_audit):
            continue
        if entry.is_dir():
            if Path(entry.path).resolve() not in skipped:
                yield from pictures_under(entry.path, skipped)
        elif is_picture(entry.name):
            yield entry.path


def find_pictures(given: PathLike | Iterable[PathLike], but_not_in: Path | None = None) -> list[Path]:
    """Each picture once. A file named outright is kept even if it is missing, so that reading it says so."""
    places = list(map(Path, places_in(given)))
    skipped = frozenset([but_not_in.resolve()] if but_not_in else [])
    found: dict[Path, Path] = {}
    for place in places:
        for path in map(Path, pictures_under(str(place), skipped)) if place.is_dir() else [place]:
            if not path.name.startswith("._") and path.name != "Thumbs.db":
                found.setdefault(path.resolve(), path)
    if not found:
        raise BadFileError(", ".join(map(str, places)), "no pictures found")
    return list(found.values())
