"""A product, and a problem with an input."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Product:
    """Whatever the product list does not say is None."""

    sku: str
    name: str | None = None
    gtin: str | None = None
    """Always 14 digits."""
    brand: str | None = None
    category: str | None = None
    width_mm: float | None = None
    height_mm: float | None = None
    price: float | None = None
    weekly_units: float | None = None


@dataclass(frozen=True)
class Problem:
    file: str
    reason: str

    def __str__(self) -> str:
        return f"{self.file}: {self.reason}"
