"""Keeps a demo from overwriting a user's own files."""

from pathlib import Path

from endcap.core.errors import EndcapError
from endcap.io.files import ensure_writable, write_text

_MARKER = ".endcap-demo"


def claim_folder(folder: Path, *names: str) -> None:
    ensure_writable(folder)
    if not (folder / _MARKER).exists() and any((folder / name).exists() for name in (*names, "report.html")):
        raise EndcapError(f"{folder} holds files that the demo would overwrite; choose another --out")
    write_text(folder / _MARKER, "")
