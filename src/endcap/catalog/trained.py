"""Networks trained on one catalogue. They are kept beside the index, under a key made from its content."""

import hashlib
import json
import shlex
import shutil
from dataclasses import dataclass
from pathlib import Path

from endcap.catalog.index import Catalog
from endcap.core.errors import BadFileError, EndcapError
from endcap.core.methods import TrainedMethod
from endcap.io.cache import cache_folder
from endcap.io.files import read_bytes, whole_file
from endcap.io.typed_json import read_versioned, write_versioned

FORMAT_VERSION = 1
"""Of model.json and of what the networks beside it take and give."""
MANIFEST = "model.json"


@dataclass(frozen=True)
class TrainedModel:
    folder: Path
    skus: tuple[str, ...]
    """The networks' classes from 1. Class 0 is for everything else."""


@dataclass(frozen=True)
class _Manifest:
    skus: tuple[str, ...]
    networks: dict[str, str]
    """Each file's SHA-256."""


def classes_of(catalog: Catalog) -> tuple[str, ...]:
    return tuple(sorted(set(catalog.skus)))


def model_folder(catalog: Catalog, method: TrainedMethod) -> Path:
    """Moving the catalogue or editing its product list keeps the key. Changing a picture or its SKU does not."""
    content = json.dumps(sorted({(shot.sku, shot.digest) for shot in catalog.shots}))
    return cache_folder() / "trained" / f"{method}-{hashlib.sha256(content.encode()).hexdigest()[:16]}"


def keep(trained_in: Path, model: TrainedModel) -> None:
    """Copy the networks to the model's folder. The manifest goes last, and vouches for them."""
    networks = {}
    for network in sorted(trained_in.glob("[!.]*.onnx")):
        with whole_file(model.folder / network.name) as draft:
            shutil.copyfile(network, draft)
        networks[network.name] = _digest(network)
    write_versioned(model.folder / MANIFEST, FORMAT_VERSION, vars(_Manifest(model.skus, networks)), indent=1)


def trained_model(catalog: Catalog, method: TrainedMethod) -> TrainedModel:
    folder = model_folder(catalog, method)
    advice = f"run: endcap train {method} --catalog {shlex.quote(str(catalog.folder))}"
    if not (folder / MANIFEST).exists():
        raise EndcapError(f"{method} is not trained on this catalogue, or its pack shots have changed since; {advice}")
    try:
        manifest = read_versioned(folder / MANIFEST, _Manifest, "a trained model", FORMAT_VERSION)
        for name, digest in manifest.networks.items():
            if _digest(folder / name) != digest:
                raise BadFileError(folder / name, "is damaged")
    except BadFileError as error:
        raise EndcapError(f"{error}; to replace it, {advice}") from error
    return TrainedModel(folder, manifest.skus)


def _digest(path: Path) -> str:
    return hashlib.sha256(read_bytes(path)).hexdigest()
