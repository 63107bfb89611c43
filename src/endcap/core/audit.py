"""What an audit finds."""

from collections import Counter
from dataclasses import dataclass
from typing import Literal

from endcap.core.boxes import Box
from endcap.core.product import Problem, Product

Status = Literal["named", "ambiguous", "unknown"]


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
    frame: tuple[tuple[float, float], ...] | None = None
    """The pack shot's corners in the photo, clockwise from its top left. Only the votes method gives them."""


@dataclass(frozen=True)
class PhotoAudit:
    file: str
    width: int
    height: int
    facings: tuple[Facing, ...]


@dataclass(frozen=True)
class Audit:
    photos: tuple[PhotoAudit, ...]
    products: tuple[Product, ...] = ()
    """Those that the facings mention."""
    failures: tuple[Problem, ...] = ()
    """Photos and pack shots that could not be read."""
    method: str = "detector"

    @property
    def facings(self) -> list[Facing]:
        return [facing for photo in self.photos for facing in photo.facings]

    @property
    def facing_counts(self) -> dict[str, int]:
        return dict(Counter(facing.sku for facing in self.facings if facing.sku is not None).most_common())


@dataclass(frozen=True)
class Identification:
    file: str
    sku: str
    """The best guess, even when the status is not "named"."""
    confidence: float
    status: Status
    candidates: tuple[str, ...] = ()


@dataclass(frozen=True)
class Identifications:
    images: tuple[Identification, ...]
    failures: tuple[Problem, ...] = ()
