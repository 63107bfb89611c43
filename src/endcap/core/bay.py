"""A bay seen straight on, in which each facing counts once. Its boxes are in the straightened picture's pixels."""

from dataclasses import dataclass
from itertools import groupby

import numpy as np

from endcap.core.boxes import Box, areas, as_boxes, clipped
from endcap.core.facing import Facing, Gap, Stretch
from endcap.core.planes import Matrix, bounds

Stack = tuple[Facing, ...]
"""From the bottom up."""


@dataclass(frozen=True)
class Shelf:
    number: int
    """From the top. Neighbouring bays whose shelves are not level each count their own."""
    box: Box
    confidence: float
    facings: tuple[Facing, ...] = ()
    gaps: tuple[Gap, ...] = ()
    not_visible: tuple[Stretch, ...] = ()
    """Hidden by something, or showing neither a pack nor an empty shelf."""
    runs_off: tuple[bool, bool] = (False, False)
    """Whether it may go on out of sight, to the left and to the right."""

    @property
    def stacks(self) -> list[Stack]:
        return [tuple(stack) for _, stack in groupby(self.facings, lambda facing: facing.position)]


@dataclass(frozen=True)
class View:
    """Where a photo lies in its bay."""

    file: str
    width: int
    height: int
    to_bay: Matrix

    def box_of(self, bay_box: Box) -> tuple[Box, float]:
        """A box of the bay in this photo, and the share of it that is in the picture."""
        whole = bounds(np.linalg.inv(self.to_bay), as_boxes(bay_box))
        part = clipped(whole, self.width, self.height)
        return tuple(part[0].round(1).tolist()), float(areas(part)[0] / max(areas(whole)[0], 1e-9))


@dataclass(frozen=True)
class Bay:
    views: tuple[View, ...]
    width: int
    height: int
    shelves: tuple[Shelf, ...]
    unshelved: tuple[Facing, ...] = ()
    seams: tuple[float, ...] = ()
    """The x of each joint between fixtures."""
    mm_per_pixel: float | None = None

    @property
    def facings(self) -> list[Facing]:
        return [*(facing for shelf in self.shelves for facing in shelf.facings), *self.unshelved]

    @property
    def gaps(self) -> list[Gap]:
        return [gap for shelf in self.shelves for gap in shelf.gaps]

    def photographed(self, box: Box) -> tuple[str, Box]:
        """The photo that shows most of a box, and where."""
        seen = [(view.file, *view.box_of(box)) for view in self.views]
        return max(seen, key=lambda sight: sight[2])[:2]

    def scale_from(self, heights_mm: dict[str, float]) -> float | None:
        """Millimetres a pixel, by the products whose heights are given."""
        scales = [heights_mm[f.sku] / (f.box[3] - f.box[1]) for f in self.facings if f.sku in heights_mm and f.sku]
        return float(np.median(scales)) if scales else None
