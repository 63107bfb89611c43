"""How well each person's hands and place fit a reach into a bin."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import median_filter

from endcap.baskets.linking import Person
from endcap.core.arrays import Array
from endcap.core.boxes import Box, sizes

_LEAST_SCORE, _REST_S, _MOMENT_S = 0.3, 5.0, 0.25
_ELSEWHERE, _HIDDEN_HAND, _RESTING_IN_IT, _REACHING_INTO_IT = 0.04, 0.5, 0.5, 30.0
"""Likelihood ratios for one frame, against a person of whom nothing is seen."""
_LINGERS_S = 4.0


@dataclass(frozen=True)
class Suspect:
    shopper: int
    track: int | None
    evidence: float
    """A log-likelihood ratio."""


class Body:
    """One shopper, ready to be asked about many events."""

    def __init__(self, shopper: int, person: Person) -> None:
        self.shopper, self._person = shopper, person
        self.times, self._boxes, wrists = person.tracks.times, person.tracks.boxes, person.tracks.wrists
        self._heights = sizes(self._boxes).max(1).clip(1)
        self._step_s = float(np.median(np.diff(self.times))) if len(self.times) > 1 else 0.1
        self._seen = np.isfinite(wrists[..., :2]).all(2) & ~(wrists[..., 2] < _LEAST_SCORE)
        self._wrists, self._scores = np.nan_to_num(wrists[..., :2]), np.nan_to_num(wrists[..., 2], nan=0.7) * self._seen
        # A hand that hangs in front of a bin is not in it. One that has just left its usual place may be.
        self._stretch = np.zeros(self._seen.shape)
        for hand in (0, 1):
            path = self._wrists[self._seen[:, hand], hand]
            width = max(3, min(len(path), round(_REST_S / max(self._step_s, 0.01)))) | 1
            rest = (
                np.column_stack([median_filter(axis, width, mode="nearest") for axis in path.T]) if len(path) else path
            )
            self._stretch[self._seen[:, hand], hand] = np.linalg.norm(path - rest, axis=1)
        self._stretch = np.interp(self._stretch / self._heights[:, None], (0.05, 0.14), (0, 1))

    def reach_times(self, box: Box) -> Array:
        """The middle of each clear reach into the box."""
        rows = np.flatnonzero(self._stretch.max(1) > 0.5)
        times = self.times[rows[(self._nearness(box, rows) * self._stretch[rows]).max(1) > 0.5]]
        reaches = np.split(times, np.flatnonzero(np.diff(times) > 0.7) + 1)
        return np.array([reach.mean() for reach in reaches if len(reach) * self._step_s > 0.25])

    def suspect(self, box: Box | None, start: float, end: float) -> Suspect:
        """For a reach at some moment between the two times."""
        time = (start + end) / 2
        row = int(np.abs(self.times - time).argmin())
        evidence = self._presence(start, end)
        if box:
            here = np.array([np.interp(time, self.times, edge) for edge in self._boxes.T])
            apart = np.maximum(np.maximum(here[:2] - box[2:], box[:2] - here[2:]), 0)
            slack = 0.12 + 0.05 * abs(self.times[row] - time) + 0.1 * (end - start)
            evidence -= 0.5 * (max(0, np.linalg.norm(apart) / self._heights[row] - 0.12) / slack) ** 2
            evidence += self._hands(box, start, end) if evidence > -12 else 0
        return Suspect(self.shopper, int(self._person.tracks.rows[row, 1]), float(evidence))

    def _presence(self, start: float, end: float) -> float:
        early, late = self.times[0] - end, start - self.times[-1]
        outside, unseen = max(early, late, 0), self._person.unseen[bool(late > early)]
        return float(
            np.log(np.exp(-((outside / 0.4) ** 2)) + 0.6 * unseen * np.exp(-outside / _LINGERS_S) + 1e-12).clip(max=0)
        )

    def _hands(self, box: Box, start: float, end: float) -> float:
        rows = slice(*np.searchsorted(self.times, (start - 1, end + 1)))
        ratios = _ELSEWHERE + self._nearness(box, rows) * (_RESTING_IN_IT + _REACHING_INTO_IT * self._stretch[rows])
        ratios = np.where(self._seen[rows], ratios, _HIDDEN_HAND).max(1)
        moments = np.linspace(start, end, min(200, 1 + round((end - start) / _MOMENT_S) * 2))
        weights = np.exp(-0.5 * ((self.times[rows] - moments[:, None]) / max(_MOMENT_S, self._step_s)) ** 2)
        weights *= self._scores[rows].max(1) * min(1, self._step_s / _MOMENT_S)
        return float(np.log(np.exp(1.3 * weights @ np.log(ratios) / (weights.sum(1) + 0.5)).mean()))

    def _nearness(self, box: Box, rows: Array | slice) -> Array:
        """Rows x hands: 1 in the middle of the box, less at its rim, and 0 a hand's length outside."""
        halves = np.subtract(box[2:], box[:2]) / 2
        offsets = np.abs(self._wrists[rows] - np.add(box[:2], halves))
        outside = np.linalg.norm((offsets - halves).clip(0), axis=2) / self._heights[rows, None]
        centrality = np.exp(-1.5 * np.square(offsets / halves).sum(2))
        return np.asarray(np.exp(-0.5 * (outside / 0.035) ** 2) * (0.25 + 0.75 * centrality) ** 0.5 * self._seen[rows])


class Crowd:
    def __init__(self, people: list[Person]) -> None:
        self.bodies = [Body(number, person) for number, person in enumerate(people, start=1)]
        self._spans = np.reshape([body.times[[0, -1]] for body in self.bodies], (-1, 2))

    def suspects(self, box: Box | None, start: float, end: float) -> list[Suspect]:
        margin = 3 * _LINGERS_S
        about = np.flatnonzero((self._spans[:, 0] < end + margin) & (self._spans[:, 1] > start - margin))
        return [self.bodies[n].suspect(box, start, end) for n in about]

    def reach_times(self, box: Box) -> Array:
        return np.sort(np.concatenate([[], *(body.reach_times(box) for body in self.bodies)]))
