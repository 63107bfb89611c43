"""Reads Blue Yonder (JDA) Space Planning's .psa files."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import product as grid
from pathlib import Path

from endcap.catalog.barcodes import gtin_in
from endcap.core.compliance import Planogram
from endcap.core.errors import BadFileError
from endcap.core.product import Product
from endcap.io.tables import read_text
from endcap.planogram.drawings import MOST_FACINGS, TOO_MANY, Fixture, Front, slots_on

_CELL = re.compile(r"((?:\\.|[^,])*),")
_ESCAPES = {",": ",", "\\": "\\", '"': '"', "t": " ", "r": " ", "n": " "}
_SHELVES, _NOT_FOR_GOODS = (0, 3, 12), (10, 11, 13)
_STYLE_COLUMNS = {1: 46, 2: 54, 3: 62, 4: 70, 5: 78}
"""Where a product's tray, case, display, alternate and loose sizes start."""
_FACE_SIDES = {0: (0, 1), 2: (2, 1), 4: (0, 2), 6: (0, 1), 8: (2, 1), 10: (0, 2)}
"""For each face, which of width, height and depth show across and up."""


@dataclass(frozen=True)
class _Record:
    path: Path
    row: int
    cells: list[str]

    def fault(self, cause: str) -> BadFileError:
        return BadFileError(self.path, f"row {self.row}: {cause}")

    def text(self, column: int) -> str:
        return " ".join(self.cells[column].split()) if column < len(self.cells) else ""

    def number(self, column: int, default: float = 0) -> float:
        try:
            if math.isfinite(value := float(self.text(column) or default)):
                return value
        except ValueError:
            pass
        raise self.fault(f"{self.cells[0]} column {column} holds {self.text(column)!r}, which is not a number")


@dataclass
class _Drawing:
    header: _Record
    sales: dict[tuple[str, ...], _Record] = field(default_factory=dict)
    fixtures: list[tuple[_Record, list[_Record]]] = field(default_factory=list)


def read_psa(path: Path) -> list[Planogram]:
    """Records belong to the last Planogram or Fixture above them."""
    project, drawings = _Project(_Record(path, 0, [])), list[_Drawing]()
    for record in _records(path):
        kind = record.text(0).lower()
        if kind == "project":
            project = _Project(record)
        elif kind == "product":
            project.products[project.key(record)] = record
        elif kind == "planogram":
            drawings.append(_Drawing(record))
        elif kind in ("performance", "fixture", "position") and not drawings:
            raise record.fault(f"a {record.text(0)} comes before any Planogram")
        elif kind == "performance":
            drawings[-1].sales[project.key(record)] = record
        elif kind == "fixture":
            drawings[-1].fixtures.append((record, []))
        elif kind == "position":
            if not drawings[-1].fixtures:
                raise record.fault("a Position comes before any Fixture")
            drawings[-1].fixtures[-1][1].append(record)
    return [project.planogram(drawing) for drawing in drawings]


def _records(path: Path) -> Iterator[_Record]:
    lines = re.split(r"\r*\n|\r", read_text(path))
    if not next(filter(str.strip, lines), "").strip().upper().startswith("PROSPACE SCHEMATIC FILE"):
        raise BadFileError(path, "row 1: not a .psa file, which starts with PROSPACE SCHEMATIC FILE")
    for row, line in enumerate(lines, start=1):
        if "\\" in line:
            cells = [re.sub(r"\\(.)", lambda m: _ESCAPES.get(m[1], m[0]), cell) for cell in _CELL.findall(f"{line} ,")]
        else:
            cells = line.split(",")
        yield _Record(path, row, cells)


class _Project:
    def __init__(self, record: _Record) -> None:
        self.products: dict[tuple[str, ...], _Record] = {}
        self._key_columns = {0: (1,), 1: (2,)}.get(int(record.number(3)), (1, 2))
        self._mm = 10 if record.number(12) == 1 else 25.4
        self._weeks = (record.number(5) or 7) / 7

    def key(self, record: _Record) -> tuple[str, ...]:
        key = tuple(map(record.text, self._key_columns))
        return key if any(key) else (record.text(1), record.text(2))

    def planogram(self, drawing: _Drawing) -> Planogram:
        fixtures, warnings, total = [], [], 0
        for record, positions in drawing.fixtures:
            if record.number(1) in _NOT_FOR_GOODS and not positions:
                continue
            left, right, top = (
                record.number(4),
                record.number(4) + record.number(5),
                record.number(6) + record.number(7),
            )
            # Readers disagree on whether x counts from the planogram or from the fixture.
            relative = any(p.number(4) < left - 1 for p in positions) and all(
                p.number(4) < right - left for p in positions
            )
            if relative:
                warnings.append(
                    record.fault("its positions lie outside it, so their x is counted from the fixture").problem
                )
            fixture = Fixture(left * self._mm, right * self._mm, -top * self._mm)
            for position in sorted(positions, key=lambda position: -position.number(8)):
                y = position.number(6)
                y += top * (record.number(1) in _SHELVES and y < record.number(6))
                fronts = self._fronts(position, position.number(4) + left * relative, y, drawing)
                if (total := total + len(fronts)) > MOST_FACINGS:
                    raise position.fault(TOO_MANY)
                fixture.fronts.extend(fronts)
            fixtures.append(fixture)
        name = drawing.header.text(1) or drawing.header.path.stem
        return Planogram(name, slots_on(fixtures), tuple(warnings))

    def _fronts(self, position: _Record, x: float, y: float, drawing: _Drawing) -> list[Front]:
        if (source := self.products.get(self.key(position))) is None:
            raise position.fault(f"no Product has the key {' / '.join(self.key(position))!r}")
        style = _STYLE_COLUMNS.get(int(position.number(13)))
        first = style if style and source.number(style) else 5
        turn = int(position.number(29))
        sides = _FACE_SIDES[turn % 12 // 2 * 2][:: -1 if turn % 2 else 1]
        counts = [round(position.number(column, 1)) for column in (14, 15)]
        # A pack with no size of its own takes its share of the block.
        size = [
            source.number(first + side) or position.number(5 + 2 * axis) / max(counts[axis], 1)
            for axis, side in enumerate(sides)
        ]
        if min(size) <= 0 or min(counts) < 0:
            raise position.fault(f"{source.text(3) or 'the product'} has no size, or a negative number of facings")
        # A camera sees each unit in a tray, but a case as one.
        units = [max(1, round(source.number(first + 3 + side))) if first == _STYLE_COLUMNS[1] else 1 for side in sides]
        wide, high = counts[0] * units[0], counts[1] * units[1]
        width, height = size[0] / units[0], size[1] / units[1]
        if wide * high > MOST_FACINGS:
            raise position.fault(TOO_MANY)
        product, mm = self._product(source, drawing.sales.get(self.key(position))), self._mm
        if turn or first not in (5, _STYLE_COLUMNS[1]):
            product = replace(product, width_mm=None, height_mm=None)  # What shows is not the unit's front.
        corners = (
            ((x + across * width) * mm, -(y + up * height) * mm) for across, up in grid(range(wide), range(high))
        )
        return [(product, (left, foot - height * mm, left + width * mm, foot)) for left, foot in corners]

    def _product(self, record: _Record, sales: _Record | None) -> Product:
        price, units = ((sales and sales.number(own)) or record.number(shared) for own, shared in ((4, 33), (7, 36)))
        return Product(
            record.text(2) or record.text(1),
            record.text(3) or None,
            gtin_in(record.text(1)) or gtin_in(record.text(1).zfill(12)),
            record.text(232) or None,
            record.text(13) or None,
            record.number(5) * self._mm or None,
            record.number(6) * self._mm or None,
            price or None,
            units / self._weeks or None,
        )
