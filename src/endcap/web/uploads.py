"""Hands uploaded files to work that wants paths."""

import shutil
from collections.abc import Callable, Sequence
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import TypeVar

from anyio import to_thread
from fastapi import Request, UploadFile

from endcap.core.errors import EndcapError
from endcap.store.database import private_folder
from endcap.store.inbox import folder_of

Result = TypeVar("Result")
Files = list[tuple[str, Path]]


async def with_files(request: Request, uploads: Sequence[UploadFile], work: Callable[[Files], Result]) -> Result:
    """Only a few run at once, and the rest hold no thread while they wait, so that pages stay quick."""

    def run() -> Result:
        inbox = private_folder(folder_of(request.app.state.database))
        with TemporaryDirectory(prefix="draft-", dir=inbox) as scratch:
            return work([_saved(upload, Path(scratch, str(n))) for n, upload in enumerate(uploads) if upload.filename])

    if not any(upload.filename for upload in uploads):
        raise EndcapError("choose a file first")
    return await to_thread.run_sync(run, limiter=request.app.state.heavy_work)


def _saved(upload: UploadFile, folder: Path) -> tuple[str, Path]:
    name = "".join(filter(str.isprintable, upload.filename or "")).replace("\\", "/").lstrip("/")
    last = "".join("_" if c in ':*?"<>|' else c for c in PurePosixPath(name).name).lstrip(".")
    path = folder / (last.encode()[-200:].decode(errors="ignore") or "file")
    folder.mkdir()
    with path.open("wb") as file:
        shutil.copyfileobj(upload.file, file)
    return name, path
