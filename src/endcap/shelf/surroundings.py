"""Notes what a photo shows besides its packs: empty shelf, things in the way, the camera's angle and its faults."""

from dataclasses import replace

import cv2
import numpy as np

from endcap.core.arrays import Array, Pixels
from endcap.core.audit import PhotoAudit
from endcap.core.boxes import as_boxes
from endcap.core.facing import Facing, Outline
from endcap.core.methods import GapMethod
from endcap.core.pixels import scaled, stretched
from endcap.core.planes import zoom
from endcap.io.images import Picture
from endcap.models.detector import EMPTY, OBSTACLES, Detections
from endcap.shelf.detection import Scan
from endcap.shelf.retakes import retakes
from endcap.shelf.sighting import Sighting
from endcap.shelf.straightening import straightening

_LINES_PIXELS = 180_000
_OBSTACLE, _NEAR_OBSTACLE = 0.7, 0.25
_MAYBE_A_PACK, _DARK = 0.4, 56


def sighting_of(file: str, picture: Picture, facings: list[Facing], scan: Scan, gaps: GapMethod) -> Sighting:
    """The facings and the scan are in the picture's pixels, and the sighting is in the original's."""
    pixels, size_wh = picture.pixels, np.array([picture.width, picture.height])
    lines = cv2.cvtColor(scaled(pixels, min(1, (_LINES_PIXELS / pixels[..., 0].size) ** 0.5)), cv2.COLOR_RGB2GRAY)
    straight, degrees = straightening(lines)
    from_lines = zoom(*(size_wh / lines.shape[::-1]))
    photo = PhotoAudit(
        file,
        picture.width,
        picture.height,
        tuple(_zoomed(facing, *(size_wh / pixels.shape[1::-1]).tolist()) for facing in facings),
        obstacles=_obstacles(scan.regions[..., OBSTACLES], size_wh),
        retakes=retakes(pixels, as_boxes([facing.box for facing in facings]), degrees),
    )
    regions = scan.regions.copy()
    regions[..., EMPTY] = _emptiness(pixels, scan, gaps)
    return Sighting(photo, regions, from_lines @ straight @ np.linalg.inv(from_lines))


def _emptiness(pixels: Pixels, scan: Scan, method: GapMethod) -> Array | float:
    """The chance that each cell shows empty shelf, should no pack be found there."""
    rows, columns = scan.regions.shape[:2]
    if method == "holes":
        return 1.0
    if method == "superpixels":
        from endcap.shelf.superpixels import gap_mask  # It loads SciPy, which the default does without.

        return stretched(gap_mask(scaled(pixels, min(scan.scale, 3))), columns, rows)
    boxed = _painted(scan.gaps, pixels, (rows, columns))
    chances = boxed if method == "detector" else (boxed + scan.regions[..., EMPTY]) / 2
    # A pack too dark to be reported is still no gap.
    faint = _painted(scan.packs[scan.packs.scores < 0.5], pixels, (rows, columns)) >= _MAYBE_A_PACK
    return np.asarray(chances * ~(faint & (stretched(pixels, columns, rows).max(2) < _DARK)))


def _painted(found: Detections, pixels: Pixels, shape: tuple[int, int]) -> Array:
    """Each cell's highest score."""
    scores = np.zeros(shape, np.float32)
    cells = (found.boxes * np.tile(np.divide(shape, pixels.shape[:2])[::-1], 2)).round().astype(int)
    for (x0, y0, x1, y1), score in zip(cells, found.scores, strict=True):
        scores[y0:y1, x0:x1] = scores[y0:y1, x0:x1].clip(score)
    return scores


def _obstacles(chances: Array, size_wh: Array) -> tuple[Outline, ...]:
    """Drawn generously around each sure one, since a face must not be left out."""
    count, labels = cv2.connectedComponents((chances > _NEAR_OBSTACLE).astype(np.uint8))
    sure = np.bincount(labels[chances > _OBSTACLE], minlength=count) > 0.002 * chances.size
    mask = cv2.dilate(sure.take(np.asarray(labels, int)).astype(np.uint8), np.ones((3, 3)))
    contours = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    cell = size_wh / (np.array(chances.shape[::-1]) - 1).clip(1)
    return tuple(tuple(map(tuple, (cv2.approxPolyDP(c, 1, True)[:, 0] * cell).round().tolist())) for c in contours)


def _zoomed(facing: Facing, across: float, down: float) -> Facing:
    def point(x: float, y: float) -> tuple[float, float]:
        return round(x * across, 1), round(y * down, 1)

    frame = facing.frame and tuple(point(*corner) for corner in facing.frame)
    return replace(facing, box=(*point(*facing.box[:2]), *point(*facing.box[2:])), frame=frame)
