"""Who took what."""

from dataclasses import dataclass
from typing import Literal

from endcap.core.product import Problem
from endcap.core.scales import BinLog
from endcap.core.tracks import Span

Kind = Literal["pick_up", "put_back", "touch", "refill"]
Sensor = Literal["ok", "gaps", "frozen", "no_data", "camera"]


@dataclass(frozen=True)
class ShelfEvent:
    time: float
    """On the scale's clock."""
    kind: Kind
    bin: str
    sku: str | None
    """The product that moved, which for a misplaced item is not the bin's."""
    units: int | None
    """Taken from the bin, so negative for a put-back or a refill. None where the product's weight is not known."""
    grams: float | None
    """The change in the bin's weight, so negative for a pick-up. None where only a camera saw it."""
    track: int | None
    shopper: int | None
    confidence: float
    """That the product and the units are right, and the shopper too if one is named."""
    start: float
    end: float
    candidates: tuple[int, ...] = ()
    """The shoppers between whom it could not be decided."""
    height_mm: float | None = None
    """Of the hand, where a depth camera saw it."""


@dataclass(frozen=True)
class BasketLine:
    shopper: int | None
    """None for the events that have nobody."""
    sku: str
    units: int
    """Kept. Negative if more came back than was seen to be taken."""
    picked_up: int
    put_back: int


@dataclass(frozen=True)
class Shopper:
    shopper: int
    tracks: tuple[int, ...]
    start: float
    end: float
    pick_ups: int = 0
    put_backs: int = 0
    touches: int = 0


@dataclass(frozen=True)
class StockLine:
    bin: str
    sku: str | None
    opening: int | None
    picked_up: int | None
    put_back: int | None
    refilled: int | None
    count: int | None
    """None without an opening count, or if the sensor failed."""
    misplaced: bool
    sensor: Sensor


@dataclass(frozen=True)
class ProductInterest:
    sku: str
    picked_up: int
    put_back: int
    return_rate: float | None
    mean_held_s: float | None
    """Of the units that a named shopper put back."""


@dataclass(frozen=True)
class HotSpot:
    bin: str
    pick_ups: int
    put_backs: int
    touches: int
    shoppers: int
    sensor: Sensor
    bad_samples: int


@dataclass(frozen=True)
class Baskets:
    events: tuple[ShelfEvent, ...]
    lines: tuple[BasketLine, ...]
    shoppers: tuple[Shopper, ...]
    stock: tuple[StockLine, ...]
    products: tuple[ProductInterest, ...]
    hot_spots: tuple[HotSpot, ...]
    logs: tuple[BinLog, ...]
    span: Span
    """From the first reading to the last."""
    clock_offset_s: float | None
    """How far the camera's clock is ahead of the scale's; None if the events are too few to tell."""
    warnings: tuple[Problem, ...] = ()
