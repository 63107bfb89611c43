"""Finds the people in a frame, looking only where something differs and only as closely as they need."""

from collections import deque
from dataclasses import dataclass

import cv2
import numpy as np

from endcap.core.arrays import Array, Boxes, Pixels
from endcap.core.boxes import around, clipped, sizes
from endcap.core.pixels import stretched
from endcap.models.people import find_people
from endcap.shoppers.scene import Scene

_MOST_PIXELS, _LEAST_PIXELS, _MOST_ZOOM, _BEST_SIZE = 280_000, 110_000, 2.5, 110
_LEAST_SCORE, _SURE, _SAME = 0.3, 0.95, 0.6
_IDLE_LOOK_S, _STRIPES = 3.0, 3
_LIGHT_STEPS, _HUE_STEPS = np.array([35, 65, 100, 145, 195]), np.array([-16, -5, 5, 16]) + 128


@dataclass(frozen=True)
class Sightings:
    """Parallel arrays. Detections that came without a picture have no novelty and no looks."""

    boxes: Boxes
    scores: Array
    novelty: Array | None = None
    looks: Array | None = None
    """Unit vectors of the colours, stripe by stripe."""


class Lookout:
    def __init__(self, scene: Scene) -> None:
        self._scene, self._whole_look_s = scene, -np.inf
        self._sizes = deque[float](maxlen=100)

    def look(self, pixels: Pixels, time_s: float, expected: Boxes) -> Sightings:
        """`expected` is where the people already followed should be."""
        size_wh, busy = np.array(pixels.shape[1::-1]), np.vstack([self._scene.stirring(), expected])
        if self._whole_look_s < 0 or (not len(busy) and time_s - self._whole_look_s > _IDLE_LOOK_S):
            busy, self._whole_look_s = np.array([[0, 0, *size_wh]]), time_s
        boxes, scores = (
            self._search(pixels, around(busy.reshape(-1, 2))) if len(busy) else (np.zeros((0, 4)), np.zeros(0))
        )
        kept = list(
            cv2.dnn.NMSBoxes(np.hstack([boxes[:, :2], sizes(boxes)]).tolist(), scores.tolist(), _LEAST_SCORE, _SAME)
        )
        boxes = clipped(boxes[kept], *size_wh)
        boxes, scores = boxes[sizes(boxes).min(1) >= 3], scores[kept][sizes(boxes).min(1) >= 3]
        novelty = self._scene.novelty(boxes)
        self._sizes.extend(sizes(boxes[(scores > _SURE) & (novelty > 0.2)]).max(1))
        return Sightings(
            boxes,
            scores,
            novelty,
            np.reshape([self._colours(pixels, box) for box in boxes], (len(boxes), -1) if len(boxes) else (0, 0)),
        )

    def _search(self, pixels: Pixels, busy: Array) -> tuple[Boxes, Array]:
        size_wh = np.array(pixels.shape[1::-1])
        person = float(np.quantile(self._sizes, 0.25)) if self._sizes else size_wh.max() / 10
        wanted = np.minimum(size_wh, np.maximum(sizes(busy) + 0.6 * person, np.maximum(3 * person, size_wh / 3)))
        fewest, most = np.sqrt(np.array([_LEAST_PIXELS, _MOST_PIXELS]) / wanted.prod())
        zoom = min(_MOST_ZOOM, np.clip(_BEST_SIZE / person, fewest, most))
        # Few distinct sizes, since the network prepares itself for each.
        seen_wh = np.maximum(64, (wanted * zoom / 64).round() * 64)
        wanted = np.minimum(size_wh, np.maximum(wanted, seen_wh / zoom)).astype(int)
        x, y = ((busy[:2] + busy[2:] - wanted) / 2).clip(0, size_wh - wanted).astype(int)
        boxes, scores = find_people(
            stretched(pixels[y : y + wanted[1], x : x + wanted[0]], *seen_wh.astype(int).tolist())
        )
        return boxes * np.tile(wanted / seen_wh, 2) + (x, y, x, y), scores

    def _colours(self, pixels: Pixels, box: Array) -> Array:
        x0, y0, x1, y1 = box.astype(int)
        light, a, b = cv2.split(cv2.cvtColor(stretched(pixels[y0:y1, x0:x1], 16, 12 * _STRIPES), cv2.COLOR_RGB2LAB))
        bins = (np.digitize(light, _LIGHT_STEPS) * 5 + np.digitize(a, _HUE_STEPS)) * 5 + np.digitize(b, _HUE_STEPS)
        weights = (
            cv2.resize(self._scene.foreground[self._scene.window(box)].astype(np.float32), light.shape[::-1]) + 0.05
        )
        weights *= np.hanning(18)[1:-1]
        stripes = np.arange(len(light))[:, None] // 12
        counts = np.bincount((stripes * 150 + bins).ravel(), weights.ravel(), 150 * _STRIPES).reshape(_STRIPES, -1)
        return np.asarray(np.sqrt(counts / counts.sum(1, keepdims=True) / _STRIPES).ravel())
