"""Finds how two photos overlap, unless a run of identical packs leaves that in doubt."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import cv2
import numpy as np

from endcap.core.arrays import Array, Pixels
from endcap.core.boxes import as_boxes, corners
from endcap.core.planes import moved, shift, slopes, zoom
from endcap.shelf.keypoints import Keypoints, find_keypoints

_NEIGHBOURS, _MOST_BITS, _SLACK_BITS = 3, 56, 10
_GUESSES, _MORE_RIVALS, _LEAST_POINTS, _TILE = 5, 12, 10, 16
_LIKELY, _CLOSE_BITS = 5, 36
_AGREEMENT, _LEAD, _LEAST_TILES = 0.6, 0.6, 10


@dataclass(frozen=True)
class Features:
    keypoints: Keypoints
    detail: Array
    """The picture at half size, less its slow changes of light."""
    outline: Array

    @classmethod
    def of(cls, grey: Pixels) -> "Features":
        # Keypoints stay clear of the edge, and that is just where photos overlap.
        padded = cv2.cvtColor(np.pad(grey, 12, "edge"), cv2.COLOR_GRAY2RGB)
        keypoints = find_keypoints(padded, "orb", 2500)
        keypoints.xy[:] -= 12
        half = cv2.pyrDown(grey).astype(np.float32)
        return cls(keypoints, half - cv2.blur(half, (9, 9)), corners(as_boxes([0, 0, *grey.shape[::-1]]))[0])


@dataclass(frozen=True)
class Overlap:
    matrix: Array
    """From the first picture to the second."""
    points: Array
    """n x 2 x 2: places in the first and the same in the second."""
    likeness: Array
    """Of each tile of the first picture; NaN outside the overlap, and where both are plain."""

    @property
    def agreement(self) -> float:
        return float(np.nanmean(self.likeness))

    @property
    def tiles(self) -> int:
        return int(np.isfinite(self.likeness).sum())


def likely_pairs(features: list[Features]) -> set[tuple[int, int]]:
    """Each photo with the few whose keypoints are most often the nearest to its own."""
    import faiss

    descriptors = np.vstack([one.keypoints.descriptors for one in features])
    owners = np.repeat(np.arange(len(features)), [len(one.keypoints) for one in features])
    pairs = set()
    for own in range(len(features)):
        bits, rows = faiss.knn_hamming(descriptors[owners == own][::4].copy(), descriptors[owners != own], 2)
        votes = np.bincount(owners[owners != own][rows[(rows >= 0) & (bits <= _CLOSE_BITS)]], minlength=len(features))
        others = [other for other in np.argsort(-votes, kind="stable").tolist() if other != own]
        pairs |= {(min(own, other), max(own, other)) for other in others[:_LIKELY]}
    return pairs


def find_overlap(one: Features, other: Features) -> Overlap | None:
    """Each shift that the keypoints suggest is tried on the pixels. One must fit clearly better than all the rest."""
    attempts = (_tried(one, other, *guess) for guess in _guesses(one, other))
    tried = [found for found in islice(attempts, _GUESSES) if found]
    if all(found.agreement < _AGREEMENT for found in tried):
        return None
    tried += filter(None, islice(attempts, _MORE_RIVALS))
    best = max(tried, key=lambda overlap: overlap.agreement)
    rivals = [rival for rival in tried if np.median(_misses(rival.matrix, best.points)) > 12]
    back, *rivals_back = (_tried(other, one, np.linalg.inv(o.matrix), o.points[:, ::-1]) for o in (best, *rivals))
    return best if _leads(best, rivals) and (not back or _leads(back, [r for r in rivals_back if r])) else None


def _leads(best: Overlap, rivals: list[Overlap]) -> bool:
    """A rival counts as a whole, and also just where the best overlaps: one pack of a run fits any other."""
    scores = [rival.agreement for rival in rivals]
    for rival in rivals:
        if (both := np.isfinite(best.likeness + rival.likeness)).sum() > 0.7 * best.tiles:
            scores.append(rival.likeness[both].mean())
    return 1 - best.agreement < _LEAD * (1 - max(scores, default=0)) - 0.01


def _misses(matrix: Array, pairs: Array) -> Array:
    return np.asarray(np.linalg.norm(moved(matrix, pairs[:, 0]) - pairs[:, 1], axis=1))


def _guesses(one: Features, other: Features) -> Iterator[tuple[Array, Array]]:
    """A homography and its matches, for each of the largest sets that agree."""
    import faiss  # Slow to import, and single photos do without it.

    if min(len(one.keypoints), len(other.keypoints)) < _LEAST_POINTS:
        return
    bits, rows = faiss.knn_hamming(one.keypoints.descriptors, other.keypoints.descriptors, _NEIGHBOURS)
    # Identical packs match each other equally well, so every near-best match is kept.
    here, rank = np.nonzero((bits <= _MOST_BITS) & (bits <= bits[:, :1] + _SLACK_BITS))
    there = rows[here, rank]
    upright = np.cos(one.keypoints.angles[here] - other.keypoints.angles[there]) > 0.85
    pairs = np.stack([one.keypoints.xy[here], other.keypoints.xy[there]], axis=1)[upright]
    free = np.ones(len(pairs), bool)
    while free.sum() >= _LEAST_POINTS:
        sources, targets = np.ascontiguousarray(pairs[free].transpose(1, 0, 2))
        affine, _ = cv2.estimateAffinePartial2D(sources, targets, ransacReprojThreshold=6, maxIters=2500)
        if affine is None:
            return
        matrix = np.vstack([affine, [0, 0, 1]])
        for tolerance in (12, 12, 8):
            near = _misses(matrix, pairs) < tolerance
            if (near & free).sum() < _LEAST_POINTS:
                return
            matrix = _fitted(pairs[near], matrix)
        free &= ~near
        yield matrix, pairs[near]


def _fitted(pairs: Array, start: Array) -> Array:
    """Points a few pixels off are outvoted. A narrow strip fixes no perspective, so it is held near the start."""
    middle = pairs[:, 0].mean(0)
    anchors = middle + 150 * np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]])
    pairs = np.vstack([pairs, np.stack([anchors, moved(start, anchors)], axis=1)])
    to_unit = [zoom(1 / 300) @ shift(*-pairs[:, side].mean(0)) for side in (0, 1)]
    source, target = (moved(to_unit[side], pairs[:, side]) for side in (0, 1))
    plain = np.column_stack([source, np.ones(len(source))])
    terms = np.stack([np.hstack([np.kron(np.eye(2)[axis], plain), -target[:, [axis]] * source]) for axis in (0, 1)], 1)
    weights = np.ones(len(pairs))
    for _ in range(3):
        weights[-4:] = 0.01
        weighted = (terms * weights[:, None, None]).reshape(-1, 8)
        fit = np.linalg.lstsq(weighted.T @ terms.reshape(-1, 8), weighted.T @ target.ravel())[0]
        weights = 1 / (1 + np.square(terms @ fit - target).sum(1) * (300 / 1.5) ** 2)
    return np.asarray(np.linalg.inv(to_unit[1]) @ np.append(fit, 1).reshape(3, 3) @ to_unit[0])


def _tried(one: Features, other: Features, matrix: Array, pairs: Array) -> Overlap | None:
    """How alike the two pictures are, tile by tile, wherever the guess makes them overlap."""
    local = slopes(matrix, pairs[:, 0].mean(0, keepdims=True))[0]
    if not (0.1 < np.linalg.det(local) < 10 and np.linalg.cond(local) < 1.7 and local[0, 0] > 2 * abs(local[0, 1])):
        return None
    size, to_halves = one.detail.shape[::-1], zoom(0.5) @ matrix @ zoom(2)
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    laid = cv2.warpPerspective(other.detail, to_halves, size, flags=flags)
    covered = _tile_means((laid != 0).astype(np.float32)) > 0.7
    own = one.detail * (laid != 0)
    energies = _tile_means(own**2), _tile_means(laid**2)
    telling = covered & (np.maximum(*energies) > 0.15 * np.mean(own**2) / max(covered.mean(), 1e-6))
    if telling.sum() < _LEAST_TILES:
        return None
    # Packs stand at different depths, so each tile may slip a little.
    products = np.max([_tile_means(own * np.roll(laid, (dy - 1, dx - 1), (0, 1))) for dy, dx in np.ndindex(3, 3)], 0)
    likeness = np.where(telling, (products / np.sqrt(energies[0] * energies[1] + 1e-3)).clip(0, 1), np.nan)
    close = _misses(matrix, pairs) < 4
    return Overlap(matrix, pairs[close], likeness) if close.sum() >= 8 else None


def _tile_means(picture: Array) -> Array:
    rows, columns = (max(1, side // _TILE) for side in picture.shape)
    return cv2.resize(picture, (columns, rows), interpolation=cv2.INTER_AREA)
