"""report.html: one file with no scripts and no links out, so that it can be forwarded."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path

from endcap.catalog.index import Catalog
from endcap.core.audit import Audit, PhotoAudit
from endcap.core.facing import Facing
from endcap.core.product import Problem
from endcap.planogram.fixes import Fix
from endcap.planogram.shares import Share
from endcap.reports.annotation import facing_colour
from endcap.reports.geometry import placed, plan_drawing, window
from endcap.reports.rendering import render
from endcap.reports.tables import COMPLIANCE_PARTS

MOST_SHOWN = 1000
"""Photos, with their crops and fixes. No browser opens many more."""


@dataclass(frozen=True)
class _Crop:
    number: int
    photo: PhotoAudit
    facing: Facing

    @property
    def outline(self) -> str:
        colour = bytes(facing_colour(self.facing)).hex()
        return f"{placed(self.facing.box, self.photo.width, self.photo.height)};color:#{colour}"

    @property
    def window(self) -> str:
        return window(self.facing.box, self.photo.width, self.photo.height)


def _short_names(files: list[str]) -> list[str]:
    """Without the folders that all share, which mean nothing to whoever is sent the report."""
    parts = [Path(file).parts for file in files]
    shared = sum(1 for _ in takewhile(lambda level: len(set(level)) == 1, zip(*parts, strict=False)))
    return ["/".join(path[min(shared, len(path) - 1) :]) for path in parts]


def write_page(
    audit: Audit,
    catalog: Catalog | None,
    fixes: list[Fix],
    shares: list[Share],
    drawn: Iterable[Mapping[str, bytes | None] | Problem],
    path: Path,
) -> None:
    """`drawn` has the JPEGs by the name of their style, and is used up one bay at a time."""
    photos, counts = audit.photos[:MOST_SHOWN], audit.facing_counts
    numbers = {photo.file: number for number, photo in enumerate(photos)}
    by_photo = [[_Crop(number, photo, facing) for facing in photo.facings] for number, photo in enumerate(photos)]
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

    plan, plan_aspect = plan_drawing(audit)
    seen = {sku for facing in audit.facings for sku in (facing.sku, *facing.candidates)}
    render(
        "report.html",
        path,
        placed=placed,
        window=window,
        compliance_parts=COMPLIANCE_PARTS,
        audit=audit,
        photos=photos,
        counts=counts,
        warnings=[*audit.warnings, *(audit.compliance.notes if audit.compliance else ())],
        fixes=[fix for fix in fixes if fix.file is None or fix.file in numbers],
        shares=shares,
        plan=plan,
        plan_aspect=plan_aspect,
        statuses=Counter(facing.status for facing in audit.facings),
        by_photo=by_photo,
        photo_numbers=numbers,
        product_numbers={sku: number for number, sku in enumerate(counts, start=1)},
        short_names=_short_names([photo.file for photo in photos]),
        pictures=(item for jpegs in drawn if not isinstance(jpegs, Problem) for item in jpegs.items()),
        named={sku: named[sku] for sku in counts},
        ambiguous=ambiguous,
        unknown=dict(sorted(unknown.items(), key=lambda group: group[0] or float("inf"))),
        products=products,
        thumbnails=thumbnails,
        shot_numbers={sku: number for number, sku in enumerate(thumbnails)},
        not_seen=[p for p in listed if p.sku not in seen and p.sku not in unverifiable],
        unverifiable=[p for p in listed if p.sku in unverifiable],
    )
