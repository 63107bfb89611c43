"""report.html: one file with no scripts and no links out, so that it can be forwarded."""

import base64
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from endcap.catalog.index import Catalog
from endcap.core.audit import Audit, Facing, PhotoAudit
from endcap.core.product import Problem
from endcap.io.files import whole_file
from endcap.reports.annotation import facing_colour


@dataclass(frozen=True)
class _Crop:
    """A facing, shown as a window onto its photo, so that no pixel is stored twice."""

    number: int
    photo: PhotoAudit
    facing: Facing

    @property
    def outline(self) -> str:
        x0, y0, x1, y1 = self.facing.box
        x, y = 100 / self.photo.width, 100 / self.photo.height
        colour = bytes(facing_colour(self.facing)).hex()
        size = f"width:{(x1 - x0) * x:.2f}%;height:{(y1 - y0) * y:.2f}%"
        return f"left:{x0 * x:.2f}%;top:{y0 * y:.2f}%;{size};color:#{colour}"

    @property
    def window(self) -> str:
        x0, y0, x1, y1 = self.facing.box
        zoom = 96 / max(y1 - y0, (x1 - x0) / 2, 1)
        size = f"width:{(x1 - x0) * zoom:.0f}px;height:{(y1 - y0) * zoom:.0f}px"
        place = f"{-x0 * zoom:.0f}px {-y0 * zoom:.0f}px"
        return f"{size};background-size:{self.photo.width * zoom:.0f}px;background-position:{place}"


def _short_names(files: list[str]) -> list[str]:
    """Without the folders that all share, which mean nothing to whoever is sent the report."""
    parts = [Path(file).parts for file in files]
    shared = sum(1 for _ in takewhile(lambda level: len(set(level)) == 1, zip(*parts, strict=False)))
    return ["/".join(path[min(shared, len(path) - 1) :]) for path in parts]


def write_page(audit: Audit, catalog: Catalog | None, pictures: Iterable[bytes | Problem], path: Path) -> None:
    """`pictures` has a JPEG for each photo, and is used up one at a time."""
    by_photo = [[_Crop(number, photo, facing) for facing in photo.facings] for number, photo in enumerate(audit.photos)]
    named, ambiguous, unknown = defaultdict(list), defaultdict(list), defaultdict(list)
    for crop in (crop for crops in by_photo for crop in crops):
        if crop.facing.sku is not None:
            named[crop.facing.sku].append(crop)
        elif crop.facing.status == "ambiguous":
            ambiguous[tuple(sorted(crop.facing.candidates))].append(crop)
        else:
            unknown[crop.facing.group or 0].append(crop)
    products = {product.sku: product for product in audit.products}
    thumbnails = catalog.thumbnails(list(products)) if catalog else {}
    unverifiable = set(catalog.without_pack_shot()) if catalog else set()
    listed = catalog.products.values() if catalog else ()

    pages = Environment(
        loader=PackageLoader("endcap.reports"), autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    pages.filters["file_name"] = lambda file: Path(file).name
    pages.filters["base64"] = lambda jpeg: base64.b64encode(jpeg).decode()
    page = pages.get_template("report.html").stream(
        audit=audit,
        by_photo=by_photo,
        short_names=_short_names([photo.file for photo in audit.photos]),
        pictures=pictures,
        named={sku: named[sku] for sku in audit.facing_counts},
        ambiguous=ambiguous,
        unknown=dict(sorted(unknown.items(), key=lambda group: group[0] or float("inf"))),
        products=products,
        thumbnails=thumbnails,
        shot_numbers={sku: number for number, sku in enumerate(thumbnails)},
        not_seen=[p for p in listed if p.sku not in products and p.sku not in unverifiable],
        unverifiable=[p for p in listed if p.sku in unverifiable],
    )
    with whole_file(path) as draft:
        page.dump(str(draft), errors="backslashreplace")
