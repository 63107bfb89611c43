"""What a worker does for an audit."""

import threading
from dataclasses import dataclass
from typing import get_args

import numpy as np

from endcap.catalog.index import Catalog
from endcap.catalog.trained import MANIFEST, model_folder
from endcap.cluster.journal import Journal, digest, release
from endcap.cluster.storage import Storage
from endcap.core.audit import PhotoAudit
from endcap.core.bay import Bay
from endcap.core.errors import BadFileError, EndcapError
from endcap.core.methods import GapMethod, Method, Recogniser, Suppression, TrainedMethod
from endcap.core.product import Problem
from endcap.core.progress import Progress, silent
from endcap.io.cache import cache_folder
from endcap.io.files import ensure_writable, read_bytes
from endcap.models.features import Looks
from endcap.reports.drawings import Drawing, Jpegs, draw
from endcap.shelf.pieces import Piece, joined_pieces, piece_of
from endcap.shelf.stages import Stages


@dataclass(frozen=True)
class Recipe:
    catalog: str | None
    detector: str | None
    method: Method
    recogniser: Recogniser | None
    suppression: Suppression | None
    gaps: GapMethod

    def load(self, storage: Storage, progress: Progress) -> tuple[Catalog | None, Stages, str]:
        """With a digest of all that a photo's result depends on, apart from the photo."""
        from filelock import FileLock

        ensure_writable(cache_folder())
        with FileLock(cache_folder() / "cluster.lock"):  # One worker of each machine copies and indexes.
            catalog = Catalog(storage.mirrored(self.catalog), progress) if self.catalog else None
            detector = storage.cwd / self.detector if self.detector else None
            choices = self.method, self.recogniser, self.suppression, self.gaps
            stages = Stages(catalog, *choices, detector, progress)
        known = catalog and ([(shot.sku, shot.digest) for shot in catalog.shots], catalog.products)
        trained = [
            model_folder(catalog, one) / MANIFEST for one in get_args(TrainedMethod) if catalog and one in choices
        ]
        networks = [read_bytes(file) for file in (detector, *trained) if file]
        return catalog, stages, digest(release(), choices, known, networks)


@dataclass(frozen=True)
class AuditSteps:
    recipe: Recipe
    basis: str
    journal: Journal

    def photo(self, file: str) -> tuple[Piece, bool]:
        """With whether an earlier run had done it."""
        storage, name = self.journal.storage, f"photos/{digest(file)}"
        basis = digest(self.basis, storage.stamp(file))
        if done := self.journal.recall(name, basis, tuple[Bay, tuple[PhotoAudit, ...]]):
            return Piece(*done[0], Looks(**done[1])), True
        piece = piece_of(self._stages(), storage.picture, file)
        self.journal.note(name, basis, (piece.bay, piece.photos), vars(piece.unknown))
        return piece, False

    def bay(self, files: list[str]) -> list[Piece | Problem]:
        return list(joined_pieces(self._stages(), self.journal.storage.picture, files, silent))

    def pictures(self, drawing: Drawing) -> Jpegs:
        storage, out, name = self.journal.storage, self.journal.out, f"drawn/bay-{drawing.number}"
        basis = digest(self.basis, drawing, [storage.stamp(sitter.photo.file) for sitter in drawing.sitters])
        done = self.journal.recall(name, basis, bool)
        if done and storage.exists(f"{out}/annotated/{drawing.sitters[0].stem}.annotated.jpg"):
            return {style: jpeg.tobytes() for style, jpeg in done[1].items()}
        with storage.filling(out) as folder:
            jpegs = draw(drawing, folder, storage.picture)
        if all(jpegs.values()):
            self.journal.note(name, basis, True, {s: np.frombuffer(jpeg or b"", np.uint8) for s, jpeg in jpegs.items()})
        return jpegs

    def _stages(self) -> Stages:
        """Loaded once in each process."""
        with _LOADING:
            if self.basis not in _loaded:
                try:
                    _, stages, basis = self.recipe.load(self.journal.storage, silent)
                except BadFileError as error:
                    raise EndcapError(f"a worker cannot use {error}; every machine must see it there") from error
                if basis != self.basis:
                    raise EndcapError(
                        "a worker has another release of Endcap, another catalogue or another trained model"
                    )
                _loaded.clear()
                _loaded[self.basis] = stages
            return _loaded[self.basis]


_LOADING, _loaded = threading.Lock(), dict[str, Stages]()
