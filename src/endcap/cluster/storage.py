"""Folders and S3 buckets, reached alike from every machine of a run."""

import hashlib
import json
import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from endcap.core.errors import BadFileError, EndcapError
from endcap.io.cache import cache_folder
from endcap.io.files import whole_file, write_text
from endcap.io.folders import is_bucket, is_passed_over
from endcap.io.images import Picture, read_picture

_SETTINGS = {
    "endpoint_url": ("AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"),
    "key": ("AWS_ACCESS_KEY_ID",),
    "secret": ("AWS_SECRET_ACCESS_KEY",),
    "token": ("AWS_SESSION_TOKEN",),
}


def _s3_settings() -> dict[str, str]:
    if not all(map(find_spec, ("s3fs", "filelock", "ray"))):
        raise EndcapError('--cluster, a bucket or several videos need the ray extra: pip install ".[ray]"')
    return {name: os.environ[key] for name, keys in _SETTINGS.items() for key in keys[::-1] if os.environ.get(key)}


@dataclass(frozen=True)
class Storage:
    """It carries the starting machine's working folder and S3 settings, so that a place means the same everywhere."""

    cwd: Path = field(default_factory=Path.cwd)
    s3: dict[str, str] = field(default_factory=_s3_settings, repr=False)

    def files_under(self, place: str) -> dict[str, str | None]:
        """In the order of a walk by name, without side files and earlier results, each with its tag in a bucket.

        A file stands for itself.
        """
        with self._opened(place) as (system, path):
            listed = system.find(path, detail=True).items()
        names = {tuple(filter(None, file[len(path) :].split("/"))): info.get("ETag") for file, info in listed}
        audited = {parts[:-1] for parts in names if parts[-1:] == ("audit.json",)}
        return {
            "/".join([place.rstrip("/"), *parts]): names[parts]
            for parts in sorted(names)
            if not any(is_passed_over(part, parts[:depth] in audited) for depth, part in enumerate(parts))
        }

    def stamp(self, file: str) -> str:
        """It changes when the file does."""
        with self._opened(file) as (system, path):
            info = system.info(path)
        return f"{info['size']} {info.get('ETag') or info.get('mtime')}"

    def exists(self, file: str) -> bool:
        with self._opened(file) as (system, path):
            return bool(system.isfile(path))

    def read(self, file: str) -> bytes:
        with self._opened(file) as (system, path):
            return bytes(system.cat_file(path))

    def remove(self, file: str) -> None:
        with self._opened(file) as (system, path):
            system.rm_file(path)

    def copy_dated(self, file: str, copy: Path) -> None:
        self._download(file, copy)
        with self._opened(file) as (system, path):
            os.utime(copy, (moment := system.modified(path).timestamp(), moment))

    def _download(self, file: str, copy: Path) -> None:
        with whole_file(copy) as draft, self._opened(file) as (system, path):
            system.get_file(path, str(draft))

    @contextmanager
    def fetched(self, place: str, files: Sequence[str]) -> Iterator[Path]:
        """A file, or a folder with these files of it, on this machine under the same name. Errors name the original."""
        with tempfile.TemporaryDirectory() as scratch:
            copy = Path(scratch, Path(place).name) if is_bucket(place) else self.cwd / place
            for file in filter(is_bucket, files):
                self._download(file, copy / file[len(place) + 1 :])
            try:
                yield copy
            except BadFileError as error:
                raise BadFileError(error.problem.file.replace(str(copy), place, 1), error.problem.reason) from error

    def picture(self, file: str) -> Picture:
        with self.fetched(file, [file]) as copy:
            return read_picture(copy)

    @contextmanager
    def filling(self, place: str) -> Iterator[Path]:
        """A folder on this machine, whose files end up in `place`. In a bucket too, each appears whole."""
        if not is_bucket(place):
            yield self.cwd / place
            return
        with tempfile.TemporaryDirectory() as scratch:
            yield Path(scratch)
            for file in sorted(path for path in Path(scratch).rglob("*") if path.is_file()):
                try:
                    with self._opened(f"{place}/{file.relative_to(scratch).as_posix()}") as (system, path):
                        system.put_file(str(file), path)
                except BadFileError as error:
                    raise EndcapError(f"cannot write {error}") from error

    def mirrored(self, place: str) -> Path:
        """A bucket's folder is copied into the cache. Later, only what has changed is."""
        if not is_bucket(place):
            return self.cwd / place
        name = hashlib.sha256(f"{self.s3.get('endpoint_url')} {place}".encode()).hexdigest()[:16]
        folder, tags = cache_folder() / "buckets" / name, cache_folder() / "buckets" / f"{name}.json"
        before, now = json.loads(tags.read_bytes()) if tags.exists() else {}, self.files_under(place)
        wanted = {folder / file[len(place) + 1 :]: file for file in now}
        if not wanted:
            raise BadFileError(place, "holds no files")
        for gone in [copy for copy in folder.rglob("*") if copy.is_file() and copy not in wanted]:
            gone.unlink()
        for copy, file in wanted.items():
            if not (copy.exists() and now[file] and before.get(file) == now[file]):
                self._download(file, copy)
        write_text(tags, json.dumps(now))
        return folder

    @contextmanager
    def _opened(self, place: str) -> Iterator[tuple[Any, str]]:
        # With no keys, the S3 client would ask a cloud's metadata address for some.
        os.environ.setdefault("AWS_EC2_METADATA_DISABLED", "true")
        import fsspec
        from botocore.exceptions import BotoCoreError, ClientError

        try:
            if is_bucket(place):
                # With more streams it would ask for each file's size first.
                s3 = fsspec.filesystem("s3", use_listings_cache=False, max_concurrency=1, **self.s3)
                yield s3, place[len("s3://") :].rstrip("/")
            else:
                yield fsspec.filesystem("file"), (self.cwd / place).as_posix()
        except FileNotFoundError as error:
            raise BadFileError(place, "No such file or directory") from error
        except (OSError, BotoCoreError, ClientError) as error:
            raise BadFileError(place, getattr(error, "strerror", None) or str(error)) from error
