"""A Kalman filter on a person's box, in seconds and in their own size, so that it suits any camera."""

import numpy as np

from endcap.core.arrays import Array, Boxes
from endcap.core.boxes import centres, sizes

# Centre x and y, width and height.
_MEASURED = np.array([0.045, 0.07, 0.11, 0.14]) ** 2
_ACCELERATION = np.array([0.4, 0.25, 0.02, 0.04]) ** 2
_WANDER = np.array([0.02, 0.02, 0.10, 0.08]) ** 2
_FIRST_SPEED = np.array([0.9, 0.6, 0.02, 0.08]) ** 2
_MOMENTUM_S, _SURPRISED = 3.0, 2.5


def _measured(boxes: Boxes) -> Array:
    return np.concatenate([centres(boxes), sizes(boxes)], axis=-1)


class Motion:
    def __init__(self, time_s: float, box: Array, overhead: bool) -> None:
        self.time_s, self._place, self.velocity = time_s, _measured(box), np.zeros(4)
        # From above, people look half as large and move as freely up the picture as across it.
        self._agility = np.array([2.5, 6, 1, 1]) if overhead else np.ones(4)
        self._variances = _MEASURED, np.zeros(4), _FIRST_SPEED * self._agility

    @property
    def size(self) -> float:
        return float(max(self._place[2:].max(), 1))

    def box_at(self, time_s: float) -> Array:
        place = self._ahead(time_s)[0]
        return np.concatenate([place[:2] - place[2:] / 2, place[:2] + place[2:] / 2])

    def surprise(self, time_s: float, boxes: Boxes) -> Array:
        """The negative log-likelihood of each box, with heavy tails, from 0 for a perfect fit to a settled track."""
        place, _, (variance, _, _) = self._ahead(time_s)
        misses = np.square((_measured(boxes) - place) / self.size) / (variance + _MEASURED)
        return np.asarray(4.5 * np.log1p(misses / 8).sum(1) + 0.5 * np.log(variance / _MEASURED + 1).sum())

    def update(self, time_s: float, box: Array, doubt: float = 1) -> None:
        place, velocity, (of_place, shared, of_speed) = self._ahead(time_s)
        total, miss = of_place + doubt * _MEASURED, _measured(box) - place
        # A great surprise means that they turned or stopped, so the past counts for less.
        boost = (np.square(miss / self.size) / total / _SURPRISED).clip(1, 4)
        of_place, shared, of_speed, total = (
            boost * of_place,
            boost * shared,
            boost * of_speed,
            total + (boost - 1) * of_place,
        )
        gain, speed_gain = of_place / total, shared / total
        self.time_s, self._place, self.velocity = time_s, place + gain * miss, velocity + speed_gain * miss
        self._variances = of_place * (1 - gain), shared * (1 - gain), of_speed - speed_gain * shared

    def _ahead(self, time_s: float) -> tuple[Array, Array, tuple[Array, Array, Array]]:
        """Someone unseen is expected to slow down."""
        elapsed, (of_place, shared, of_speed) = time_s - self.time_s, self._variances
        kept = np.exp(-elapsed / _MOMENTUM_S)
        step, push = _MOMENTUM_S * (1 - kept), _ACCELERATION * self._agility
        variances = (
            of_place + 2 * step * shared + step**2 * of_speed + push * step**2 * elapsed / 3 + _WANDER * elapsed,
            kept * (shared + step * of_speed) + push * step**2 / 2,
            kept**2 * of_speed + push * step,
        )
        return self._place + step * self.velocity, kept * self.velocity, variances
