"""Places overlapping photos of a bay in one plane, whatever their order."""

import hashlib
from dataclasses import dataclass
from itertools import combinations

import cv2
import numpy as np
import scipy

from endcap.core.arrays import Array, Boxes, Pixels
from endcap.core.audit import PhotoAudit
from endcap.core.boxes import as_boxes, corners, sizes
from endcap.core.graphs import linked_groups
from endcap.core.pixels import shrunk
from endcap.core.planes import moved, shift, zoom
from endcap.core.progress import Progress, silent
from endcap.core.threads import each
from endcap.shelf.overlaps import Features, Overlap, find_overlap, likely_pairs

_SIDE, _POINTS, _FEW = 800, 24, 8
_STIFFNESS = 0.03
"""How much each photo keeping its shape counts, against a pixel of misfit between photos."""
_Links = dict[tuple[int, int], Array]
"""For a pair of photos, n x 2 x 2 places that are the same in both."""


@dataclass(frozen=True)
class Glimpse:
    photo: PhotoAudit
    grey: Pixels
    """Small."""

    @classmethod
    def of(cls, photo: PhotoAudit, pixels: Pixels) -> "Glimpse":
        return cls(photo, cv2.cvtColor(shrunk(pixels, _SIDE), cv2.COLOR_RGB2GRAY))

    @property
    def frame(self) -> Boxes:
        return as_boxes([0, 0, self.photo.width, self.photo.height])

    @property
    def packs(self) -> Boxes:
        return as_boxes([facing.box for facing in self.photo.facings])

    def from_grey(self) -> Array:
        """From its pixel centres to the photo."""
        return np.asarray(zoom(*(sizes(self.frame)[0] / self.grey.shape[::-1])) @ shift(0.5, 0.5))


def join(glimpses: list[Glimpse], progress: Progress) -> list[tuple[list[Glimpse], list[Array]]]:
    """The groups that are surely joined, largest first, each photo with its map to the group's plane."""
    glimpses = sorted(glimpses, key=lambda one: hashlib.sha256(one.grey.tobytes()).digest())  # Names must not matter.
    features = [f for f in each(lambda one: Features.of(one.grey), glimpses, silent, "") if isinstance(f, Features)]
    overlaps = _overlaps(features, progress)

    placements, links = [np.eye(3) for _ in glimpses], {}
    groups = [{number} for number in range(len(glimpses))]
    for (a, b), overlap in sorted(overlaps.items(), key=lambda item: -item[1].agreement - 0.02 * np.log(item[1].tiles)):
        spread = np.linspace(0, len(overlap.points) - 1, _POINTS).astype(int)
        some = overlap.points[np.argsort(overlap.points[:, 0].sum(1))[spread]]
        points = np.stack([moved(glimpses[n].from_grey(), some[:, side]) for side, n in enumerate((a, b))], axis=1)
        here, there = moved(placements[a], points[:, 0]), moved(placements[b], points[:, 1])
        if groups[a] is not groups[b]:
            onto_a = _level_fit(there, here)
            for number in groups[b]:
                placements[number] = onto_a @ placements[number]
            groups[a] |= groups[b]
            groups = [groups[a] if number in groups[a] else group for number, group in enumerate(groups)]
            links[a, b] = points
            _adjust(sorted(groups[a]), glimpses, placements, links)
        elif np.median(np.linalg.norm(here - there, axis=1)) < 0.03 * sizes(glimpses[a].frame).max():
            links[a, b] = points  # It closes a loop. One that does not is a match between identical packs.
    joined = sorted({tuple(sorted(group)) for group in groups}, key=lambda group: (-len(group), group))
    for group in joined:
        _adjust(list(group), glimpses, placements, links)
    return [([glimpses[n] for n in group], [placements[n] for n in group]) for group in joined]


def _overlaps(features: list[Features], progress: Progress) -> dict[tuple[int, int], Overlap]:
    """Of many photos the likely pairs are tried, and then only those that could join what is still apart."""

    def among(pairs: list[tuple[int, int]]) -> dict[tuple[int, int], Overlap]:
        found = each(lambda pair: find_overlap(features[pair[0]], features[pair[1]]), pairs, progress, "Joining photos")
        return {pair: overlap for pair, overlap in zip(pairs, found, strict=True) if isinstance(overlap, Overlap)}

    pairs = list(combinations(range(len(features)), 2))
    if len(features) <= _FEW:
        return among(pairs)
    overlaps = among(sorted(likely := likely_pairs(features)))
    groups = linked_groups(len(features), np.reshape(list(overlaps), (-1, 2)))
    group_of = {photo: number for number, group in enumerate(groups) for photo in group.tolist()}
    return overlaps | among([(a, b) for a, b in pairs if group_of[a] != group_of[b] and (a, b) not in likely])


def _level_fit(source: Array, target: Array) -> Array:
    """The zoom and shift that bring one set of points onto the other."""
    scale = float(np.sqrt(target.var(0).sum() / source.var(0).sum()))
    return np.asarray(shift(*target.mean(0)) @ zoom(scale) @ shift(*-source.mean(0)))


def _adjust(group: list[int], glimpses: list[Glimpse], placements: list[Array], links: _Links) -> None:
    """Move the group's photos until their shared places meet, keeping each about the shape that it has."""
    pairs = [pair for pair in links if pair[0] in group]
    if not pairs:
        return
    a, b = (np.array([group.index(pair[side]) for pair in pairs]) for side in (0, 1))
    frames = np.vstack([corners(glimpses[n].frame) for n in group])
    units = np.array([zoom(2 / frame.max()) @ shift(*-frame.mean(0)) for frame in frames])
    starts = np.array([placements[n] for n in group]) @ np.linalg.inv(units)
    shared = np.array([links[pair] for pair in pairs])
    here, there, outline = (
        _all_moved(units[a], shared[:, :, 0]),
        _all_moved(units[b], shared[:, :, 1]),
        _all_moved(units, frames),
    )
    shapes = frames - frames.mean(1, keepdims=True)

    def matrices(changes: Array) -> Array:
        return np.asarray(starts @ (np.eye(3) + np.pad(changes.reshape(-1, 8), ((0, 0), (0, 1))).reshape(-1, 3, 3)))

    def misfits(changes: Array) -> Array:
        now = matrices(changes)
        placed = _all_moved(now, outline)
        placed -= placed.mean(1, keepdims=True)
        scales = np.sqrt(np.square(placed).sum((1, 2)) / np.square(shapes).sum((1, 2)))[:, None, None]
        apart = (_all_moved(now[a], here) - _all_moved(now[b], there)) / np.sqrt(scales[a] * scales[b])
        held = 1000 * changes[[2, 5]], 1000 * np.log(scales).mean(keepdims=True).ravel()
        return np.concatenate([apart.ravel(), _STIFFNESS * (placed / scales - shapes).ravel(), *held])

    still = np.zeros(8 * len(group))
    changes = scipy.optimize.least_squares(misfits, still, loss="soft_l1", f_scale=4, max_nfev=8, ftol=1e-3).x
    for number, matrix in zip(group, matrices(changes) @ units, strict=True):
        placements[number] = matrix


def _all_moved(matrices: Array, points: Array) -> Array:
    mapped = points @ matrices[:, :, :2].transpose(0, 2, 1) + matrices[:, None, :, 2]
    return np.asarray(mapped[..., :2] / mapped[..., 2:])
