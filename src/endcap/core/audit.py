"""What an audit finds."""

from collections import Counter
from dataclasses import dataclass
from typing import Literal

from endcap.core.bay import Bay
from endcap.core.compliance import Compliance
from endcap.core.facing import Facing, Gap, Outline, Status, Stretch
from endcap.core.product import Problem, Product


@dataclass(frozen=True)
class Retake:
    fault: Literal["blurred", "dark", "oblique", "small", "no_packs"]
    advice: str


@dataclass(frozen=True)
class PhotoAudit:
    file: str
    width: int
    height: int
    facings: tuple[Facing, ...]
    gaps: tuple[Gap, ...] = ()
    shelves: tuple[Stretch, ...] = ()
    not_visible: tuple[Stretch, ...] = ()
    obstacles: tuple[Outline, ...] = ()
    """People and things in front of the shelves."""
    retakes: tuple[Retake, ...] = ()


@dataclass(frozen=True)
class Audit:
    photos: tuple[PhotoAudit, ...]
    products: tuple[Product, ...] = ()
    """Those that the facings or the planogram mention."""
    failures: tuple[Problem, ...] = ()
    """Photos and pack shots that could not be read."""
    method: str = "detector"
    bays: tuple[Bay, ...] = ()
    """One for each photo, or for each group of photos that were joined."""
    warnings: tuple[Problem, ...] = ()
    joined: bool = False
    """Whether the photos were said to show one bay."""
    compliance: Compliance | None = None

    @property
    def facings(self) -> list[Facing]:
        """A pack that joined photos share is here once, with its box in the bay."""
        return [facing for part in (self.bays if self.joined else self.photos) for facing in part.facings]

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
