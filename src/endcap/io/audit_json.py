"""audit.json, the stored form of an audit."""

import json
from dataclasses import dataclass
from pathlib import Path

from endcap.core.audit import Audit
from endcap.core.errors import BadFileError
from endcap.io.files import write_text
from endcap.io.folders import PathLike
from endcap.io.typed_json import read_json

FORMAT_VERSION = 1


@dataclass
class _Header:
    format_version: int


def write_audit(audit: Audit, path: Path, **figures: object) -> None:
    """The figures are for other programs. Reading passes over them, since they follow from the rest."""
    stored = {"format_version": FORMAT_VERSION, **vars(audit), "facing_counts": audit.facing_counts, **figures}
    write_text(path, json.dumps(stored, ensure_ascii=False, default=vars))


def read_audit(path: PathLike) -> Audit:
    """Open a stored audit.json."""
    if (version := read_json(Path(path), _Header, "an audit").format_version) > FORMAT_VERSION:
        raise BadFileError(path, f"format version {version} needs a newer Endcap")
    return read_json(Path(path), Audit, "an audit")
