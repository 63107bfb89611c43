"""Reads products.csv or products.xlsx."""

from dataclasses import replace
from pathlib import Path

from endcap.catalog.barcodes import read_gtin
from endcap.core.errors import BadFileError
from endcap.core.product import Problem, Product
from endcap.io.folders import name_key
from endcap.io.numbers import decimal_mark, read_number
from endcap.io.tables import WORKBOOK_SUFFIXES, Row, read_table

PRODUCT_COLUMNS = {
    "sku": ("sku code", "sku id", "product id", "product code", "item code", "item number", "article number", "id"),
    "gtin": ("barcode", "ean", "ean13", "gtin13", "gtin14", "upc", "upca", "ean code", "upc cve"),
    "upc_e": (),
    "barcode_type": ("gtin type", "symbology", "barcode format"),
    "name": ("product name", "description", "product", "title"),
    "brand": (),
    "category": (),
    "width_mm": (),
    "height_mm": (),
    "width_cm": (),
    "height_cm": (),
    "price": ("unit price", "price eur", "price usd", "price gbp"),
    "weekly_units": ("units per week", "units a week", "unit movement"),
}
_NUMBERS = ("width_mm", "height_mm", "width_cm", "height_cm", "price", "weekly_units")


def find_product_list(folder: Path) -> Path | None:
    names = {f"products{suffix}" for suffix in (".csv", ".tsv", *WORKBOOK_SUFFIXES)}
    lists = sorted(path for path in folder.iterdir() if path.name.lower() in names)
    if len(lists) > 1:
        raise BadFileError(folder, f"holds both {lists[0].name} and {lists[1].name}; keep one product list")
    return lists[0] if lists else None


def read_product_list(path: Path) -> tuple[list[Product], list[Problem]]:
    """A bad cell is reported with its row and left unknown; the rest of the row is kept.

    A row with a barcode and no SKU has an empty `sku`, for its pack shot's name to fill.
    """
    rows = read_table(path, PRODUCT_COLUMNS, keys=("sku", "gtin", "upc_e"))
    if rows and (rows[-1].text("sku") or "").lower() in ("total", "grand total") and "name" not in rows[-1].cells:
        rows.pop()
    products: dict[str, tuple[int, Product]] = {}
    barcodes: dict[str, int] = {}
    problems = []
    for row, (product, faults) in zip(rows, products_in(rows), strict=True):
        key = product.sku or product.gtin
        if key is None:
            faults.append("no SKU or usable barcode, so the row is left out")
        elif (earlier := products.get(name_key(key))) is not None:
            if earlier[1] != product:
                faults.append(f"{key} is also in row {earlier[0]}, which is the one used")
        else:
            if product.gtin and barcodes.setdefault(product.gtin, row.number) != row.number:
                faults.append(f"barcode {product.gtin} already belongs to row {barcodes[product.gtin]}")
                product = replace(product, gtin=None)
            products[name_key(key)] = row.number, product
        problems += [Problem(str(path), f"row {row.number}: {fault}") for fault in faults]
    return [product for _, product in products.values()], problems


def products_in(rows: list[Row]) -> list[tuple[Product, list[str]]]:
    """Each row's product, and what is wrong with its cells."""
    marks = {column: decimal_mark(row.cells[column] for row in rows if column in row.cells) for column in _NUMBERS}
    return [_product(row, marks) for row in rows]


def _product(row: Row, marks: dict[str, str | None]) -> tuple[Product, list[str]]:
    faults, numbers, gtin = [], {}, None
    for column in _NUMBERS:
        if column in row.cells:
            try:
                numbers[column] = read_number(row.cells[column], marks[column])
            except ValueError as error:
                faults.append(f"{column} {error}")
    if barcode := row.text("gtin") or row.text("upc_e"):
        declared = "gtin" not in row.cells or (row.text("barcode_type") or "").upper() in (
            "UPC-E",
            "UPCE",
            "UPC_E",
            "UPC E",
        )
        try:
            gtin = read_gtin(barcode, upc_e=declared)
        except ValueError as error:
            faults.append(str(error))
    width, height = (
        numbers.get(f"{side}_mm") or 10 * numbers.get(f"{side}_cm", 0) or None for side in ("width", "height")
    )
    name, brand, category = map(row.text, ("name", "brand", "category"))
    price, weekly_units = map(numbers.get, ("price", "weekly_units"))
    return Product(row.text("sku") or "", name, gtin, brand, category, width, height, price, weekly_units), faults
