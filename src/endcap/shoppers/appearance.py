"""Vectors by which another camera may know a person. Only vectors of one length can be compared."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from endcap.core.arrays import Array, Pixels
from endcap.core.pixels import stretched
from endcap.models.overhead import PROFILE_WH, overhead_network
from endcap.models.runtime import Network
from endcap.shoppers.camera import Camera
from endcap.shoppers.depth.crops import CROP_SIDE
from endcap.shoppers.trails import Trail

_DOUBTFUL_LOOKS, _MOST_LOOKS = 8, 200
SAME_PERSON = {128: 0.88, 3520: 0.55}
"""By the length of the vectors: the likeness above which two tracks are taken for one person."""


def worth_a_look(trail: Trail) -> bool:
    """Often at first, and then seldom."""
    return not trail.misses and trail.sightings % (2 if trail.sightings < 30 else 10) == 0


def looks_in_boxes(pixels: Pixels, boxes: Sequence[Array], camera: Camera) -> Array:
    crops = [pixels[y0:y1, x0:x1] for x0, y0, x1, y1 in np.array(boxes, int)]
    if camera.view == "overhead":
        return overhead_looks(crops, camera.networks.get("looks"))
    return angled_looks(crops, camera.networks.get("profiles"))


def overhead_looks(crops: Sequence[Pixels], network: Path | None = None) -> Array:
    """VRAI-Net 3. A crop may lack the fourth channel, which is height."""
    batch = np.stack([with_depth_channel(crop) for crop in crops])
    return _averaged(overhead_network("looks", network), batch, batch[:, ::-1])


def with_depth_channel(crop: Pixels) -> Pixels:
    return np.pad(stretched(crop, CROP_SIDE, CROP_SIDE), ((0, 0), (0, 0), (0, 4 - crop.shape[2])))


def angled_looks(crops: Sequence[Pixels], network: Path | None = None) -> Array:
    batch = np.stack([stretched(crop, *PROFILE_WH) for crop in crops])
    return _averaged(overhead_network("profiles", network), batch, batch[:, :, ::-1])


def _averaged(network: Network, batch: Array, mirrored: Array) -> Array:
    (vectors,) = network(np.concatenate([batch, mirrored]))
    return unit(unit(vectors).reshape(2, len(batch), -1).sum(0))


class CameraBias:
    """What one camera's colours add to everybody: the mean of the looks that it has given."""

    def __init__(self) -> None:
        self._mean: Array | float = 0
        self._count = _DOUBTFUL_LOOKS

    def removed_from(self, look: Array) -> Array:
        own, self._count = unit(look - self._mean), min(self._count + 1, _MOST_LOOKS)
        self._mean = self._mean + (look - self._mean) / self._count
        return own


def unit(vectors: Array) -> Array:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1e-9))
