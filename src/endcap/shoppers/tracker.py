"""Follows people by motion and appearance: sure sightings first, then doubtful ones, then across an occlusion."""

from itertools import count

import numpy as np
from scipy.optimize import linear_sum_assignment

from endcap.core.arrays import Array, Boxes
from endcap.core.boxes import as_boxes, centres, iou, share_inside
from endcap.shoppers.looking import Sightings
from endcap.shoppers.trails import STILL, Trail

_FRESH_S, _BLIND_LOST_S, _LOST_S, _FIXTURE_LOST_S, _LONGEST_STILL_S = 1.5, 4.0, 8.0, 60.0, 120.0
_LEAVING_S, _GONE_S = 1.0, 0.65
_POSTER_JITTER, _MOST_MISFIT, _STALE, _UNLIKE = 0.08, 0.75, 0.25, 0.8
_MOST_SURPRISE, _MOST_SURPRISE_LATER, _LOOK_GAIN, _USUAL_LIKENESS = 8.0, 8.0, 25.0, 0.88


class Tracker:
    def __init__(self, size_wh: tuple[int, int] | None, overhead: bool, sure_score: float) -> None:
        self._size_wh, self._overhead, self._sure = size_wh, overhead, sure_score
        self.trails, self._ids = list[Trail](), count(1)
        self._blind, self._someone_moved, self._time_s = True, False, 0.0

    def boxes(self, time_s: float, shoppers_only: bool = False) -> Boxes:
        """Where those seen lately should be."""
        lately = [t for t in self.trails if time_s - t.motion.time_s < _FRESH_S and (t.id or not shoppers_only)]
        return as_boxes([trail.motion.box_at(time_s) for trail in lately])

    def update(self, time_s: float, seen: Sightings) -> list[Trail]:
        """Returns the shoppers whose trails have ended."""
        self._blind, self._time_s = seen.novelty is None, time_s
        ended = [trail for trail in self.trails if time_s - trail.motion.time_s > self._patience(trail)]
        self.trails = [trail for trail in self.trails if trail not in ended]
        for trail in self.trails:
            trail.misses += 1
        if len(seen.boxes):
            self._associate(time_s, seen)
            self._recognise(
                [trail for trail in self.trails if trail.id is None and not trail.misses and trail.is_established]
            )
        return self._shoppers_among(ended, stayed=False)

    def finish(self) -> list[Trail]:
        ended, self.trails = self.trails, []
        here = [trail for trail in ended if self._time_s - trail.motion.time_s < 1]
        return self._shoppers_among(here, stayed=True) + self._shoppers_among(
            [t for t in ended if t not in here], stayed=False
        )

    def _shoppers_among(self, ended: list[Trail], stayed: bool) -> list[Trail]:
        """With no pixels to ask, one who never moved is a poster only if they outlast others, or stay for minutes."""
        for trail in ended:
            stay_s = trail.motion.time_s - trail.born_s
            outlasted = self._someone_moved and stayed and trail.born_s < 1 and trail.travel < _POSTER_JITTER
            if self._blind and trail.id is None and 1 <= stay_s < _LONGEST_STILL_S and not outlasted:
                trail.id = next(self._ids)
        return [trail for trail in ended if trail.id]

    def _patience(self, trail: Trail) -> float:
        if not trail.is_established:
            return 0 if trail.misses >= 2 and self._time_s - trail.motion.time_s > 0.25 else _FRESH_S
        if trail.id is None:
            return _BLIND_LOST_S if self._blind else _FIXTURE_LOST_S
        return _GONE_S if self._is_leaving(trail) else _BLIND_LOST_S if self._blind else _LOST_S

    def _is_leaving(self, trail: Trail) -> bool:
        if self._size_wh is None:
            return False
        soon = centres(trail.box) + _LEAVING_S * trail.motion.velocity[:2]
        return bool(((soon < 0) | (soon > self._size_wh)).any())

    def _associate(self, time_s: float, seen: Sightings) -> None:
        costs, misfits = np.reshape(
            [self._costs(t, time_s, seen) for t in self.trails], (-1, 2, len(seen.boxes))
        ).swapaxes(0, 1)
        sure, settled = seen.scores >= self._sure, np.array([trail.is_established for trail in self.trails], bool)
        pairs: dict[int, int] = {}
        for trails, boxes, worth in (
            (settled, sure, _MOST_SURPRISE - costs),
            (~settled, sure, _MOST_SURPRISE - costs),
            (settled | ~settled, sure, _MOST_MISFIT - misfits),
            (settled | ~settled, ~sure, 0.55 * _MOST_SURPRISE - costs),
        ):
            rows, columns = (
                np.setdiff1d(np.flatnonzero(trails), [*pairs.values()]),
                np.setdiff1d(np.flatnonzero(boxes), [*pairs]),
            )
            gains = worth[np.ix_(rows, columns)].clip(0)
            best = zip(*linear_sum_assignment(gains, maximize=True), strict=True)
            pairs |= {columns[column]: rows[row] for row, column in best if gains[row, column]}
        cover = share_inside(seen.boxes, seen.boxes) * ~np.eye(len(sure), dtype=bool)
        for column in np.flatnonzero(sure).tolist():
            # The detector often boxes one person twice.
            if column not in pairs and not (np.maximum(cover[column], cover[:, column])[list(pairs)] > 0.7).any():
                pairs[column] = len(self.trails)
                novelty = None if seen.novelty is None else seen.novelty[column]
                self.trails.append(Trail(time_s, seen.boxes[column], novelty, self._overhead))
        for column, row in pairs.items():
            novelty, look = (None if part is None else part[column] for part in (seen.novelty, seen.looks))
            crowding = cover[column, list(pairs)].max()
            self.trails[row].add(time_s, seen.boxes[column], seen.scores[column], novelty, look, crowding)
            self.trails[row].seen_as = column

    def _costs(self, trail: Trail, time_s: float, seen: Sightings) -> Array:
        """By motion, and by plain overlap for when a box jumps, as it does at the picture's edge or behind a stand."""
        unseen_s, overlaps = (
            time_s - trail.motion.time_s,
            iou(np.array([trail.box, trail.motion.box_at(time_s)]), seen.boxes),
        )
        in_place, misfits = overlaps[0] > 0.55, 1 - overlaps.max(0) + _STALE * unseen_s
        costs = trail.motion.surprise(min(time_s, trail.motion.time_s + _FRESH_S), seen.boxes)
        if trail.look is not None and seen.looks is not None:
            unlike = (_USUAL_LIKENESS - seen.looks @ trail.look).clip(-0.1, 0.3)
            costs, misfits = costs + _LOOK_GAIN * unlike, misfits + _UNLIKE * unlike
        possible = (in_place & (trail.id is None)) | (unseen_s <= _FRESH_S)
        if seen.novelty is not None:  # Nobody walks into being part of the scene.
            possible &= in_place | (seen.novelty > STILL)
        if trail.id is None and trail.is_established and time_s - trail.born_s > 3:  # Nor does a fixture walk off.
            costs, misfits = np.where(in_place, costs - 2, costs + 3), np.where(in_place, misfits, 1)
        return np.where(possible, [costs, misfits], np.inf)

    def _recognise(self, newcomers: list[Trail]) -> None:
        """Each is someone who was lost a little before they appeared, or else a new shopper once they move."""
        lost = [trail for trail in self.trails if trail.id and trail.misses]
        gains = np.reshape([self._kinship(old, new) for old in lost for new in newcomers], (len(lost), len(newcomers)))
        for old, new in zip(*linear_sum_assignment(gains, maximize=True), strict=True):
            if gains[old, new]:
                lost[old].take_over(newcomers[new])
                self.trails.remove(newcomers[new])
        for trail in newcomers:
            if trail in self.trails and trail.is_alive and (self._blind or trail.sure_sightings >= 2):
                trail.id, self._someone_moved = next(self._ids), True

    def _kinship(self, old: Trail, new: Trail) -> float:
        if new.born_s <= old.motion.time_s or not (new.is_alive or iou(old.box[None], new.first_box[None])[0, 0] > 0.5):
            return 0
        cost = old.motion.surprise(new.born_s, new.first_box[None])[0]
        if old.look is not None and new.look is not None:
            cost += 1.5 * _LOOK_GAIN * (_USUAL_LIKENESS - old.look @ new.look)
        return max(0.0, float(_MOST_SURPRISE_LATER - cost))
