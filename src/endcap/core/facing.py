"""What stands on a shelf, and what does not."""

from dataclasses import dataclass
from typing import Literal

from endcap.core.arrays import Array
from endcap.core.boxes import Box

Status = Literal["named", "ambiguous", "unknown"]
Outline = tuple[tuple[float, float], ...]
_WORTH_A_DOUBT, _SURE = 0.08, 0.65


def as_outline(points: Array) -> Outline:
    return tuple(map(tuple, points.round(1).tolist()))


@dataclass(frozen=True)
class Facing:
    box: Box
    sku: str | None
    """None unless the status is "named"."""
    confidence: float
    """That the name is right; for a pack with no name, that it is a pack."""
    status: Status
    candidates: tuple[str, ...] = ()
    """The SKUs that an ambiguous pack could be, likeliest first."""
    group: int | None = None
    """Unknown packs that look the same share a number across the whole audit."""
    frame: Outline | None = None
    """The pack shot's corners in the photo, clockwise from its top left. Only the votes method gives them."""
    shelf: int | None = None
    """From the top. None for a pack that is on no shelf."""
    position: int | None = None
    """Its stack's place along the shelf, from the left."""
    tier: int | None = None
    """Its place in the stack, from the bottom."""
    chances: tuple[tuple[str, float], ...] = ()
    """Each product that it could still be, with the chance of that, likeliest first."""

    def could_be(self, sku: str) -> bool:
        return sku == self.sku or sku in self.candidates or dict(self.chances).get(sku, 0) >= _WORTH_A_DOUBT

    @property
    def is_sure(self) -> bool:
        """Whether someone may be sent to a shelf on its word."""
        return self.status != "ambiguous" and self.confidence >= _SURE


@dataclass(frozen=True)
class Gap:
    """One unbroken empty stretch of shelf."""

    box: Box
    confidence: float
    shelf: int
    number: int
    """The same in the bay and in each of its photos."""
    missing_facings: int | None = None
    """About how many would fit side by side."""
    sku: str | None = None
    """The product that stands on both sides of it, if one does."""
    outline: Outline = ()
    planned_skus: tuple[str, ...] | None = None
    """The planogram's product for each missing facing, and none for a space that it leaves free."""


@dataclass(frozen=True)
class Stretch:
    """A length of shelf."""

    box: Box
    confidence: float
    shelf: int
