"""What to put right, in the order that one walks past it."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Literal

from endcap.core.audit import Audit
from endcap.core.boxes import Box, around, as_boxes
from endcap.core.compliance import Compliance, Spot
from endcap.core.product import Product


@dataclass(frozen=True)
class Fix:
    action: Literal["refill", "replace", "remove"]
    section: int
    shelf: int
    position: int
    """From the left: the first of the planned positions, or without a planogram, of the packs that follow."""
    facings: int | None
    sku: str | None
    """What belongs there, if that is known."""
    found: str | None
    spot: Spot | None
    text: str = ""
    lost_sales: float | None = None
    """A week's, were nothing done."""
    rank: int | None = None
    """1 for the most lost sales."""
    file: str | None = None
    box: Box | None = None
    """In that photo."""


def fixes(audit: Audit) -> list[Fix]:
    """Bay by bay, section by section, from the top and from the left. Without a planogram, each gap is one."""
    products, compliance = {product.sku: product for product in audit.products}, audit.compliance
    if compliance and compliance.verdict == "checked":
        found = sorted(_against_plan(compliance), key=lambda fix: (fix.section, fix.shelf, fix.position))
        planned = Counter(position.sku for position in compliance.positions)
    else:
        found = list(_of_gaps(audit))
        planned = Counter(audit.facing_counts) + Counter(
            fix.sku for fix in found if fix.sku for _ in range(fix.facings or 0)
        )
    done = []
    for fix in found:
        product = products.get(fix.sku or "", Product(""))
        known = product.price is not None and product.weekly_units is not None and fix.facings
        lost = (
            round((product.price or 0) * (product.weekly_units or 0) * (fix.facings or 0) / planned[product.sku], 2)
            if known
            else None
        )
        file, box = audit.bays[fix.spot.bay - 1].photographed(fix.spot.box) if fix.spot else (None, None)
        done.append(replace(fix, text=_text(fix, products), lost_sales=lost, file=file, box=box))
    dearest = sorted(
        (row for row, fix in enumerate(done) if fix.lost_sales is not None),
        key=lambda row: -(done[row].lost_sales or 0),
    )
    for rank, row in enumerate(dearest, start=1):
        done[row] = replace(done[row], rank=rank)
    return done


def _against_plan(compliance: Compliance) -> Iterator[Fix]:
    for (section, shelf, sku, status, found), run in groupby(
        compliance.positions, lambda p: (p.section, p.shelf, p.sku, p.status, p.found)
    ):
        if status in ("empty", "wrong_product"):
            same = list(run)
            spot = _around([position.spot for position in same if position.spot])
            yield Fix(
                "refill" if status == "empty" else "replace",
                section,
                shelf,
                same[0].position,
                len(same),
                sku,
                found,
                spot,
            )
    for (section, shelf, after, found), extras in groupby(
        compliance.extras, lambda e: (e.section, e.shelf, e.after_position, e.sku)
    ):
        spots = [extra.spot for extra in extras]
        yield Fix("remove", section, shelf, after + 1, len(spots), None, found, _around(spots))


def _of_gaps(audit: Audit) -> Iterator[Fix]:
    for number, bay in enumerate(audit.bays, start=1):
        found = []
        for shelf in bay.shelves:
            for gap in shelf.gaps:
                section = 1 + sum(x < (gap.box[0] + gap.box[2]) / 2 for x in bay.seams)
                position = 1 + sum(stack[0].box[0] < gap.box[0] for stack in shelf.stacks)
                found.append(
                    Fix(
                        "refill",
                        section,
                        gap.shelf,
                        position,
                        gap.missing_facings,
                        gap.sku,
                        None,
                        Spot(number, gap.box),
                    )
                )
        yield from sorted(found, key=lambda fix: (fix.section, fix.shelf, fix.position))


def _around(spots: list[Spot]) -> Spot | None:
    boxes = as_boxes([spot.box for spot in spots if spot.bay == spots[0].bay])
    return Spot(spots[0].bay, tuple(around(boxes.reshape(-1, 2)).tolist())) if spots else None


def _text(fix: Fix, products: dict[str, Product]) -> str:
    wanted, found = (sku and (products[sku].name or sku) for sku in (fix.sku, fix.found))
    facings = f"{fix.facings} facing{'' if fix.facings == 1 else 's'}"
    if fix.action == "refill":
        return (
            f"Refill {facings} of {wanted}"
            if wanted
            else f"Fill a gap of about {facings}"
            if fix.facings
            else "Fill an empty shelf"
        )
    found = found or "an unknown product"
    return (
        f"Replace {facings} of {found} with {wanted}" if fix.action == "replace" else f"Take out {facings} of {found}"
    )
