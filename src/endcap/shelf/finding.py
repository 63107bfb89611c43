"""Shopping assistance: which photos hold a product, and where, in words that can be spoken."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path

from endcap.catalog.barcodes import gtin_in
from endcap.catalog.index import Catalog, opened
from endcap.core.audit import Audit, PhotoAudit
from endcap.core.boxes import Box
from endcap.core.errors import EndcapError
from endcap.core.facing import Facing
from endcap.core.product import Problem, Product
from endcap.core.progress import Progress, silent
from endcap.io.folders import PathLike, is_picture, name_key
from endcap.shelf.audit import audit
from endcap.shelf.directions import directions
from endcap.shelf.lookups import PictureQuery


@dataclass(frozen=True)
class Place:
    """One product's facings on one shelf of one photo."""

    file: str
    sku: str | None
    """None for a pack that has no name in the catalogue."""
    sure: bool
    """False where the pack could also be a look-alike."""
    shelf: int | None
    position: int | None
    boxes: tuple[Box, ...]
    words: str


@dataclass(frozen=True)
class Finds:
    places: tuple[Place, ...]
    audit: Audit
    failures: tuple[Problem, ...] = ()


def find(
    query: PathLike,
    photos: PathLike | Iterable[PathLike] | Audit,
    catalog: Catalog | PathLike | None = None,
    *,
    progress: Progress = silent,
) -> Finds:
    """The query is words from a name, brand or category, a SKU, a barcode, or a picture of a pack or a logo."""
    catalog = None if catalog is None else opened(catalog, progress)
    picture = PictureQuery(Path(query), catalog) if is_picture(os.fspath(query)) else None
    if picture is None and catalog is None:
        raise EndcapError("finding a name or a barcode needs a catalogue")
    skus = _skus_for(os.fspath(query), catalog) if catalog and picture is None else set()
    result = photos if isinstance(photos, Audit) else audit(photos, catalog, progress=progress)
    skus = picture.skus(result) if picture else skus
    names = {product.sku: product.name or product.sku for product in result.products}
    places: list[Place] = []
    for photo in progress(result.photos, "Searching"):
        hits = [facing for facing in photo.facings if skus & {facing.sku, *facing.candidates}]
        places += _places(photo, hits + (picture.unnamed_in(photo) if picture else []), skus, names)
    return Finds(tuple(places), result, result.failures)


def skus_for(query: str, products: Collection[Product]) -> set[str]:
    """At least one, or else EndcapError suggests another spelling."""
    gtin, wanted = gtin_in(re.sub(r"[\s-]", "", query)), _words(query)
    skus = {p.sku for p in products if name_key(p.sku) == name_key(query.strip()) or (gtin and p.gtin == gtin)}
    # "oat" should find oats and not goat's cheese, and oatmeal only if there is nothing nearer.
    for fits in (_is_the_word, str.startswith):
        skus = skus or {
            p.sku for p in products if wanted and all(any(fits(o, w) for o in _words_of(p)) for w in wanted)
        }
    if not skus:
        known = {word for product in products for word in _words_of(product)}
        near = " ".join((get_close_matches(word, known, 1, 0.75) or [word])[0] for word in wanted)
        hint = f"; did you mean {near!r}?" if near != " ".join(wanted) and not gtin else ""
        raise EndcapError(f"no product in the catalogue matches {query!r}{hint}")
    return skus


def _skus_for(query: str, catalog: Catalog) -> set[str]:
    if (skus := skus_for(query, catalog.products.values())) <= set(catalog.without_pack_shot()):
        raise EndcapError(f"{query!r} is listed but has no pack shot, so it cannot be looked for")
    return skus


def _is_the_word(listed: str, wanted: str, /) -> bool:
    return listed.rstrip("s") == wanted.rstrip("s")


def _words(text: str) -> list[str]:
    bare = "".join(c for c in unicodedata.normalize("NFKD", text.casefold()) if not unicodedata.combining(c))
    return re.findall(r"[^\W_]+", re.sub("['\u2019]", "", bare))


def _words_of(product: Product) -> list[str]:
    return _words(" ".join(filter(None, (product.name or product.sku, product.brand, product.category))))


def _places(photo: PhotoAudit, hits: list[Facing], skus: set[str], names: dict[str, str]) -> Iterator[Place]:
    groups = defaultdict(list)
    for facing in sorted(hits, key=photo.facings.index):
        sku = facing.sku or next((sku for sku in facing.candidates if sku in skus), None)
        groups[facing.shelf, sku, skus >= set(facing.candidates)].append(facing)
    for (shelf, sku, sure), facings in groups.items():
        what = f"{'' if sure else 'Possibly '}{names[sku] if sku else 'A pack that matches the picture'}"
        words = f"{what}: {directions(facings, photo)}."
        yield Place(photo.file, sku, sure, shelf, facings[0].position, tuple(f.box for f in facings), words)
