"""Reads and writes a planogram as a spreadsheet, with a row for each block of facings."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from endcap.catalog.product_list import PRODUCT_COLUMNS, products_in
from endcap.core.compliance import FREE_SPACE, Planogram, Slot
from endcap.core.errors import BadFileError
from endcap.core.product import Problem, Product
from endcap.io.folders import name_key
from endcap.io.numbers import read_number
from endcap.io.tables import Cell, Row, read_table
from endcap.planogram.drawings import MOST_FACINGS, TOO_MANY

_NAMING = {
    "planogram": ("planogram name", "planogram id", "pog", "pog id", "planogrupo"),
    "store": ("store id", "cluster", "store segment", "segmento id"),
    "mueble id": (),
    "tamaño": (),
    "direction": ("flow", "traffic flow", "direccion lego id"),
}
"""The columns that tell several planograms in one file apart."""
_SHELF_COLUMNS = {
    "shelf_from_top": (),
    "shelf_from_bottom": (),
    "shelf": ("shelf number", "shelf no", "shelf id", "level", "row", "charola"),
}
_COLUMNS = {
    **PRODUCT_COLUMNS,
    **_NAMING,
    **_SHELF_COLUMNS,
    "section": ("bay", "bay number", "bay no", "segment", "module"),
    "position": ("order", "sequence", "seq", "pos", "position number", "location", "slot", "ubicacion bandeja", "x"),
    "facings": (
        "facings wide",
        "wide",
        "facing",
        "horizontal facings",
        "h facings",
        "no of facings",
        "number of facings",
        "num frentes",
    ),
    "high": ("facings high", "vertical facings", "v facings", "stack"),
    "tier": (),
}
_RIGHT_TO_LEFT = ("right to left", "rtl", "di")


@dataclass(frozen=True)
class _Block:
    product: Product
    wide: int
    high: int
    row: int


_Place = tuple[int, int, float, int]
"""Section, shelf, order and first tier."""


def read_position_list(path: Path) -> list[Planogram]:
    rows = read_table(path, _COLUMNS, keys=tuple(_SHELF_COLUMNS))
    rows = [
        row
        for row in rows
        if not any(str(cell).lower() in ("total", "grand total") for cell in row.cells.values()) or len(row.cells) > 3
    ]
    if not any(column in row.cells for row in rows for column in ("sku", "gtin", "upc_e", "name")):
        raise BadFileError(path, "no rows under a column named sku, barcode or name")
    named: dict[str, list[tuple[Row, Product, list[str]]]] = defaultdict(list)
    for row, (product, faults) in zip(_filled_down(rows), products_in(rows), strict=True):
        named[" ".join(filter(None, map(row.text, _NAMING))) or path.stem].append((row, product, faults))
    return [_planogram(path, name, some) for name, some in named.items()]


def _filled_down(rows: list[Row]) -> Iterator[Row]:
    """A merged cell holds its value only in its first row."""
    last: dict[str, Cell] = {}
    for row in rows:
        last |= {column: row.cells[column] for column in (*_NAMING, *_SHELF_COLUMNS, "section") if column in row.cells}
        yield Row(row.number, last | row.cells)


def _planogram(path: Path, name: str, rows: list[tuple[Row, Product, list[str]]]) -> Planogram:
    shelf_column = next((column for column in _SHELF_COLUMNS if column in rows[0][0].cells), "shelf")
    ordered = any("position" in row.cells for row, _, _ in rows)
    blocks: dict[_Place, _Block] = {}
    total = 0
    for row, product, faults in rows:
        try:
            if not (product.sku or product.gtin or product.name):
                raise ValueError(faults[0] if faults else "no SKU, barcode or name")
            if not (product.sku or product.gtin) and name_key(product.name or "") == FREE_SPACE.name:
                product = FREE_SPACE
            order = _order(row) if ordered else row.number
            place = _count(row, "section", 1), _count(row, shelf_column), order, _count(row, "tier", 1)
            if place in blocks:
                raise ValueError(
                    f"has the same place as row {blocks[place].row}; tell them apart by bay, tier or planogram"
                )
            blocks[place] = _Block(product, _count(row, "facings", 1), _count(row, "high", 1), row.number)
            if (total := total + max(blocks[place].wide, 1) * max(blocks[place].high, 1)) > MOST_FACINGS:
                raise ValueError(TOO_MANY)
        except ValueError as error:
            raise BadFileError(path, f"row {row.number}: {error}") from error
    if any("facings" in row.cells for row, _, _ in rows):
        rows = [
            (row, p, [*faults, *["no facings, so 1 is assumed"] * ("facings" not in row.cells)])
            for row, p, faults in rows
        ]
    warnings = tuple(Problem(str(path), f"row {row.number}: {fault}") for row, _, faults in rows for fault in faults)
    plan = Planogram(name, tuple(_slots(blocks)), warnings, may_count_from_bottom=shelf_column == "shelf")
    return plan.upside_down() if shelf_column == "shelf_from_bottom" else plan


def _order(row: Row) -> float:
    if "position" not in row.cells:
        raise ValueError("no position")
    order = _number(row, "position")
    return -order if name_key(row.text("direction") or "") in _RIGHT_TO_LEFT else order


def _number(row: Row, column: str) -> float:
    cell = row.cells[column]
    if column in (*_SHELF_COLUMNS, "section") and (
        label := re.fullmatch(r"(?:[^\W\d]+[ .#-]*)?(\d+)|(?:\w+ )?([A-Za-z])", str(cell))
    ):
        return int(label[1]) if label[1] else ord(label[2].upper()) - ord("A") + 1
    try:
        return read_number(cell)
    except ValueError as error:
        raise ValueError(f"{column} {error}") from error


def _count(row: Row, column: str, default: int | None = None) -> int:
    if column not in row.cells:
        if default is None:
            raise ValueError(f"no {column}")
        return default
    if not float(number := _number(row, column)).is_integer():
        raise ValueError(f"{column} {number:g} is not a whole number")
    return int(number)


def _slots(blocks: dict[_Place, _Block]) -> Iterator[Slot]:
    first_shelf = min(1, *(place[1] for place in blocks))
    for (section, shelf), places in groupby(sorted(blocks), lambda place: place[:2]):
        position = 0
        for _, stacked in groupby(places, lambda place: place[2]):
            pile = [blocks[place] for place in stacked]
            for column in range(max(block.wide for block in pile)):
                position += 1
                stack = [block.product for block in pile if column < block.wide for _ in range(max(block.high, 1))]
                for tier, product in enumerate(stack, start=1):
                    yield Slot(product, section, shelf + 1 - first_shelf, position, tier)
