"""Results as CSV."""

from pathlib import Path

from endcap.core.audit import Audit, Identifications
from endcap.core.product import Product
from endcap.io.tables import write_csv

_FACING_COLUMNS = "file x0 y0 x1 y1 sku confidence status candidates group name gtin brand category"


def write_facings(audit: Audit, path: Path) -> None:
    products, nothing = {product.sku: product for product in audit.products}, Product("")
    rows = (
        [
            photo.file,
            *f.box,
            f.sku,
            f.confidence,
            f.status,
            " | ".join(f.candidates),
            f.group,
            p.name,
            p.gtin,
            p.brand,
            p.category,
        ]
        for photo in audit.photos
        for f in photo.facings
        for p in [products.get(f.sku or "", nothing)]
    )
    write_csv(path, _FACING_COLUMNS.split(), rows)


def write_identifications(found: Identifications, path: Path) -> None:
    rows = ([i.file, i.sku, i.confidence, i.status, " | ".join(i.candidates)] for i in found.images)
    write_csv(path, ["file", "sku", "confidence", "status", "candidates"], rows)
