"""The vote space and the vote image."""

from dataclasses import dataclass

import cv2
import numpy as np

from endcap.core.arrays import Array, Pixels
from endcap.shelf.keypoints import Keypoints, Matches, PatternIndex

CELL = 4
_BLUR_CELLS = 2
_FARTHEST = 0.62
"""The paper's threshold hangs on two extreme matches, and would admit votes for a pattern that is absent."""
_MOST_HUE_CHANGE, _LEAST_SATURATION = 30, 0.3


@dataclass(frozen=True)
class Votes:
    matches: Matches
    adjacency: Array
    """From 0 for the weakest match admitted to 1 for a perfect one."""

    def __len__(self) -> int:
        return len(self.adjacency)

    def __getitem__(self, rows: Array) -> "Votes":
        return Votes(self.matches[rows], self.adjacency[rows])

    def unique(self) -> "Votes":
        """Of the votes that share a pattern keypoint, only the strongest."""
        order = np.argsort(-self.adjacency, kind="stable")
        return self[order[np.unique(self.matches.pattern_rows[order], return_index=True)[1]]]

    def cells(self) -> Array:
        return np.asarray(self.matches.centres // CELL, int)


def cast_votes(index: PatternIndex, scene: Keypoints, size_wh: tuple[int, ...]) -> Votes:
    matches, _ = index.match(scene)
    if not len(matches):
        return Votes(matches, matches.distances)
    # With every pattern in one index the farthest match is nearer than with one, hence the floor.
    threshold = np.clip((matches.distances.min() + matches.distances.max()) / 2, 0.8 * _FARTHEST, _FARTHEST)
    here, there = scene.colours[matches.scene_rows], index.keypoints.colours[matches.pattern_rows]
    hue_change = np.abs((here[:, 0] - there[:, 0] + 180) % 360 - 180)
    hue_fits = (hue_change <= _MOST_HUE_CHANGE) | (np.minimum(here[:, 1], there[:, 1]) < _LEAST_SATURATION)
    in_photo = ((matches.centres >= 0) & (matches.centres < size_wh)).all(1)
    matches = matches[(matches.distances < threshold) & hue_fits & in_photo]
    return Votes(matches, 1 - (matches.distances / threshold) ** 2)


def vote_image(votes: Votes, size_wh: tuple[int, ...]) -> Array:
    """The sum of adjacency in each cell, blurred."""
    image = np.zeros([side // CELL + 1 for side in size_wh[::-1]], np.float32)
    np.add.at(image, tuple(votes.cells().T[::-1]), votes.adjacency)
    return cv2.GaussianBlur(image, (0, 0), _BLUR_CELLS)


def propositions(image: Array, most: int = 500) -> Array:
    """The cells x, y of the vote image's peaks, highest first. A lone vote makes none."""
    lone_vote = 1 / (2 * np.pi * _BLUR_CELLS**2)
    y, x = np.nonzero(
        (image == cv2.dilate(image, np.ones((5, 5)))) & (image > max(0.8 * lone_vote, 0.01 * image.max()))
    )
    return np.column_stack([x, y])[np.argsort(-image[y, x], kind="stable")[:most]]


def vote_picture(image: Array, photo: Pixels) -> Pixels:
    """The vote image, glowing over the dimmed photo."""
    heat = cv2.applyColorMap((255 * np.sqrt(image / max(image.max(), 1e-6))).astype(np.uint8), cv2.COLORMAP_INFERNO)
    return cv2.addWeighted(cv2.resize(heat[..., ::-1], photo.shape[1::-1]), 1, photo, 0.25, 0)
