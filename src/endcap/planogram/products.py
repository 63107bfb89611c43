"""Joins a planogram's products to the catalogue: by SKU, then by barcode, then by name."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import asdict, replace

from endcap.catalog.barcodes import gtin_in
from endcap.core.compliance import FREE_SPACE, Planogram
from endcap.core.product import Product
from endcap.io.folders import name_key


def _words(text: str | None) -> str:
    return re.sub(r"[\W_]", "", name_key(text or ""))


_KEYS: tuple[Callable[[Product], str | None], ...] = (
    lambda product: name_key(product.sku),
    lambda product: product.gtin or gtin_in(product.sku),
    lambda product: product.sku.lstrip("0") if product.sku.isdigit() else None,
    lambda product: _words(product.name or product.sku),
)


def in_catalog_terms(plan: Planogram, listed: Iterable[Product]) -> Planogram:
    """Each product becomes the catalogue's, with the planogram filling in what the catalogue does not say."""
    listed = list(listed)
    waiting, joined = {slot.product for slot in plan.slots} - {FREE_SPACE}, {FREE_SPACE: FREE_SPACE}
    for key in _KEYS:
        by_key = defaultdict(list)
        for product in listed if waiting else ():
            by_key[key(product)].append(product)
        for planned in [planned for planned in waiting if key(planned) and len(by_key[key(planned)]) == 1]:
            known = by_key[key(planned)][0]
            # Two sizes may share a name, but never a barcode.
            if key is _KEYS[0] or not (planned.gtin and known.gtin and planned.gtin != known.gtin):
                joined[planned] = replace(planned, **{k: v for k, v in asdict(known).items() if v is not None})
                waiting.remove(planned)
    joined |= {planned: replace(planned, sku=planned.sku or planned.gtin or planned.name or "") for planned in waiting}
    return replace(plan, slots=tuple(replace(slot, product=joined[slot.product]) for slot in plan.slots))
