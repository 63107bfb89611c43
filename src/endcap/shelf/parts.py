"""Santra's fine-grained classifier: the object level and the part level of a model trained on the catalogue, fused."""

import numpy as np
import scipy

from endcap.catalog.index import Catalog
from endcap.catalog.trained import TrainedModel
from endcap.core.arrays import Array, Pixels
from endcap.core.pixels import cut
from endcap.models.features import CROP_WH, Looks, brightened, describe
from endcap.models.runtime import Network
from endcap.shelf.part_choice import SEQUENCE_WH, contrast, part_sequence

OBJECT_FILE, OBJECT_OUTPUTS = "rc_net.onnx", ("scores", "cells")
PART_FILE, PART_OUTPUTS = "conv_lstm.onnx", ("scores",)
_PART_WEIGHT = 0.5
_BATCH = 8


class PartsClassifier:
    """Its chances have a row for each crop, and a column for "none of them" and then for each of `skus`."""

    def __init__(self, model: TrainedModel, catalog: Catalog) -> None:
        self.skus, self._catalog = model.skus, catalog
        self._object_level = Network(model.folder / OBJECT_FILE, OBJECT_OUTPUTS, CROP_WH)
        self._part_level = Network(model.folder / PART_FILE, PART_OUTPUTS, SEQUENCE_WH)
        self._shots = [np.flatnonzero(catalog.skus == sku) for sku in self.skus]

    def chances(self, photo: Pixels, frames: Array) -> Array:
        rows = [np.zeros((0, len(self.skus) + 1))]
        for start in range(0, len(frames), _BATCH):
            crops = np.stack([brightened(cut(photo, frame, *CROP_WH)) for frame in frames[start : start + _BATCH]])
            of_object, sequences = self.up_to_parts(crops)
            of_parts = scipy.special.softmax(self._part_level(sequences)[0], 1)
            rows.append((of_object + _PART_WEIGHT * of_parts) / (1 + _PART_WEIGHT))
        return np.concatenate(rows)

    def up_to_parts(self, crops: Pixels) -> tuple[Array, Pixels]:
        """The object level's chances, and the parts that best tell its two leading products apart."""
        scores, cells = self._object_level(crops)
        looks, sequences = describe(list(crops)), []
        for row, leaders in enumerate(np.argsort(-scores[:, 1:])[:, :2]):
            look = looks[row : row + 1]
            sequences.append(part_sequence(crops[row], cells[row], contrast(look, self._nearest_views(look, leaders))))
        return scipy.special.softmax(scores, 1), np.stack(sequences)

    def _nearest_views(self, look: Looks, products: Array) -> Looks:
        views = (self._shots[product] for product in products)
        return self._catalog.looks(
            np.array([rows[(self._catalog.vectors[rows] @ look.vectors[0]).argmax()] for rows in views])
        )
