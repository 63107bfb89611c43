"""Varadarajan and Srivastava's localiser: a pyramid's maps, refined by a ConvAE, then cut into boxes."""

from dataclasses import replace

import cv2
import numpy as np
import scipy

from endcap.catalog.trained import TrainedModel
from endcap.core.arrays import Array, Boxes, Pixels
from endcap.core.boxes import iou
from endcap.models.runtime import Network
from endcap.shelf.pyramid import FCN_FILE, FCN_OUTPUTS, Maps, merged, pyramid

CONV_AE_FILE, CONV_AE_OUTPUTS = "conv_ae.onnx", ("classes", "centres")
CONV_AE_STRIDE = 8
_LEAST_PEAK, _LEAST_VOTER, _SAME_PACK_IOU = 0.3, 0.15, 0.55
_CLEAR_PEAK = 0.75
"""Cells are coarse, so even a clear pack's middle never reaches 1."""


class Localiser:
    def __init__(self, model: TrainedModel) -> None:
        self.fcn = Network(model.folder / FCN_FILE, FCN_OUTPUTS)
        self._conv_ae = Network(model.folder / CONV_AE_FILE, CONV_AE_OUTPUTS)

    def find(self, photo: Pixels) -> tuple[Boxes, Array, Array]:
        """Boxes, how surely each is a pack, and each one's chances by class."""
        boxes, peaks, chances = split(self.refined(merged(pyramid(photo, self.fcn))))
        return boxes * np.tile(photo.shape[1::-1], 2), np.minimum(peaks / _CLEAR_PEAK, 1), chances

    def refined(self, maps: Maps) -> Maps:
        rows, columns = maps.centres.shape[1:]
        padded = np.pad(as_picture(maps), [(0, -rows % CONV_AE_STRIDE), (0, -columns % CONV_AE_STRIDE), (0, 0)])
        classes, centres = (part[0, :, :rows, :columns] for part in self._conv_ae(padded[None]))
        return replace(maps, classes=scipy.special.softmax(classes, 0), centres=scipy.special.expit(centres))


def as_picture(maps: Maps) -> Pixels:
    """What the ConvAE takes: the centres, then the classes, as roots so that faint ones survive 8 bits."""
    return np.asarray(255 * np.sqrt(np.vstack([maps.centres, maps.classes])) + 0.5, np.uint8).transpose(1, 2, 0)


def split(maps: Maps) -> tuple[Boxes, Array, Array]:
    """A box, in fractions of the photo, for each peak of the centres; connected components would fuse a run.

    The cells that see the same box as the peak vote on its edges and its class.
    """
    centres = maps.centres[0]
    y, x = np.nonzero(centres > _LEAST_VOTER)
    middles = (np.column_stack([x, y]) + 0.5) / centres.shape[::-1]
    seen, nearness = np.tile(middles, 2) + maps.reaches[:, y, x].T * [-1, -1, 1, 1], centres[y, x]
    peaks = np.flatnonzero((nearness > _LEAST_PEAK) & (nearness >= cv2.dilate(centres, np.ones((3, 3)))[y, x]))
    opinions, votes = np.hstack([seen, maps.classes[:, y, x].T]), []
    for peak in peaks:
        voters = np.flatnonzero(iou(seen[peak : peak + 1], seen)[0] > _SAME_PACK_IOU)
        votes.append(np.average(opinions[voters], 0, nearness[voters] ** 2))
    agreed = np.reshape(votes, (-1, opinions.shape[1]))
    return agreed[:, :4], nearness[peaks], agreed[:, 4:]
