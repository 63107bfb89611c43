"""Reads the planogram JSON of Azure AI Vision's shelf analysis."""

import math
from dataclasses import dataclass
from pathlib import Path

from endcap.core.compliance import Planogram
from endcap.core.errors import BadFileError
from endcap.core.product import Product
from endcap.io.typed_json import read_json
from endcap.planogram.drawings import MOST_FACINGS, TOO_MANY, Fixture, slots_on


@dataclass
class _Product:
    id: str | int
    w: float
    h: float
    name: str | None = None


@dataclass
class _Fixture:
    id: str | int
    x: float
    y: float
    w: float


@dataclass
class _Position:
    productid: str | int
    fixtureid: str | int
    x: float
    y: float


@dataclass
class _Planogram:
    products: list[_Product]
    fixtures: list[_Fixture]
    positions: list[_Position]


def read_azure(path: Path) -> list[Planogram]:
    """Its unit of length is not stated, so it gives no millimetres."""
    plan = read_json(path, _Planogram, "an Azure planogram", _in_lower_case)
    if len(plan.positions) > MOST_FACINGS:
        raise BadFileError(path, TOO_MANY)
    products = {str(product.id): product for product in plan.products}
    fixtures = {str(f.id): Fixture(f.x, f.x + f.w, f.y) for f in plan.fixtures}
    if len(products) < len(plan.products) or len(fixtures) < len(plan.fixtures):
        raise BadFileError(path, "two products or two fixtures have the same id")
    for number, position in enumerate(plan.positions, start=1):
        product, fixture = products.get(str(position.productid)), fixtures.get(str(position.fixtureid))
        if product is None or fixture is None:
            missing = f"product {position.productid}" if product is None else f"fixture {position.fixtureid}"
            raise BadFileError(path, f"position {number} names {missing}, which is not listed")
        box = position.x, position.y, position.x + product.w, position.y + product.h
        if not (product.w > 0 and product.h > 0 and math.isfinite(sum(box) + fixture.right + fixture.top)):
            raise BadFileError(path, f"position {number} has no size or no place")
        fixture.fronts.append((Product(str(product.id).strip(), " ".join((product.name or "").split()) or None), box))
    return [Planogram(path.stem, slots_on(list(fixtures.values())))]


def _in_lower_case(members: dict[str, object]) -> object:
    """Microsoft's documents and its sample spell the keys differently, and a request wraps the planogram."""
    members = {key.lower(): value for key, value in members.items()}
    return members.get("planogram", members)
