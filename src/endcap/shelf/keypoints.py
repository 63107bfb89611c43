"""Keypoints of photos and pack shots, and one index that matches a photo to all patterns at once."""

import io
import math
from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Literal

import cv2
import numpy as np

from endcap.catalog.index import Catalog
from endcap.core.arrays import Array, Pixels
from endcap.core.pixels import scaled, stretched
from endcap.core.progress import Progress

Kind = Literal["sift", "orb"]
THUMBNAIL = 50
_PATTERN_SIDE, _SCENE_PIXELS = 400, 2_200_000
_NEIGHBOURS, _SHARED = 4, 1.2
"""Sisters share artwork, so a keypoint matches each pattern that is nearly as close as the closest."""


@dataclass(frozen=True)
class Keypoints:
    xy: Array
    sizes: Array
    angles: Array
    """In radians."""
    colours: Array
    """Hue in degrees, saturation and luminance from 0 to 1."""
    descriptors: Array

    def __len__(self) -> int:
        return len(self.xy)

    def __getitem__(self, rows: Array) -> "Keypoints":
        return Keypoints(*(getattr(self, field.name)[rows] for field in fields(self)))


@dataclass(frozen=True)
class Pattern:
    """Something to look for: a pack shot, or a pack cut from the photo."""

    shot: int
    keypoints: Keypoints
    size_wh: Array
    thumbnail: Pixels


@dataclass(frozen=True)
class Matches:
    """Parallel arrays. Each match implies a scale, a rotation and a centre for its pattern in the scene."""

    patterns: Array
    scene_rows: Array
    pattern_rows: Array
    """Rows of the index's `keypoints`."""
    distances: Array
    scales: Array
    rotations: Array
    centres: Array

    def __len__(self) -> int:
        return len(self.patterns)

    def __getitem__(self, rows: Array) -> "Matches":
        return Matches(*(getattr(self, field.name)[rows] for field in fields(self)))


def find_keypoints(pixels: Pixels, kind: Kind, most: int) -> Keypoints:
    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    if kind == "sift":
        points, descriptors = cv2.SIFT.create(most, contrastThreshold=0.03).detectAndCompute(grey, None)
        if points:  # RootSIFT, as bytes.
            descriptors = (512 * np.sqrt(descriptors / descriptors.sum(1, keepdims=True).clip(1))).clip(0, 255)
    else:
        points, descriptors = cv2.ORB.create(most, edgeThreshold=16, fastThreshold=10).detectAndCompute(grey, None)
    table = np.array([(*point.pt, point.size, math.radians(point.angle)) for point in points], np.float32).reshape(
        -1, 4
    )
    x, y = table[:, :2].astype(int).T
    smooth = cv2.blur(pixels, (5, 5))
    colours = cv2.cvtColor(smooth, cv2.COLOR_RGB2HSV)[y, x] * np.array([2, 1 / 255, 0], np.float32)
    colours[:, 2] = smooth[y, x] @ [0.299, 0.587, 0.114] / 255
    descriptors = descriptors.astype(np.uint8) if points else np.zeros((0, 128 if kind == "sift" else 32), np.uint8)
    return Keypoints(table[:, :2], table[:, 2], table[:, 3], colours, descriptors)


def scene_scale(pixels: Pixels) -> float:
    """Keypoints want about two megapixels, even from a smaller photo."""
    return min(2.5, math.sqrt(_SCENE_PIXELS / (pixels.shape[0] * pixels.shape[1])))


def catalog_index(catalog: Catalog, kind: Kind, progress: Progress) -> "PatternIndex":
    def compute(cutout: Pixels) -> bytes:
        pixels, stored = scaled(cutout, _PATTERN_SIDE / max(cutout.shape[:2])), io.BytesIO()
        keypoints = vars(find_keypoints(pixels, kind, 700 if kind == "sift" else 1200))
        np.savez(stored, size_wh=pixels.shape[1::-1], thumbnail=stretched(pixels, THUMBNAIL, THUMBNAIL), **keypoints)
        return stored.getvalue()

    patterns = []
    for shot, stored in enumerate(catalog.derived(f"{kind} keypoints", compute, catalog.shots, progress)):
        parts = dict(np.load(io.BytesIO(stored)))
        size_wh, thumbnail = parts.pop("size_wh"), parts.pop("thumbnail")
        patterns.append(Pattern(shot, Keypoints(**parts), size_wh, thumbnail))
    return PatternIndex(patterns, kind)


class PatternIndex:
    def __init__(self, patterns: Sequence[Pattern], kind: Kind) -> None:
        import faiss  # Slow to import, and the default method does without it.

        self.patterns, self._kind = patterns, kind
        parts = [vars(pattern.keypoints).values() for pattern in patterns]
        self.keypoints = Keypoints(*(np.concatenate(column) for column in zip(*parts, strict=True)))
        self._owners = np.repeat(np.arange(len(patterns)), [len(pattern.keypoints) for pattern in patterns])
        self._middles = np.array([pattern.size_wh / 2 for pattern in patterns])
        descriptors = self.keypoints.descriptors
        # A query visits a few cells of many, so its cost grows only with the root of the catalogue.
        cells = int(2 * math.sqrt(len(descriptors))) if len(descriptors) > 8000 else 0
        if kind == "sift":
            self._index = faiss.index_factory(128, f"IVF{cells},SQ8" if cells else "Flat")
        else:
            self._index = faiss.index_binary_factory(256, f"BIVF{cells}" if cells else "BFlat")
        if cells:
            self._index.nprobe, self._index.cp.niter = 10, 4
            self._index.train(np.ascontiguousarray(descriptors[:: max(1, len(descriptors) // (40 * cells))]))
        for start in range(0, len(descriptors), 100_000):
            self._index.add(descriptors[start : start + 100_000])

    def match(self, scene: Keypoints) -> tuple[Matches, Array]:
        """The matches, and for each the distance to the farthest of its keypoint's few neighbours."""
        distances, rows = self._index.search(scene.descriptors, _NEIGHBOURS)
        distances = np.where(rows < 0, np.inf, distances)
        distances = np.sqrt(distances.clip(0)) / 512 if self._kind == "sift" else distances / 256
        owners = np.append(self._owners, -1)[rows]
        repeated = np.tril(owners[:, :, None] == owners[:, None, :], -1).any(2)
        scene_rows, rank = np.nonzero((rows >= 0) & ~repeated & (distances <= _SHARED * distances[:, :1] + 0.02))
        rows, owners = rows[scene_rows, rank], owners[scene_rows, rank]
        scales = scene.sizes[scene_rows] / self.keypoints.sizes[rows]
        rotations = scene.angles[scene_rows] - self.keypoints.angles[rows]
        offsets = (self._middles[owners] - self.keypoints.xy[rows]) @ [1, 1j] * scales * np.exp(1j * rotations)
        centres = scene.xy[scene_rows] + np.column_stack([offsets.real, offsets.imag])
        matches = Matches(owners, scene_rows, rows, distances[scene_rows, rank], scales, rotations, centres)
        return matches, distances[scene_rows, -1]


def fitted_frame(pattern_xy: Array, scene_xy: Array, size_wh: Array, tolerance: float) -> Array | None:
    """The pattern's corners in the scene, by a robust affine fit; None if it is mirrored or badly sheared."""
    warp, _ = cv2.estimateAffine2D(pattern_xy, scene_xy, ransacReprojThreshold=tolerance, maxIters=300)
    if warp is None or not np.linalg.det(warp[:, :2]) > 0 or np.linalg.cond(warp[:, :2]) > 2.2:
        return None
    return np.asarray(np.array([[0, 0], [1, 0], [1, 1], [0, 1]]) * size_wh @ warp[:, :2].T + warp[:, 2])
