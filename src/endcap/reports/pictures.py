"""The pictures that results are drawn on: photos with nobody recognisable in them, and straightened bays."""

from pathlib import Path

import cv2
import numpy as np

from endcap.core.arrays import Pixels
from endcap.core.audit import PhotoAudit
from endcap.core.bay import Bay, View
from endcap.core.boxes import as_boxes
from endcap.core.facing import Outline
from endcap.core.pixels import scaled, stretched
from endcap.core.planes import shift, zoom
from endcap.io.images import read_picture
from endcap.shelf.panorama import nearness_to_middle

_BLURRED_CELLS = 16


def discreet_photo(photo: PhotoAudit) -> Pixels:
    """With whatever stands before the shelves blurred away."""
    pixels = read_picture(Path(photo.file)).pixels
    if not photo.obstacles:
        return pixels
    blurred = stretched(scaled(pixels, _BLURRED_CELLS / max(pixels.shape)), *pixels.shape[1::-1])
    mask = mask_of(photo.obstacles, photo, pixels)
    # A bare wall may be taken for an obstacle. A pack that was recognised wholly within one is behind nobody.
    sure = as_boxes([facing.box for facing in photo.facings if facing.sku and facing.confidence > 0.9])
    windows = [np.s_[y0:y1, x0:x1] for x0, y0, x1, y1 in (sure * pixels.shape[1] / photo.width).astype(int)]
    for window in [window for window in windows if mask[window].all()]:
        mask[window] = 0
    return np.asarray(cv2.copyTo(blurred, mask, pixels.copy()))


def mask_of(outlines: tuple[Outline, ...], photo: PhotoAudit, pixels: Pixels) -> Pixels:
    mask = np.zeros(pixels.shape[:2], np.uint8)
    for outline in outlines:
        cv2.fillPoly(mask, [(np.array(outline) * pixels.shape[1] / photo.width).round().astype(np.int32)], 255)
    return mask


class StraightPicture:
    """Each pixel comes from the photo that has it nearest its middle."""

    def __init__(self, bay: Bay, longest_side: int) -> None:
        self._zoom = min(1, longest_side / max(bay.width, bay.height))
        self._size = max(1, round(bay.width * self._zoom)), max(1, round(bay.height * self._zoom))
        self.pixels = np.full((*self._size[::-1], 3), 255, np.uint8)
        self._nearness = np.zeros(self._size[::-1], np.uint8)

    def add(self, view: View, pixels: Pixels) -> None:
        def laid(picture: Pixels, flags: int) -> Pixels:
            warp = zoom(self._zoom) @ view.to_bay @ zoom(view.width / picture.shape[1], view.height / picture.shape[0])
            return cv2.warpPerspective(
                picture,
                shift(-0.5, -0.5) @ warp @ shift(0.5, 0.5),
                self._size,
                flags=flags,
                borderMode=cv2.BORDER_REPLICATE,
            )

        nearness = laid(
            np.pad((1 + 254 * nearness_to_middle((500, 500)) ** 0.5).astype(np.uint8), 1), cv2.INTER_NEAREST
        )
        cv2.copyTo(laid(pixels, cv2.INTER_LINEAR), (nearness > self._nearness).view(np.uint8), self.pixels)
        self._nearness = np.maximum(nearness, self._nearness)
