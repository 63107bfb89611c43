"""audit.json, the stored form of an audit."""

from dataclasses import fields
from pathlib import Path

from endcap.core.audit import Audit
from endcap.io.folders import PathLike
from endcap.io.typed_json import read_versioned, write_versioned

FORMAT_VERSION = 1


def write_audit(audit: Audit, path: Path, **figures: object) -> None:
    """The figures are for other programs. Reading passes over them, since they follow from the rest."""
    members = {field.name: getattr(audit, field.name) for field in fields(audit)}
    write_versioned(path, FORMAT_VERSION, {**members, "facing_counts": audit.facing_counts, **figures})


def read_audit(path: PathLike) -> Audit:
    """Open a stored audit.json."""
    return read_versioned(Path(path), Audit, "an audit", FORMAT_VERSION)
