"""A planogram, and how a bay compares with it."""

from dataclasses import dataclass, field, replace
from typing import Literal

from endcap.core.boxes import Box
from endcap.core.product import Problem, Product

PositionStatus = Literal["ok", "empty", "wrong_product", "not_visible", "unverified"]
FREE_SPACE = Product("", "free space")
"""Stands in a slot that is meant to be empty."""


@dataclass(frozen=True)
class Slot:
    """One planned facing."""

    product: Product
    """As the planogram describes it; the SKU may be empty."""
    section: int
    """Which of the planogram's fixtures, from the left."""
    shelf: int
    position: int
    tier: int
    box: Box | None = None
    """In any one unit, with y downwards. A position list has none."""


@dataclass(frozen=True)
class Planogram:
    name: str
    slots: tuple[Slot, ...]
    """By section, shelf, position and tier."""
    warnings: tuple[Problem, ...] = ()
    may_count_from_bottom: bool = False
    """Its file numbers the shelves without saying from which end."""

    def upside_down(self) -> "Planogram":
        lowest = {slot.section: slot.shelf for slot in self.slots}
        slots = [replace(slot, shelf=lowest[slot.section] + 1 - slot.shelf) for slot in self.slots]
        return replace(self, slots=tuple(sorted(slots, key=lambda slot: (slot.section, slot.shelf))))


@dataclass(frozen=True)
class Ratio:
    numerator: float
    denominator: float
    value: float | None = field(init=False)
    """None when there is nothing to divide by."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "value", round(self.numerator / self.denominator, 4) if self.denominator else None)


@dataclass(frozen=True)
class Spot:
    """A place in an audit's bays."""

    bay: int
    """From 1."""
    box: Box


@dataclass(frozen=True)
class Position:
    """A planned facing, and what is there."""

    sku: str
    section: int
    shelf: int
    position: int
    tier: int
    status: PositionStatus
    found: str | None = None
    """The SKU that stands there, if it has a name."""
    spot: Spot | None = None
    planned_box: Box | None = None


@dataclass(frozen=True)
class Extra:
    """A pack that stands where the planogram has no place for it."""

    sku: str | None
    section: int
    shelf: int
    after_position: int
    spot: Spot


@dataclass(frozen=True)
class Compliance:
    planogram: str
    verdict: Literal["checked", "other_bay"]
    positions: tuple[Position, ...]
    extras: tuple[Extra, ...]
    presence: Ratio
    """On-shelf availability: planned products with a facing, of those that could be checked."""
    shelf: Ratio
    """Products on a shelf planned for them, of those present."""
    position: Ratio
    """Compliance: facings that are right, of those that could be checked."""
    facings: Ratio
    """Products with as many facings as planned, of those that could be checked."""
    coverage: Ratio
    """Facings that could be checked, of all that are planned."""
    absent: tuple[str, ...] = ()
    """The products that count against presence."""
    notes: tuple[Problem, ...] = ()
