"""Vote aggregation (Kurzejamski, Zawistowski and Sarwas, 2015), with all patterns competing in one index."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import cv2
import numpy as np

from endcap.core.arrays import Array, Pixels
from endcap.core.boxes import around, share_inside
from endcap.core.graphs import rows_by_value
from endcap.core.pixels import cut, scaled
from endcap.shelf.keypoints import (
    THUMBNAIL,
    Keypoints,
    Pattern,
    PatternIndex,
    find_keypoints,
    fitted_frame,
    scene_scale,
)
from endcap.shelf.votes import filters
from endcap.shelf.votes.space import CELL, Votes, cast_votes, propositions, vote_image, vote_picture

_SECOND_HAND = 0.85
"""A pattern cut from the scene may itself be misnamed, so its finds count for less."""


@dataclass(frozen=True)
class Find:
    shot: int
    frame: Array
    score: float


@dataclass(frozen=True)
class _Scene:
    pixels: Pixels
    keypoints: Keypoints

    @classmethod
    def of(cls, photo: Pixels) -> "_Scene":
        pixels = scaled(photo, scene_scale(photo))
        return cls(pixels, find_keypoints(pixels, "sift", 20_000))

    @property
    def size_wh(self) -> tuple[int, ...]:
        return self.pixels.shape[1::-1]


def find_by_votes(photo: Pixels, index: PatternIndex) -> list[Find]:
    """Finds of different products may overlap; suppression settles that."""
    scene = _Scene.of(photo)
    finds = _search(scene, index, scene.keypoints)
    if finds:
        finds += _second_search(scene, finds)
    return [replace(find, frame=find.frame / scene_scale(photo)) for find in finds]


def draw_votes(photo: Pixels, index: PatternIndex) -> Pixels:
    """The vote image of all products together."""
    scene = _Scene.of(photo)
    return vote_picture(vote_image(cast_votes(index, scene.keypoints, scene.size_wh), scene.size_wh), photo)


def _search(scene: _Scene, index: PatternIndex, keypoints: Keypoints) -> list[Find]:
    votes, scene = cast_votes(index, keypoints, scene.size_wh), replace(scene, keypoints=keypoints)
    return [
        find
        for pattern, rows in rows_by_value(votes.matches.patterns).items()
        if len(rows) >= filters.LEAST_VOTES
        for find in _aggregate(votes[rows], index.patterns[pattern], index, scene)
    ]


def _aggregate(votes: Votes, pattern: Pattern, index: PatternIndex, scene: _Scene) -> Iterator[Find]:
    image = vote_image(votes, scene.size_wh)
    for cell in propositions(image):
        if not image[cell[1], cell[0]]:
            continue
        centre = (cell + 0.5) * CELL
        reach = 0.1 * pattern.size_wh.max() * votes.matches.scales.clip(0.3, 2)
        near = np.linalg.norm(votes.matches.centres - centre, axis=1) <= reach
        if near.sum() < filters.LEAST_VOTES:
            continue
        group = filters.without_strays(votes[near].unique())
        if not (filters.enough_votes(group) and filters.enough_adjacency(group) and _pose_agrees(group)):
            continue
        size = pattern.size_wh * float(np.median(group.matches.scales))
        core = cv2.boxPoints((centre.tolist(), (size / 2).tolist(), np.degrees(filters.main_rotation(group))))
        flooded = _flooded(image, cell, core)[tuple(votes.cells().T[::-1])]
        if find := _verified(filters.without_strays(votes[flooded | near].unique()), pattern, index, scene, size.max()):
            yield find
            # Only the middle is erased: the votes of a neighbour that leans on this pack land near its edge.
            middle = (find.frame + find.frame.mean(0)) / 2
            spent = _mask(image, middle)
            image[spent] = 0
            votes = votes[~spent[tuple(votes.cells().T[::-1])]]


def _pose_agrees(group: Votes) -> bool:
    return filters.scales_agree(group) and filters.rotations_agree(group)


def _verified(group: Votes, pattern: Pattern, index: PatternIndex, scene: _Scene, side: float) -> Find | None:
    here, there = scene.keypoints[group.matches.scene_rows], index.keypoints[group.matches.pattern_rows]
    if not (_pose_agrees(group) and filters.luminance_order_agrees(here.colours[:, 2], there.colours[:, 2])):
        return None
    frame = fitted_frame(there.xy, here.xy, pattern.size_wh, 0.02 * side) if filters.spread_out(here.xy) else None
    if frame is None:
        return None
    likeness = filters.correlation(cut(scene.pixels, frame, THUMBNAIL, THUMBNAIL), pattern.thumbnail)
    if likeness < filters.LEAST_CORRELATION:
        return None
    strength = float(group.adjacency.sum())
    return Find(pattern.shot, frame, likeness * (strength / (strength + 30)) ** 0.4)


def _mask(image: Array, frame: Array) -> Array:
    return cv2.fillConvexPoly(np.zeros(image.shape, np.uint8), (frame // CELL).astype(np.int32), 1) > 0


def _flooded(image: Array, cell: Array, confines: Array) -> Array:
    """The cells that connect to the peak, above a tenth of it and inside the confines."""
    x, y = cell.tolist()
    open_cells = (_mask(image, confines) & (image > 0.1 * image[y, x])).astype(np.uint8)
    open_cells[y, x] = 1
    return np.asarray(cv2.floodFill(open_cells, None, (x, y), 2, flags=8)[1] == 2)


def _second_search(scene: _Scene, finds: list[Find]) -> list[Find]:
    """Search what is left of the photo for each product's best find, which has this photo's light and blur."""
    boxes, scores = around(np.array([find.frame for find in finds])), np.array([find.score for find in finds])
    beaten = ((share_inside(boxes, boxes) > 0.5) * scores).max(1) > scores
    best = {finds[row].shot: finds[row] for row in np.argsort(scores) if not beaten[row]}
    xy = scene.keypoints.xy[:, None]
    inside: Array = np.minimum(xy - boxes[:, :2], boxes[:, 2:] - xy).min(2).max(1) >= 0
    patterns = [_cut_pattern(scene, find) for find in best.values()]
    again = _search(scene, PatternIndex(patterns, "sift"), scene.keypoints[~inside])
    return [replace(find, score=_SECOND_HAND * find.score * best[find.shot].score) for find in again]


def _cut_pattern(scene: _Scene, find: Find) -> Pattern:
    sides = find.frame[[1, 3]] - find.frame[0]
    size_wh = np.linalg.norm(sides, axis=1)
    fractions = (scene.keypoints.xy - find.frame[0]) @ np.linalg.inv(sides)
    on_pack = ((fractions > 0) & (fractions < 1)).all(1)
    keypoints = scene.keypoints[on_pack]
    upright = replace(
        keypoints,
        xy=(fractions[on_pack] * size_wh).astype(np.float32),
        angles=keypoints.angles - np.arctan2(*sides[0, ::-1]),
    )
    return Pattern(find.shot, upright, size_wh, cut(scene.pixels, find.frame, THUMBNAIL, THUMBNAIL))
