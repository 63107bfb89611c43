"""The cascade of six tests that a group of votes must pass."""

import math

import cv2
import numpy as np

from endcap.core.arrays import Array, Pixels
from endcap.shelf.votes.space import Votes

LEAST_VOTES = 6
LEAST_CORRELATION = 0.5


def enough_votes(votes: Votes) -> bool:
    return len(votes) >= LEAST_VOTES


def enough_adjacency(votes: Votes) -> bool:
    return bool(votes.adjacency.sum() >= 2.0)


def without_strays(votes: Votes) -> Votes:
    """A few wild votes would fail a good group's variance tests, so up to a third may go first."""
    scale_error = np.log(votes.matches.scales / np.median(votes.matches.scales)) / 0.45
    errors = np.hypot(scale_error, _rotation_errors(votes) / math.radians(40))
    return votes[errors <= max(1, np.quantile(errors, 2 / 3))]


def scales_agree(votes: Votes) -> bool:
    return bool(np.log(votes.matches.scales).var() <= 0.05)


def rotations_agree(votes: Votes) -> bool:
    return bool(np.mean(_rotation_errors(votes) ** 2) <= math.radians(20) ** 2)


def _rotation_errors(votes: Votes) -> Array:
    return np.asarray(np.angle(np.exp(1j * (votes.matches.rotations - main_rotation(votes)))))


def main_rotation(votes: Votes) -> float:
    """The resultant of the three fullest of twelve buckets."""
    angles = votes.matches.rotations % math.tau
    buckets = (angles / math.tau * 12).astype(int) % 12
    fullest = np.argsort(-np.bincount(buckets, minlength=12), kind="stable")[:3]
    return float(np.angle(np.exp(1j * angles[np.isin(buckets, fullest)]).sum()))


def luminance_order_agrees(in_scene: Array, in_pattern: Array) -> bool:
    """The binary test: of two keypoints, the same one should be the brighter on both sides."""
    one, other = np.random.default_rng(0).integers(len(in_scene), size=(2, 128))
    here, there = in_scene[one] - in_scene[other], in_pattern[one] - in_pattern[other]
    return bool(np.mean((here * there < 0) & (np.abs(there) > 0.03)) <= 0.25)  # A near tie proves nothing.


def correlation(patch: Pixels, pattern: Pixels) -> float:
    """Normalised cross-correlation. In colour, since luminance alone cannot tell flavours apart."""
    here, there = (
        cv2.GaussianBlur(cv2.cvtColor(p, cv2.COLOR_RGB2LAB), (0, 0), 1) * [1, 2, 2] for p in (patch, pattern)
    )
    here, there = (lab - [lab[..., 0].mean(), 256, 256] for lab in (here, there))
    return float((here * there).sum() / max(math.sqrt((here**2).sum() * (there**2).sum()), 1e-6))


def spread_out(points: Array) -> bool:
    """Keypoints along one line are most often a shelf's edge."""
    thin, long = np.linalg.eigvalsh(np.cov(points.T))
    return bool(thin > 0.005 * long)
