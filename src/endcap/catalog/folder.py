"""Joins a catalogue folder's pack shots to its product list."""

import os
import re
import unicodedata
from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path

from endcap.catalog.barcodes import gtin_in
from endcap.catalog.product_list import find_product_list, read_product_list
from endcap.core.errors import BadFileError
from endcap.core.product import Problem, Product
from endcap.io.folders import name_key, pictures_under

# GS1 names one product's views GTIN_C1N1, GTIN.2 and the like.
_VIEW_OF_GTIN = re.compile(r"(\d{12,14})[._ -].*|(\d{8})_[A-Z]\d[A-Z].*")


@dataclass(frozen=True)
class CatalogFolder:
    products: dict[str, Product]
    pack_shots: list[tuple[str, str]]
    """SKU and file."""
    warnings: list[Problem]


def read_folder(folder: Path) -> CatalogFolder:
    if not folder.is_dir():
        raise BadFileError(folder, "no such catalogue folder")
    files = list(pictures_under(str(folder)))
    if not files:
        raise BadFileError(folder, "the catalogue has no pack shots; add one picture per product, named by its SKU")
    list_path = find_product_list(folder)
    listed, warnings = read_product_list(list_path) if list_path else ([], [])
    register = Register(listed)
    pack_shots = []
    start = len(os.path.join(folder, ""))  # noqa: PTH118
    for file in files:
        top, in_folder, _ = file[start:].partition(os.sep)
        name = unicodedata.normalize("NFC", top if in_folder else top.rpartition(".")[0])
        pack_shots.append((register.sku_for(name), file))
    if list_path:
        warnings += [Problem(str(list_path), f"no row for the pack shot named {sku}") for sku in register.unlisted]
    warnings += [Problem(str(folder), f"{sku} looks like a barcode but has a wrong check digit")
                 for sku in register.unlisted if re.fullmatch(r"\d{12,14}", sku) and not gtin_in(sku)]  # fmt: skip
    products = [product if product.sku else replace(product, sku=str(product.gtin)) for product in register.products]
    return CatalogFolder({product.sku: product for product in products}, pack_shots, warnings)


class Register:
    """Finds the product that a file's name means: by SKU, then by barcode, then by a number that lost its zeros."""

    def __init__(self, listed: list[Product]) -> None:
        self.products: list[Product] = []
        self.unlisted: list[str] = []
        self._by_sku: dict[str, int] = {}
        self._by_gtin: dict[str, int] = {}
        for product in listed:
            self._add(product)
        self._by_number: dict[str, list[int]] = defaultdict(list)
        for place, product in enumerate(listed):
            if product.sku.isdigit():
                self._by_number[product.sku.lstrip("0")].append(place)

    def sku_for(self, name: str) -> str:
        place = self._by_sku.get(name_key(name))
        if place is None:
            view = _VIEW_OF_GTIN.fullmatch(name)
            code = view[1] or view[2] if view else name
            gtin = gtin_in(code)
            name = code if gtin else name
            numbered = self._by_number.get(name.lstrip("0"), [])
            place = self._by_gtin.get(gtin or "", numbered[0] if len(numbered) == 1 else None)
            if place is None:
                place = self._add(Product(name, gtin=gtin))
                self.unlisted.append(name)
        if not self.products[place].sku:
            self.products[place] = replace(self.products[place], sku=name)
        return self.products[place].sku

    def _add(self, product: Product) -> int:
        place = len(self.products)
        gtin = product.gtin or gtin_in(product.sku)
        self.products.append(product if gtin == product.gtin else replace(product, gtin=gtin))
        if product.sku:
            self._by_sku[name_key(product.sku)] = place
        if gtin:
            self._by_gtin.setdefault(gtin, place)
        return place
