"""What is kept of a photo until its bay is laid out."""

from dataclasses import dataclass

import cv2
import numpy as np

from endcap.core.arrays import Array, Boxes, Pixels
from endcap.core.audit import PhotoAudit
from endcap.core.boxes import areas, as_boxes, sizes
from endcap.core.planes import bounds, shift, straightened, zoom
from endcap.models.detector import EDGES, EMPTY, OBSTACLES, SEAMS

_CELLS_A_PACK, _CELLS_A_PHOTO = 10, (120, 480)


@dataclass(frozen=True)
class Sighting:
    photo: PhotoAudit
    regions: Array
    """The detector's maps, covering the whole photo."""
    straightening: Array
    grey: Pixels
    """Small, for joining."""

    @property
    def frame(self) -> Boxes:
        return as_boxes([0, 0, self.photo.width, self.photo.height])

    def boxes_in(self, to_bay: Array) -> Boxes:
        return straightened(to_bay, as_boxes([facing.box for facing in self.photo.facings]))

    def from_map(self, picture: Array) -> Array:
        """From the pixel centres of a picture that covers the photo, to the photo."""
        return np.asarray(zoom(*(sizes(self.frame)[0] / picture.shape[1::-1])) @ shift(0.5, 0.5))


@dataclass(frozen=True)
class Maps:
    """A bay's regions on one grid, each cell from the photo that has it nearest its middle."""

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


def bay_maps(sightings: list[Sighting], to_bay: list[Array], size_wh: Array, pack_size: float) -> Maps:
    frames = np.vstack([bounds(matrix, one.frame) for one, matrix in zip(sightings, to_bay, strict=True)])
    side = float(np.sqrt(areas(frames)).max())
    cell = float(np.clip(pack_size / _CELLS_A_PACK, side / _CELLS_A_PHOTO[1], side / _CELLS_A_PHOTO[0]))
    columns, rows = np.ceil(size_wh / cell).astype(int)
    regions, centrality = np.zeros((rows, columns, 4), np.float32), np.zeros((rows, columns), np.float32)
    for one, matrix, frame in zip(sightings, to_bay, frames / cell, strict=True):
        x0, y0 = frame[:2].clip(0).astype(int)
        window = np.s_[y0 : int(frame[3]) + 1, x0 : int(frame[2]) + 1]
        warp = shift(-x0 - 0.5, -y0 - 0.5) @ zoom(1 / cell) @ matrix @ one.from_map(one.regions)
        size = centrality[window].shape[::-1]
        near = cv2.warpPerspective(nearness_to_middle(one.regions.shape), warp, size, flags=cv2.INTER_NEAREST)
        better = near > centrality[window]
        regions[window][better] = cv2.warpPerspective(one.regions, warp, size, borderMode=cv2.BORDER_REPLICATE)[better]
        centrality[window][better] = near[better]
    return Maps(cell, centrality > 0, *(regions[..., region] for region in (EDGES, EMPTY, OBSTACLES, SEAMS)))


def nearness_to_middle(shape: tuple[int, ...]) -> Array:
    """Above 0 everywhere in a picture."""
    down, across = (1 - np.abs(np.linspace(-0.99, 0.99, side, dtype=np.float32)) for side in shape[:2])
    return np.asarray(np.outer(down, across))
