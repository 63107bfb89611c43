"""The pictures that results are drawn on: photos with nobody recognisable in them, and straightened bays."""

import cv2
import numpy as np

from endcap.core.arrays import Pixels
from endcap.core.audit import PhotoAudit
from endcap.core.bay import Bay, View
from endcap.core.boxes import as_boxes
from endcap.core.facing import Outline
from endcap.core.pixels import scaled, stretched
from endcap.core.planes import bounds, shift, zoom
from endcap.io.readers import Reader, from_disk
from endcap.shelf.panorama import nearness_to_middle

_BLURRED_CELLS = 16
_NEARNESS = np.pad((1 + 254 * nearness_to_middle((500, 500)) ** 0.5).astype(np.uint8), 1)


def discreet_photo(photo: PhotoAudit, read: Reader = from_disk) -> Pixels:
    """With whatever stands before the shelves blurred away."""
    pixels = read(photo.file).pixels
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
        to_picture = zoom(self._zoom) @ view.to_bay
        extent = bounds(to_picture, as_boxes([0, 0, view.width, view.height]))[0] + (-1, -1, 2, 2)
        x0, y0, x1, y1 = extent.clip(0, self._size * 2).astype(int).tolist()

        def laid(picture: Pixels, flags: int) -> Pixels:
            warp = to_picture @ zoom(view.width / picture.shape[1], view.height / picture.shape[0])
            warp = shift(-0.5 - x0, -0.5 - y0) @ warp @ shift(0.5, 0.5)
            return cv2.warpPerspective(picture, warp, (x1 - x0, y1 - y0), flags=flags, borderMode=cv2.BORDER_REPLICATE)

        if x1 > x0 and y1 > y0:
            nearness, so_far = laid(_NEARNESS, cv2.INTER_NEAREST), self._nearness[y0:y1, x0:x1]
            cv2.copyTo(laid(pixels, cv2.INTER_LINEAR), (nearness > so_far).view(np.uint8), self.pixels[y0:y1, x0:x1])
            np.maximum(nearness, so_far, out=so_far)
