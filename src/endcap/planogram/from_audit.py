"""Writes a bay, as it stands, as a position list."""

from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

from endcap.core.audit import Audit
from endcap.core.bay import Shelf
from endcap.core.boxes import Box
from endcap.core.compliance import FREE_SPACE
from endcap.core.errors import EndcapError
from endcap.core.facing import Facing
from endcap.core.product import Product
from endcap.io.folders import PathLike
from endcap.io.workbooks import Table, write_table

_HEADER = "section shelf_from_top position tier sku gtin name facings_wide facings_high width_mm height_mm"
_UNNAMED = Product("", "unnamed pack")
_Stack = list[tuple[Product, Box]]


def write_planogram(audit: Audit, path: PathLike) -> int:
    """Write the audit's one bay as CSV or XLSX. Returns how many facings had no sure name, and are left to fill in."""
    if len(audit.bays) != 1:
        raise EndcapError(f"a planogram shows one bay, and these photos make {len(audit.bays)}; overlap them more")
    bay, products = audit.bays[0], {product.sku: product for product in audit.products}
    if not any(shelf.facings for shelf in bay.shelves):
        raise EndcapError("no packs were found on shelves, so there is no planogram to write")
    rows: list[list[object]] = []
    unnamed = 0
    # Shelves that share a number stand side by side, and so in sections.
    for number, level in groupby(sorted(bay.shelves, key=lambda s: (s.number, s.box[0])), lambda s: s.number):
        for section, shelf in enumerate(level, start=1):
            for position, tier, wide, high, product, box in _blocks(_stacks(shelf, products)):
                size = [bay.mm_per_pixel and round(bay.mm_per_pixel * (box[n + 2] - box[n])) for n in (0, 1)]
                rows.append(
                    [section, number, position, tier, product.sku, product.gtin, product.name, wide, high, *size]
                )
                unnamed += wide * high * (product == _UNNAMED)
    write_table(Path(path), Table("Planogram", _HEADER.split(), rows))
    return unnamed


def _stacks(shelf: Shelf, products: dict[str, Product]) -> list[_Stack]:
    def product(facing: Facing) -> Product:
        return products[facing.sku] if facing.sku and facing.is_sure else _UNNAMED

    stacks = [[(product(facing), facing.box) for facing in stack] for stack in shelf.stacks]
    for gap in shelf.gaps:
        (x0, y0, x1, y1), wide = gap.box, gap.missing_facings or 1
        stacks += [[(FREE_SPACE, (x0, y0, x0 + (x1 - x0) / wide, y1))]] * wide
    return sorted(stacks, key=lambda stack: stack[0][1][0] + stack[0][1][2])


def _blocks(stacks: list[_Stack]) -> Iterator[tuple[int, int, int, int, Product, Box]]:
    """Position, first tier, facings wide and facings high, with the product and one of its boxes."""
    for position, (_, run) in enumerate(groupby(stacks, lambda stack: [pack[0] for pack in stack]), start=1):
        alike, tier = list(run), 1
        for product, same in groupby(alike[0], lambda pack: pack[0]):
            pile = list(same)
            yield position, tier, len(alike), len(pile), product, pile[0][1]
            tier += len(pile)
