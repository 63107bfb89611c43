"""Finds the heads in one depth frame."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import cv2
import numpy as np

from endcap.core.arrays import Array
from endcap.models.overhead import overhead_network
from endcap.shoppers.depth.floor import Floor
from endcap.shoppers.depth.relief import HEAD_MM, MM_PER_LEVEL, head_view, padded, relief
from endcap.shoppers.depth.water_filling import fill_basins

HeadMethod = Literal["network", "water-filling"]
_LEAST_MIDDLE_PIXELS, _FARTHEST_PIXELS, _LEAST_AREA, _UNMEASURED_MM = 4, 22, 0.2, 1700
_SHORTEST_MM, _TALLEST_MM = 600, 2300


@dataclass(frozen=True)
class Heads:
    """Parallel arrays."""

    centres: Array
    heights_mm: Array
    """NaN where the hair gave no reading at all."""
    scores: Array
    crowns: Array
    """Places in the room."""


class HeadFinder:
    def __init__(self, floor: Floor, method: HeadMethod = "network", network: Path | None = None) -> None:
        self._floor, self._view, self._method = floor, head_view(floor), method
        self._network = overhead_network("heads", network)

    def chances(self, picture: Array) -> Array:
        """That each pixel of a relief is on a head, and that it is in the middle of one."""
        height, width = picture.shape[:2]
        logits = self._network(padded(picture)[None])[0][0, :, :height, :width]
        return np.asarray(1 / (1 + np.exp(-logits.clip(-20))))

    def mask(self, heights: Array) -> Array:
        """Of all heads, at the frame's own size."""
        picture = relief(heights, self._view.size_wh)
        on_heads = self.chances(picture)[0] if self._method == "network" else self._labelled(picture)[0] > 0
        return np.asarray(cv2.resize(on_heads.astype(np.float32), self._floor.size_wh) > 0.5)

    def __call__(self, heights: Array) -> Heads:
        picture = relief(heights, self._view.size_wh)
        labels, scores = self._labelled(picture)
        ys, xs = np.nonzero(labels)
        owners, levels, measured, found = labels[ys, xs], picture[ys, xs, 0], picture[ys, xs, 1] < 128, []
        zoom = np.divide(self._floor.size_wh, self._view.size_wh)
        for label in np.unique(owners):
            own = owners == label
            known = np.sort(levels[own & measured])
            height = float(known[int(0.9 * len(known))]) * MM_PER_LEVEL if len(known) > 0.05 * own.sum() else np.nan
            if self._could_be_a_head(picture, xs[own], ys[own], height):
                centre = (np.array([xs[own].mean(), ys[own].mean()]) + 0.5) * zoom - 0.5
                found.append([*centre, height, scores[label]])
        table = np.array(found).reshape(-1, 4)
        tops = np.nan_to_num(table[:, 2], nan=_UNMEASURED_MM)
        crowns = self._floor.places(table[:, :2], tops - HEAD_MM / 2) + np.array([0, 0, HEAD_MM / 2])
        return Heads(table[:, :2], table[:, 2], table[:, 3], crowns)

    def _could_be_a_head(self, picture: Array, xs: Array, ys: Array, height_mm: float) -> bool:
        """A round hole is black hair only if there are shoulders about it."""
        across = HEAD_MM * self._view.pixels_per_mm(_UNMEASURED_MM if np.isnan(height_mm) else height_mm)
        if len(xs) < _LEAST_AREA * np.pi / 4 * across**2:
            return False
        if np.isnan(height_mm):
            around = picture[max(0, ys.min() - 8) : ys.max() + 9, max(0, xs.min() - 8) : xs.max() + 9, 0]
            return bool((around > _SHORTEST_MM / MM_PER_LEVEL).mean() > 0.15)
        return _SHORTEST_MM <= height_mm <= _TALLEST_MM

    def _labelled(self, picture: Array) -> tuple[Array, Array]:
        """Each pixel's head, from 1, and each label's score. Heads that touch are split between their middles."""
        if self._method == "water-filling":
            labels = fill_basins(picture[..., 0], self._view)
            return labels, np.full(labels.max() + 1, 0.95)
        on_head, in_middle = self.chances(picture)
        _, middles, stats, _ = cv2.connectedComponentsWithStats((in_middle > 0.4).view(np.uint8))
        seeds = (stats[:, 4] >= _LEAST_MIDDLE_PIXELS)[middles] & (middles > 0)
        apart, labels = cv2.distanceTransformWithLabels((~seeds).view(np.uint8), cv2.DIST_L2, 3)
        scores = np.zeros(labels.max() + 1, np.float32)
        np.maximum.at(scores, labels[seeds], in_middle[seeds])
        return labels * ((on_head > 0.5) & (apart < _FARTHEST_PIXELS)), scores
