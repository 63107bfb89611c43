"""Results as tables, for CSV and XLSX alike."""

from collections.abc import Iterable, Sequence

from endcap.core.audit import Audit, Identifications
from endcap.core.compliance import Ratio
from endcap.core.product import Product
from endcap.io.spool import Spool
from endcap.io.workbooks import Table
from endcap.planogram.fixes import Fix
from endcap.planogram.shares import Share

COMPLIANCE_PARTS = {
    "position": ("Planogram compliance", "planned facings right, of those checked"),
    "presence": ("On-shelf availability", "planned products with a facing"),
    "shelf": ("Right shelf", "products present, on a shelf planned for them"),
    "facings": ("Enough facings", "products with all their planned facings"),
    "coverage": ("Coverage", "planned facings that could be checked"),
}
_NO_PRODUCT, _ROWS_AT_ONCE = Product(""), 1000


def _table(name: str, columns: str, rows: Iterable[Sequence[object]]) -> Table:
    return Table(name, columns.split(), Spool(rows, _ROWS_AT_ONCE))


def _products(audit: Audit) -> dict[str | None, Product]:
    return {None: _NO_PRODUCT} | {product.sku: product for product in audit.products}


def facings(audit: Audit) -> Table:
    products = _products(audit)
    return _table(
        "Facings",
        "file x0 y0 x1 y1 sku confidence status candidates group name gtin brand category shelf position tier",
        (
            [
                photo.file,
                *f.box,
                f.sku,
                f.confidence,
                f.status,
                " | ".join(f.candidates),
                f.group,
                *listed,
                f.shelf,
                f.position,
                f.tier,
            ]
            for photo in audit.photos
            for f in photo.facings
            for p in [products[f.sku]]
            for listed in [(p.name, p.gtin, p.brand, p.category)]
        ),
    )


def gaps(audit: Audit) -> Table:
    rows = []
    for number, bay in enumerate(audit.bays, start=1):
        for gap in bay.gaps:
            file, box = bay.photographed(gap.box)
            width = bay.mm_per_pixel and round(bay.mm_per_pixel * (gap.box[2] - gap.box[0]))
            missing = gap.missing_facings if gap.planned_skus is None else len(gap.planned_skus)
            skus = gap.sku if gap.planned_skus is None else " | ".join(dict.fromkeys(gap.planned_skus))
            rows.append([number, gap.shelf, missing, skus, width, gap.confidence, file, *box])
    return _table("Gaps", "bay shelf missing_facings sku width_mm confidence file x0 y0 x1 y1", rows)


def fixes(to_fix: list[Fix], audit: Audit) -> Table:
    products = _products(audit)
    return _table(
        "Fixes",
        "order rank section shelf position fix action facings sku gtin found lost_sales_a_week file x0 y0 x1 y1",
        (
            [
                order,
                f.rank,
                f.section,
                f.shelf,
                f.position,
                f.text,
                f.action,
                f.facings,
                *what,
                f.lost_sales,
                f.file,
                *(f.box or [None] * 4),
            ]
            for order, f in enumerate(to_fix, start=1)
            for what in [(f.sku, products[f.sku].gtin, f.found)]
        ),
    )


def shares(share: list[Share], audit: Audit) -> Table:
    products = _products(audit)

    def cells(ratio: Ratio | None) -> list[float | None]:
        return [ratio.numerator, ratio.denominator, ratio.value] if ratio else [None] * 3

    return _table(
        "Share",
        "level name description category facings all_facings share_of_facings front_facings all_front_facings "
        "share_of_front_facings length all_length share_of_length share_of_length_with_gaps length_mm "
        "share_in_category",
        (
            [s.level, s.name or "(not known)", products[s.name].name if s.level == "product" else None, s.category]
            + [cell for ratio in (s.facings, s.front_facings, s.length) for cell in cells(ratio)]
            + [cells(s.length_with_gaps)[2], s.length_mm, cells(s.facings_in_category)[2]]
            for s in share
        ),
    )


def compliance(audit: Audit) -> list[Table]:
    if (found := audit.compliance) is None or found.verdict != "checked":
        return []
    products = _products(audit)
    parts = [(*titles, getattr(found, part)) for part, titles in COMPLIANCE_PARTS.items()]
    return [
        _table(
            "Compliance",
            "figure share numerator denominator meaning",
            ([t, r.value, r.numerator, r.denominator, m] for t, m, r in parts),
        ),
        _table(
            "Positions",
            "section shelf position tier sku name gtin status found",
            (
                [
                    p.section,
                    p.shelf,
                    p.position,
                    p.tier,
                    p.sku,
                    products[p.sku].name,
                    products[p.sku].gtin,
                    p.status,
                    p.found,
                ]
                for p in found.positions
            ),
        ),
    ]


def identifications(found: Identifications) -> Table:
    rows = ([i.file, i.sku, i.confidence, i.status, " | ".join(i.candidates)] for i in found.images)
    return _table("Names", "file sku confidence status candidates", rows)
