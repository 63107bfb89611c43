"""Runs the pack detector on one picture, at the size given."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import cv2
import numpy as np

from endcap.core.arrays import Array, Boxes, Pixels
from endcap.core.boxes import clipped
from endcap.models.runtime import WEIGHTS, Network

OUTPUTS = ("scores", "reaches", "regions", "features")
EDGES, EMPTY, OBSTACLES, SEAMS = range(4)
"""The channels of `regions`: shelves' front edges, empty shelf, things in the way, and joints between fixtures."""
SHIPPED = WEIGHTS / "detector.onnx"
STRIDE = 8


@dataclass(frozen=True)
class Detections:
    """Boxes with their scores. Straight from the network, several stand for each thing."""

    boxes: Boxes
    scores: Array

    @classmethod
    def joined(cls, parts: "list[Detections]") -> "Detections":
        return cls(np.concatenate([part.boxes for part in parts]), np.concatenate([part.scores for part in parts]))

    def __len__(self) -> int:
        return len(self.scores)

    def __getitem__(self, rows: Array) -> "Detections":
        return Detections(self.boxes[rows], self.scores[rows])


@dataclass(frozen=True)
class DetectorMaps:
    packs: Detections
    gaps: Detections
    price_labels: Detections
    regions: Array
    """For each cell of STRIDE x STRIDE pixels, the chance that it lies in each region."""
    features: Array
    """What the network knows of each cell, for others to build on."""


@cache
def shipped_detector() -> Network:
    return Network(SHIPPED, OUTPUTS)


def detector_network(path: Path | None) -> Network:
    return Network(path, OUTPUTS).ready() if path else shipped_detector()


def run_detector(network: Network, pixels: Pixels, least_score: float = 0.15) -> DetectorMaps:
    height, width = pixels.shape[:2]
    padded = cv2.copyMakeBorder(pixels, 0, -height % 32, 0, -width % 32, cv2.BORDER_CONSTANT, value=(114, 114, 114))
    rows, columns = -(-height // STRIDE), -(-width // STRIDE)
    logits, reaches, regions, features = (maps[0, :, :rows, :columns] for maps in network(padded[None]))
    found = []
    for scores, reach in zip(_sigmoid(logits), reaches.reshape(3, 4, rows, columns), strict=True):
        y, x = np.nonzero(scores >= least_score)
        boxes = (np.column_stack([x, y, x, y]) + 0.5) * STRIDE + reach[:, y, x].T * [-1, -1, 1, 1]
        found.append(Detections(clipped(boxes, width, height), scores[y, x]))
    packs, gaps, price_labels = found
    return DetectorMaps(packs, gaps, price_labels, _sigmoid(regions).transpose(1, 2, 0), features.transpose(1, 2, 0))


def _sigmoid(logits: Array) -> Array:
    return np.asarray(0.5 + 0.5 * np.tanh(logits / 2))
