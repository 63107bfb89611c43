"""Share of shelf, by count and by length."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from endcap.core.arrays import Array
from endcap.core.audit import Audit
from endcap.core.bay import Bay, Stack
from endcap.core.boxes import as_boxes, centres
from endcap.core.compliance import Ratio
from endcap.core.facing import Facing

Level = Literal["product", "brand", "category"]


@dataclass(frozen=True)
class Share:
    """Every denominator includes the packs that have no name."""

    level: Level
    name: str | None
    """None for the packs whose product, brand or category is not known."""
    category: str | None
    facings: Ratio
    front_facings: Ratio
    """A stack counts once."""
    length: Ratio | None
    """Of the occupied length. None if the photos have no scale in common."""
    length_with_gaps: Ratio | None
    length_mm: float | None
    facings_in_category: Ratio | None
    """A pack with no name counts in the category of the nearest that has one."""


def shares(audit: Audit) -> list[Share]:
    """By level, largest first."""
    products, scales = {product.sku: product for product in audit.products}, _common_scales(audit.bays)
    sums: dict[tuple[Level, str | None, str | None], Array] = defaultdict(lambda: np.zeros(3))
    in_category: dict[str | None, int] = defaultdict(int)
    total, gaps = np.zeros(3), 0.0
    for bay, scale in zip(audit.bays, scales, strict=True):
        gaps += scale * sum(gap.box[2] - gap.box[0] for gap in bay.gaps)
        for (facing, front, length), near in zip(measured(bay), nearest_skus(bay), strict=True):
            amounts = np.array([1, front, scale * length])
            could_be = [products[sku] for sku in ([facing.sku] if facing.sku else facing.candidates)]
            brand, category = (_shared([getattr(p, field) for p in could_be]) for field in ("brand", "category"))
            sums["product", facing.sku, category if facing.sku else None] += amounts
            sums["brand", brand, category if brand else None] += amounts
            sums["category", category, None] += amounts
            in_category[category if could_be else near and products[near].category] += 1
            total += amounts
    scaled, in_mm = bool(np.isfinite(scales).all()), any(bay.mm_per_pixel for bay in audit.bays)
    rows = [
        Share(
            level,
            name,
            category,
            Ratio(int(count), int(total[0])),
            Ratio(round(fronts, 2), round(float(total[1]))),
            Ratio(round(length, 1), round(float(total[2]), 1)) if scaled else None,
            Ratio(round(length, 1), round(float(total[2] + gaps), 1)) if scaled else None,
            round(length) if scaled and in_mm else None,
            Ratio(int(count), in_category[category]) if category else None,
        )
        for (level, name, category), amounts in sums.items()
        for count, fronts, length in [amounts.tolist()]
    ]
    levels = [
        level
        for level in ("product", "brand", "category")
        if level == "product" or any(r.name for r in rows if r.level == level)
    ]
    return sorted(
        (r for r in rows if r.level in levels),
        key=lambda r: (levels.index(r.level), not r.name, -r.facings.numerator, r.name or ""),
    )


def _shared(values: list[str | None]) -> str | None:
    return values[0] if len(set(values)) == 1 else None


def measured(bay: Bay) -> Iterator[tuple[Facing, float, float]]:
    """In the order of `bay.facings`, each with its part of its stack's front and length."""
    alone: list[list[Stack]] = [[(facing,)] for facing in bay.unshelved]
    for stacks in [shelf.stacks for shelf in bay.shelves] + alone:
        for stack, length in zip(stacks, _lengths(stacks), strict=True):
            yield from ((facing, 1 / len(stack), length / len(stack)) for facing in stack)


def _lengths(stacks: list[Stack]) -> list[float]:
    """Bags that lean on each other share the length where they overlap."""
    lefts, _, rights, _ = as_boxes([stack[0].box for stack in stacks]).T
    overlaps = np.pad((rights[:-1] - lefts[1:]).clip(0), 1)[: len(stacks) + 1]
    return list((rights - lefts - (overlaps[:-1] + overlaps[1:]) / 2).clip(0).tolist())


def nearest_skus(bay: Bay) -> list[str | None]:
    """For each facing, the nearest that has a name."""
    facings = bay.facings
    middles = centres(as_boxes([facing.box for facing in facings])) * (1, 3)  # Along a shelf is nearer than across.
    named = np.flatnonzero([bool(facing.sku) for facing in facings])
    if not len(named):
        return [None] * len(facings)
    return [
        facing.sku or facings[named[np.square(middles[named] - middle).sum(1).argmin()]].sku
        for facing, middle in zip(facings, middles, strict=True)
    ]


def _common_scales(bays: tuple[Bay, ...]) -> Array:
    """Millimetres a pixel if any bay has them, passed on through the products that bays share; NaN where none does."""
    scales = np.array([bay.mm_per_pixel or (np.nan if bay.facings else 0) for bay in bays])
    if np.isnan(scales).any() and not (scales > 0).any():
        scales[np.isnan(scales).argmax()] = 1
    heights: dict[str, float] = {}
    fresh = np.flatnonzero(scales > 0)
    while len(fresh):
        heights = {f.sku: scales[n] * (f.box[3] - f.box[1]) for n in fresh for f in bays[n].facings if f.sku} | heights
        waiting = np.flatnonzero(np.isnan(scales))
        scales[waiting] = [bays[n].scale_from(heights) or np.nan for n in waiting]
        fresh = waiting[scales[waiting] > 0]
    return scales
