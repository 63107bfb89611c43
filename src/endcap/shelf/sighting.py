"""What the networks saw in one picture, and the same seen straight on."""

from dataclasses import dataclass

import cv2
import numpy as np

from endcap.core.arrays import Array
from endcap.core.audit import PhotoAudit
from endcap.core.bay import View
from endcap.core.boxes import areas, as_boxes, corners
from endcap.core.planes import bounds, moved, shift, zoom
from endcap.models.detector import EDGES, EMPTY, OBSTACLES, SEAMS

_CELLS_A_PACK, _CELLS_A_PHOTO = 10, (120, 480)


@dataclass(frozen=True)
class Sighting:
    photo: PhotoAudit
    regions: Array
    """The detector's maps, covering the whole photo."""
    straightening: Array


@dataclass(frozen=True)
class Maps:
    """A bay's regions on one grid."""

    cell: float
    """In the bay's pixels."""
    seen: Array
    edges: Array
    empty: Array
    obstacles: Array
    seams: Array

    def window(self, x0: float, y0: float, x1: float, y1: float) -> tuple[slice, slice]:
        """At least one cell."""
        starts = (np.array([y0, x0]) / self.cell).round().clip(0, np.array(self.seen.shape) - 1).astype(int)
        ends = np.maximum((np.array([y1, x1]) / self.cell).round().astype(int), starts + 1)
        return slice(starts[0], ends[0]), slice(starts[1], ends[1])


def bay_maps(sighting: Sighting, to_bay: Array, views: list[View], size_wh: Array, pack_size: float) -> Maps:
    frames = [(view.to_bay, as_boxes([0, 0, view.width, view.height])) for view in views]
    side = float(np.sqrt([areas(bounds(*frame)) for frame in frames]).max())
    cell = float(np.clip(pack_size / _CELLS_A_PACK, side / _CELLS_A_PHOTO[1], side / _CELLS_A_PHOTO[0]))
    size, to_cells = np.ceil(size_wh / cell).astype(int).tolist(), shift(-0.5, -0.5) @ zoom(1 / cell)
    seen = np.zeros(size[::-1], np.uint8)
    for matrix, frame in frames:
        cv2.fillConvexPoly(seen, moved(to_cells @ matrix, corners(frame)[0]).round().astype(np.int32), 1)
    photo_wh = sighting.photo.width, sighting.photo.height
    warp = to_cells @ to_bay @ zoom(*np.divide(photo_wh, sighting.regions.shape[1::-1])) @ shift(0.5, 0.5)
    regions = cv2.warpPerspective(sighting.regions, warp, size, borderMode=cv2.BORDER_REPLICATE) * seen[..., None]
    return Maps(cell, seen > 0, *(regions[..., region] for region in (EDGES, EMPTY, OBSTACLES, SEAMS)))
