"""Finds the people in a frame, looking only where something differs and only as closely as they need."""

from collections import deque
from dataclasses import dataclass

import cv2
import numpy as np

from endcap.core.arrays import Array, Boxes, Pixels
from endcap.core.boxes import as_xywh, centres, clipped, sizes
from endcap.core.pixels import stretched
from endcap.models.people import find_people
from endcap.shoppers.scene import Glance

_MOST_PIXELS, _LEAST_PIXELS, _MOST_ZOOM, _BEST_SIZE = 280_000, 110_000, 2.5, 85
_MARGIN, _CONTEXT = 0.25, 2.5
"""In people's sizes."""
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
    """`plan` and `learn` go in order of time. `search` may run for several frames at once."""

    def __init__(self) -> None:
        self._whole_look_s, self._sizes = -np.inf, deque[float](maxlen=100)

    def plan(self, pixels: Pixels, glance: Glance, time_s: float, expected: Boxes) -> tuple[Boxes, float]:
        """Where to search, and the size of the smaller people. `expected` is where those followed should be."""
        busy = np.vstack([glance.stirring(), expected])
        if self._whole_look_s < 0 or (not len(busy) and time_s - self._whole_look_s > _IDLE_LOOK_S):
            busy, self._whole_look_s = np.array([[0, 0, *pixels.shape[1::-1]]]), time_s
        return busy, float(np.quantile(self._sizes, 0.25)) if self._sizes else max(pixels.shape) / 10

    def learn(self, seen: Sightings) -> None:
        if seen.novelty is not None:
            self._sizes.extend(sizes(seen.boxes[(seen.scores > _SURE) & (seen.novelty > 0.2)]).max(1))


def search(pixels: Pixels, glance: Glance, busy: Boxes, person: float) -> Sightings:
    boxes, scores = _people_in(pixels, busy, person) if len(busy) else (np.zeros((0, 4)), np.zeros(0))
    boxes = clipped(boxes, *pixels.shape[1::-1])
    scores = scores * (sizes(boxes).min(1) >= 3)
    kept = list(cv2.dnn.NMSBoxes(as_xywh(boxes).tolist(), scores.tolist(), _LEAST_SCORE, _SAME))
    looks = np.array([_colours(pixels, glance, box) for box in boxes[kept]])
    return Sightings(boxes[kept], scores[kept], glance.novelty(boxes[kept]), looks)


def _people_in(pixels: Pixels, busy: Boxes, person: float) -> tuple[Boxes, Array]:
    """The rows and the columns in which nothing stirs are cut out, and the rest is pushed together."""
    xs, ys = (_lines_near(busy[:, axis::2], pixels.shape[1 - axis], person) for axis in (0, 1))
    kept_wh = np.array([len(xs), len(ys)])
    fewest, most = np.sqrt(np.array([_LEAST_PIXELS, _MOST_PIXELS]) / kept_wh.prod())
    zoom = min(_MOST_ZOOM, np.clip(_BEST_SIZE / person, fewest, most))
    # Few distinct sizes, since the network prepares itself for each.
    seen_wh = np.maximum(64, (kept_wh * zoom / 64).round() * 64).astype(int)
    boxes, scores = find_people(stretched(pixels.take(ys, 0).take(xs, 1), *seen_wh.tolist()))
    boxes = boxes * np.tile(kept_wh / seen_wh, 2)
    middles = centres(boxes).clip(0, kept_wh - 1).astype(int)
    return boxes + np.tile(np.column_stack([xs[middles[:, 0]], ys[middles[:, 1]]]) - middles, 2), scores


def _lines_near(spans: Array, count: int, person: float) -> Array:
    """Those within a margin of any span, and as many of the next nearest as give the network some context."""
    lines = np.arange(count)[:, None]
    distances = np.maximum(spans[:, 0] - lines, lines - spans[:, 1]).min(1)
    least = min(count, round(max(_CONTEXT * person, count / 4)))
    return np.flatnonzero(distances <= max(_MARGIN * person, np.sort(distances)[least - 1]))


def _colours(pixels: Pixels, glance: Glance, box: Array) -> Array:
    x0, y0, x1, y1 = box.astype(int)
    light, a, b = cv2.split(cv2.cvtColor(stretched(pixels[y0:y1, x0:x1], 16, 12 * _STRIPES), cv2.COLOR_RGB2LAB))
    bins = (np.digitize(light, _LIGHT_STEPS) * 5 + np.digitize(a, _HUE_STEPS)) * 5 + np.digitize(b, _HUE_STEPS)
    weights = cv2.resize(glance.foreground[glance.window(box)].astype(np.float32), light.shape[::-1]) + 0.05
    stripes = np.arange(len(light))[:, None] // 12
    counts = np.bincount((stripes * 150 + bins).ravel(), (weights * np.hanning(18)[1:-1]).ravel(), 150 * _STRIPES)
    counts = counts.reshape(_STRIPES, -1)
    return np.asarray(np.sqrt(counts / counts.sum(1, keepdims=True) / _STRIPES).ravel())
