"""Exemplar-driven region proposals (Santra, 2021): estimate the photo's scale, then place boxes of the right size."""

from collections import defaultdict
from collections.abc import Callable, Iterator

import numpy as np
import scipy

from endcap.catalog.index import Catalog
from endcap.core.arrays import Array, Boxes, Pixels
from endcap.core.boxes import areas, around, as_boxes, clipped, iou, share_inside, sizes
from endcap.core.graphs import linked_groups, rows_by_value
from endcap.core.pixels import scaled
from endcap.models.detector import Detections
from endcap.shelf.keypoints import Keypoints, Matches, PatternIndex, find_keypoints, fitted_frame, scene_scale

Classifier = Callable[[Boxes], tuple[Array, Array]]
"""For each box, the SKU that it shows (None if unknown) and a score."""

_MOST_DISTANCE, _MOST_RATIO = 0.25, 0.92
_FAR_BETTER = 0.08
_LEAST_POINTS, _SCALES, _MOST_CROPS, _MOST_STEPS = 4, 3, 150, 8


def propose_by_exemplar(photo: Pixels, index: PatternIndex, catalog: Catalog, classify: Classifier) -> Detections:
    zoom = scene_scale(photo)
    scene = find_keypoints(scaled(photo, zoom), "orb", 20_000)
    matches, farthest = index.match(scene)
    matches = matches[(matches.distances <= _MOST_DISTANCE) & (matches.distances <= _MOST_RATIO * farthest)]
    by_shot = {shot: matches[rows] for shot, rows in rows_by_value(matches.patterns).items()}
    radius = 0.015 * zoom * max(photo.shape)

    fits = sorted(
        (fit for shot in by_shot for fit in _fits(by_shot[shot], index, scene, radius)), key=lambda fit: -fit[0]
    )
    fitted = as_boxes([box for _, _, box in fits[:_MOST_CROPS]]) / zoom
    usable = np.flatnonzero(_in_view(fitted, photo))
    fitted, shots = fitted[usable], np.array([fits[row][1] for row in usable], int)
    skus, scores = classify(fitted)
    valid = [row for row in np.argsort(-scores) if skus[row] == catalog.skus[shots[row]]]
    heights = _heights(fitted[valid], shots[valid], catalog)

    regions = [
        (support, box / zoom)
        for shot in by_shot
        for height in heights(shot)
        for support, box in _regions(by_shot[shot], index, scene, zoom * height)
    ]
    placed = as_boxes([box for _, box in sorted(regions, key=lambda region: -region[0])[:_MOST_CROPS]])
    return _with_neighbours(np.vstack([fitted[valid], placed[_in_view(placed, photo)]]), photo, classify)


def _clusters(points: Array, radius: float) -> list[Array]:
    """DBSCAN, keeping the core points."""
    pairs = scipy.spatial.KDTree(points).query_pairs(radius, output_type="ndarray")
    core = np.bincount(pairs.ravel(), minlength=len(points)) >= _LEAST_POINTS - 1
    return [rows for rows in linked_groups(len(points), pairs[core[pairs].all(1)]) if len(rows) >= _LEAST_POINTS]


def _fits(matches: Matches, index: PatternIndex, scene: Keypoints, radius: float) -> Iterator[tuple[int, int, Boxes]]:
    """Stage 1. Clustering the centres that matches predict, not their keypoints, keeps neighbours apart."""
    shot = int(matches.patterns[0])
    for rows in _clusters(matches.centres, radius):
        there, here = index.keypoints.xy[matches.pattern_rows[rows]], scene.xy[matches.scene_rows[rows]]
        if (frame := fitted_frame(there, here, index.patterns[shot].size_wh, radius / 4)) is not None:
            yield len(rows), shot, around(frame)


def _heights(boxes: Boxes, shots: Array, catalog: Catalog) -> Callable[[int], list[float]]:
    """From the valid crops, best first: the heights in pixels at which to look for each pack shot."""
    seen, px_per_mm = defaultdict(list), []
    for height, sku in zip(sizes(boxes)[:, 1].tolist(), catalog.skus[shots], strict=True):
        seen[sku].append(height)
        if height_mm := catalog.products[sku].height_mm:
            px_per_mm.append(height / height_mm)
    scales, any_height = _distinct(px_per_mm), _distinct(sizes(boxes)[:, 1].tolist())

    def heights(shot: int) -> list[float]:
        product = catalog.products[catalog.skus[shot]]
        if product.height_mm and scales:
            return [scale * product.height_mm for scale in scales]
        return _distinct(seen[product.sku]) or any_height  # Similar products are shelved together.

    return heights


def _distinct(values: list[float]) -> list[float]:
    kept: list[float] = []
    for value in values:
        if all(abs(value / other - 1) > 0.1 for other in kept):
            kept.append(value)
    return kept[:_SCALES]


def _regions(matches: Matches, index: PatternIndex, scene: Keypoints, height: float) -> Iterator[tuple[int, Boxes]]:
    """Stage 2: a box of the known size wherever matches agree on its corner."""
    size_wh = index.patterns[int(matches.patterns[0])].size_wh
    scale = height / size_wh[1]
    matches = matches[(np.abs(np.log(matches.scales / scale)) < 0.45) & (np.cos(matches.rotations) > 0.8)]
    top_lefts = scene.xy[matches.scene_rows] - scale * index.keypoints.xy[matches.pattern_rows]
    for rows in _clusters(top_lefts, 0.15 * scale * size_wh.min()):
        corner = np.median(top_lefts[rows], axis=0)
        yield len(rows), np.concatenate([corner, corner + scale * size_wh])


def _with_neighbours(boxes: Boxes, photo: Pixels, classify: Classifier) -> Detections:
    """Plain and shiny packs give no keypoints, so also try the slots beside each accepted box."""
    accepted, tried = Detections(as_boxes([]), np.zeros(0)), as_boxes([])
    boxes = _without_repeats(boxes, 0.85)
    for _ in range(_MOST_STEPS):
        tried = np.vstack([tried, boxes])
        skus, scores = classify(boxes)
        accepted = _unbeaten(Detections.joined([accepted, Detections(boxes, scores)[skus.astype(bool)]]))
        steps = np.tile(sizes(accepted.boxes) * (1, 0), 2)
        slots = np.vstack([accepted.boxes - steps, accepted.boxes + steps])
        # A slot is worth trying unless something about as good already fills it.
        filled = ((iou(slots, accepted.boxes) > 0.4) * accepted.scores).max(1, initial=0)
        slots = slots[
            (filled < np.tile(accepted.scores, 2) - _FAR_BETTER) & (iou(slots, tried).max(1, initial=0) < 0.8)
        ]
        boxes = _without_repeats(slots[_in_view(slots, photo)], 0.6)
    return accepted


def _unbeaten(found: Detections) -> Detections:
    """The recogniser also accepts a part of a pack, but scores it far below the whole."""
    rivals = ((share_inside(found.boxes, found.boxes) > 0.25) * found.scores).max(1, initial=0)
    return found[rivals < found.scores + _FAR_BETTER]


def _without_repeats(boxes: Boxes, same_iou: float) -> Boxes:
    return np.asarray(boxes[np.tril(iou(boxes, boxes), -1).max(1, initial=0) <= same_iou])


def _in_view(boxes: Boxes, photo: Pixels) -> Array:
    return np.asarray((areas(clipped(boxes, *photo.shape[1::-1])) > 0.6 * areas(boxes)) & (sizes(boxes).min(1) > 12))
