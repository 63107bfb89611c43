"""Joins the broken tracks of one person, by where each was lost and the next one found."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial import KDTree

from endcap.core.arrays import Array, Boxes
from endcap.core.boxes import centres, share_inside, sizes
from endcap.core.graphs import linked_groups
from endcap.core.tracks import Tracks

_LONGEST_GAP_S, _SAME_PLACE = 20.0, 0.09
_EAGERNESS, _IN_PLAIN_VIEW = 6.5, 0.6


@dataclass(frozen=True)
class Person:
    tracks: Tracks
    unseen: tuple[float, float]
    """The chance that they were here, hidden, just before their first row and just after their last."""


def people_in(tracks: Tracks) -> list[Person]:
    """In order of arrival."""
    pieces = [piece for _, piece in tracks.one_by_one()]
    if not pieces:
        return []
    firsts, lasts = (_Tips(pieces, tracks, side) for side in (0, -1))
    doors = _door_chances(pieces, firsts, lasts)
    order = np.argsort(firsts.times)
    nexts = (order[slice(*np.searchsorted(firsts.times[order], (t, t + _LONGEST_GAP_S), "right"))] for t in lasts.times)
    pairs = np.array([(a, b) for a, some in enumerate(nexts) for b in some], int).reshape(-1, 2)
    a, b = pairs.T
    gap = firsts.times[b] - lasts.times[a]
    miss = np.square((_places(firsts.boxes[b]) - _places(lasts.boxes[a])) / (0.03 + 0.035 * gap[:, None])).sum(1)
    gains = _EAGERNESS - 2.2 * np.log1p(miss / 3) - 1.5 * np.log1p(gap) + np.log((1 - doors[1, a]) * (1 - doors[0, b]))
    gains -= _IN_PLAIN_VIEW * (gap - 1).clip(0, 5) * (1 - np.maximum(lasts.covered[a], firsts.covered[b]))

    links = _best_links(pairs[gains > 0], gains[gains > 0], len(pieces))
    people = []
    for group in linked_groups(len(pieces), links):
        first, last = group[firsts.times[group].argmin()], group[lasts.times[group].argmax()]
        unseen = (1 - doors[0, first]) * firsts.covered[first], (1 - doors[1, last]) * lasts.covered[last]
        people.append(Person(Tracks.joined([pieces[n] for n in group]), unseen))
    return sorted(people, key=lambda person: person.tracks.times[0])


class _Tips:
    """The first, or the last, moment of each track."""

    def __init__(self, pieces: list[Tracks], everyone: Tracks, side: int) -> None:
        self.times = np.array([piece.times[side] for piece in pieces])
        near = [piece.between(time - 0.25, time + 0.25) for piece, time in zip(pieces, self.times, strict=True)]
        self.boxes = np.array([np.median(rows.boxes, 0) for rows in near])
        covered = []
        for piece, time, box in zip(pieces, self.times, self.boxes, strict=True):
            around = everyone.between(time - 0.3, time + 0.3)
            covered.append(share_inside(box[None], around.boxes[around.ids != piece.ids[0]]).max(initial=0))
        self.covered = np.interp(covered, (0.1, 0.5), (0, 1))


def _places(boxes: Boxes) -> Array:
    """In units that are about a body's height at any distance from the camera."""
    (x, _), heights = centres(boxes).T, sizes(boxes)[:, 1].clip(1)
    return np.asarray(np.column_stack([x, boxes[:, 1], boxes[:, 3]]) / heights[:, None])


def _door_chances(pieces: list[Tracks], firsts: _Tips, lasts: _Tips) -> Array:
    """Starts and ends x tracks. A door is a place where most tracks that pass start or end."""
    tips = np.vstack([firsts.boxes, lasts.boxes])
    owners = np.tile(np.arange(len(pieces)), 2)
    paths = [piece.boxes[np.unique(piece.times // 0.2, return_index=True)[1]] for piece in pieces]
    passers, passed = np.repeat(np.arange(len(pieces)), list(map(len, paths))), np.vstack(paths)
    path_tree, tip_tree, chances = KDTree(passed), KDTree(tips), []
    frame = passed[:, 0].min(), passed[:, 2].max()
    for own, tip, height in zip(owners, tips, sizes(tips)[:, 1], strict=True):
        ending = set(owners[tip_tree.query_ball_point(tip, 1.6 * _SAME_PLACE * height, np.inf)]) - {own}
        passing = set(passers[path_tree.query_ball_point(tip, _SAME_PLACE * height, np.inf)]) - {own} | ending
        at_the_side = min(tip[0] - frame[0], frame[1] - tip[2]) < 0.02 * height and np.ptp(frame) > 1.5 * height
        chances.append((len(ending) + (1.6 if at_the_side else 0.2)) / (len(passing) + 2))
    return np.interp(chances, (0.15, 0.8), (0.05, 0.97)).reshape(2, -1)


def _best_links(pairs: Array, gains: Array, count: int) -> Array:
    links = [np.zeros((0, 2), int)]
    for group in linked_groups(2 * count, np.add(pairs, (0, count))):
        if len(group) > 1:
            ends, starts, own = group[group < count], group[group >= count] - count, np.isin(pairs[:, 0], group)
            table = np.zeros((len(ends), len(starts)))
            table[np.searchsorted(ends, pairs[own, 0]), np.searchsorted(starts, pairs[own, 1])] = gains[own]
            rows, columns = linear_sum_assignment(table, maximize=True)
            links.append(np.column_stack([ends[rows], starts[columns]])[table[rows, columns] > 0])
    return np.vstack(links)
