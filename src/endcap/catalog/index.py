"""A catalogue ready to search."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np

from endcap.catalog.cutout import read_cutout
from endcap.catalog.folder import CatalogFolder, read_folder
from endcap.catalog.store import Store
from endcap.core.arrays import Array, Pixels
from endcap.core.errors import BadFileError
from endcap.core.pixels import shrunk
from endcap.core.product import Problem
from endcap.core.progress import Progress, silent
from endcap.core.threads import each
from endcap.io.folders import PathLike
from endcap.io.images import jpeg_bytes
from endcap.models.features import (
    CELL_DEPTH,
    CELL_STEPS,
    CELL_XY,
    VECTOR_DEPTH,
    Looks,
    describe,
    feature_network,
    fitted,
)

_RECIPE = 1
"""Raise it when cut-outs or stored values change, so that old entries are not read."""
_SUMMARY = np.dtype([("vector", "<f2", VECTOR_DEPTH), ("aspect", "<f4")])
_DETAIL = np.dtype(
    [
        ("cells", "i1", (len(CELL_XY), CELL_DEPTH)),
        ("weights", "<f2", len(CELL_XY)),
        ("colours", "u1", (len(CELL_XY), 3)),
    ]
)


@dataclass(frozen=True)
class PackShot:
    sku: str
    file: str
    digest: str


class Catalog:
    """A folder of pack shots. Opening it indexes whatever is new; the folder itself is never written to."""

    def __init__(self, folder: PathLike, progress: Progress = silent, *, contents: CatalogFolder | None = None) -> None:
        self.folder = Path(folder)
        found = contents or read_folder(self.folder)
        self.products = found.products
        self.warnings = found.warnings
        self._store = Store()
        self._summary, self._detail = (
            f"{kind} {_RECIPE} {feature_network().fingerprint}" for kind in ("summary", "detail")
        )
        digests, self.failures = self._store.digests([file for _, file in found.pack_shots])
        shots = [PackShot(sku, file, digests[file]) for sku, file in found.pack_shots if file in digests]
        summaries = self._store.get(self._summary, [shot.digest for shot in shots])
        fresh = self._index([shot for shot in shots if shot.digest not in summaries], progress)
        self.newly_indexed = len(fresh)
        summaries |= fresh
        self.shots = [shot for shot in shots if shot.digest in summaries]
        if not self.shots:
            raise BadFileError(folder, f"no pack shot can be read ({self.failures[0]})")

        # One row per pack shot.
        table = np.frombuffer(b"".join(summaries[shot.digest] for shot in self.shots), _SUMMARY)
        self.vectors, self.aspects = table["vector"].astype(np.float32), table["aspect"].copy()
        self.skus = np.array([shot.sku for shot in self.shots], object)
        self._first_shots = {shot.sku: shot for shot in reversed(self.shots)}
        self._details = lru_cache(2000)(self._read_detail)

    def without_pack_shot(self) -> list[str]:
        """SKUs in the product list that can never be named."""
        return [sku for sku in self.products if sku not in self._first_shots]

    def shortlist(self, vectors: Array, count: int) -> Array:
        """For each vector, the rows of the nearest pack shots, nearest first."""
        distances = -vectors @ self.vectors.T
        rows = distances.argpartition(min(count, len(self.shots)) - 1, axis=1)[:, :count]
        return np.take_along_axis(rows, np.take_along_axis(distances, rows, 1).argsort(1), 1)

    def looks(self, rows: Array) -> Looks:
        cells, weights, colours = map(np.stack, zip(*map(self._details, rows.tolist()), strict=True))
        return Looks(cells, weights, colours, self.vectors[rows])

    def thumbnails(self, skus: Sequence[str]) -> dict[str, bytes]:
        """A small JPEG of each product that has a pack shot."""
        shots = [self._first_shots[sku] for sku in skus if sku in self._first_shots]
        pictures = self.derived("thumbnail", lambda cutout: jpeg_bytes(shrunk(cutout, 200)), shots)
        return {shot.sku: picture for shot, picture in zip(shots, pictures, strict=True)}

    def derived(
        self, kind: str, compute: Callable[[Pixels], bytes], shots: Sequence[PackShot], progress: Progress = silent
    ) -> list[bytes]:
        """Something more that a stage needs from each cut-out, computed once and kept."""
        key = f"{kind} {_RECIPE}"
        values = self._store.get(key, [shot.digest for shot in shots])
        missing = [shot for shot in shots if shot.digest not in values]
        fresh = each(lambda shot: compute(read_cutout(Path(shot.file))), missing, progress, f"Indexing {kind}")
        for shot, value in zip(missing, fresh, strict=True):
            if isinstance(value, Problem):
                raise BadFileError(value.file, value.reason)
            values[shot.digest] = value
        self._store.put([(key, shot.digest, values[shot.digest]) for shot in missing])
        return [values[shot.digest] for shot in shots]

    def _index(self, shots: list[PackShot], progress: Progress) -> dict[str, bytes]:
        summaries, entries = {}, []
        for shot, result in zip(shots, each(_described, shots, progress, "Indexing pack shots"), strict=True):
            if isinstance(result, Problem):
                self.failures.append(result)
                continue
            summaries[shot.digest], detail = result
            entries += [(self._summary, shot.digest, summaries[shot.digest]), (self._detail, shot.digest, detail)]
            if len(entries) >= 200:  # An interrupted run keeps most of its work.
                self._store.put(entries)
                entries = []
        self._store.put(entries)
        return summaries

    def _read_detail(self, row: int) -> tuple[Array, Array, Array]:
        digest = self.shots[row].digest
        detail = np.frombuffer(self._store.get(self._detail, [digest])[digest], _DETAIL)[0]
        return detail["cells"] / np.float32(CELL_STEPS), detail["weights"].astype(np.float32), detail["colours"]


def opened(catalog: Catalog | PathLike, progress: Progress) -> Catalog:
    return catalog if isinstance(catalog, Catalog) else Catalog(catalog, progress)


def _described(shot: PackShot) -> tuple[bytes, bytes]:
    """The summary, which is always in memory, and the detail, which is read when needed."""
    cutout = read_cutout(Path(shot.file))
    looks = describe([fitted(cutout)])
    summary = np.array((looks.vectors[0], cutout.shape[1] / cutout.shape[0]), _SUMMARY)
    detail = np.array((looks.packed().cells[0], looks.weights[0], looks.colours[0]), _DETAIL)
    return summary.tobytes(), detail.tobytes()
