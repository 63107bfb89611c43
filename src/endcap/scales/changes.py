"""Finds the steady levels in one bin's readings, and what happened between them."""

from dataclasses import dataclass
from itertools import pairwise
from statistics import median

import numpy as np
from scipy.ndimage import uniform_filter1d

from endcap.core.arrays import Array
from endcap.core.graphs import runs
from endcap.core.scales import WeightChange
from endcap.scales.cleaning import despiked

_STEADY_S, _SETTLED_S, _LEVEL_S = 0.8, 3.0, 1.5
_LEAST_NOISE, _LEAST_GRAMS, _LEAST_PRESS = 0.3, 8.0, 25.0
_LEAST_WITHOUT_A_UNIT = 18.0
_MOST_WAITING, _STEPS_KEPT = 20_000, 1500
_Level = tuple[int, int]
"""Its first sample, and the one after its last."""


@dataclass(frozen=True)
class _Signal:
    times: Array
    grams: Array
    step_s: float

    def samples(self, seconds: float) -> int:
        return max(2, round(seconds / self.step_s))

    def is_settled(self, level: _Level, spare: int = 0) -> bool:
        return level[1] - level[0] >= self.samples(_SETTLED_S) + spare


class ChangeFinder:
    """Takes readings in pieces of any size, and keeps only those that are not settled yet."""

    def __init__(self, bin: str, unit_grams: float | None) -> None:
        self._bin, self._unit = bin, unit_grams
        self._times, self._grams = np.zeros(0), np.zeros(0)
        self._steps = np.zeros(0)
        self.noise = _LEAST_NOISE
        self.clean = np.zeros(0)
        """The piece that was added last, without its spikes."""

    def add(self, times: Array, grams: Array, last: bool = False) -> list[WeightChange]:
        self._times, self._grams = np.append(self._times, times), np.append(self._grams, grams)
        if len(self._times) < (4 if last else 12) or self._times[-1] == self._times[0]:
            self.clean = despiked(grams) if len(grams) else grams
            return []
        signal = self._cleaned(len(times))
        levels = self._levels(signal)
        if not last:
            settled = [n for n, level in enumerate(levels) if signal.is_settled(level, spare=4)]
            levels = levels[: settled[-1] + 1] if settled else []
            self._forget(signal.times[levels[-1][1] - signal.samples(_SETTLED_S) - 4] if levels else -np.inf)
        found = (self._between(signal, before, after) for before, after in pairwise(levels))
        return [change for change in found if change]

    def _forget(self, until: float) -> None:
        kept = np.arange(np.searchsorted(self._times, until), len(self._times))
        if len(kept) > _MOST_WAITING:  # A bin that never settles still has its last level to compare with.
            kept = np.append(kept[:300], kept[-_MOST_WAITING // 2 :])
        self._times, self._grams = self._times[kept], self._grams[kept]

    def _cleaned(self, fresh: int) -> _Signal:
        times, stride = self._times, min(20, len(self._times) - 1)  # Over several, since a logger may round its times.
        step_s = float(np.median((times[stride:] - times[:-stride])[:: max(1, len(times) // 200)])) / stride
        step_s = step_s or float(times[-1] - times[0]) / len(times)
        self._measure_noise(fresh, max(1, round(0.1 / step_s)))
        grams, together = despiked(self._grams, 5 if step_s < 0.5 else 3), max(1, int(0.105 / step_s))
        self.clean = grams[len(grams) - fresh :]
        if together > 1 and len(times) >= 4 * together:  # Averaging to about 10 a second calms a shelf that rings.
            times, grams = (v[: len(v) - len(v) % together].reshape(-1, together).mean(1) for v in (times, grams))
            step_s *= together
        return _Signal(times, grams, step_s)

    def _measure_noise(self, fresh: int, lag: int) -> None:
        """The standard deviation at rest, from the median step. Events and spikes are too few to move that."""
        grams, stride = self._grams[-(fresh + lag) if len(self._steps) else 0 :], max(1, fresh // 500)
        self._steps = np.append(self._steps, np.abs(grams[lag::stride] - grams[:-lag:stride]))[-_STEPS_KEPT:]
        self.noise = max(_LEAST_NOISE, float(np.median(self._steps)) / 0.954) if len(self._steps) else self.noise

    def _levels(self, signal: _Signal) -> list[_Level]:
        """Runs of windows whose variance is the noise's."""
        width = min(signal.samples(_STEADY_S), len(signal.grams))
        centred = signal.grams - signal.grams[0]
        mean, squares = (
            uniform_filter1d(v, width, origin=-(width // 2))[: len(v) - width + 1] for v in (centred, centred**2)
        )
        calm = squares - mean**2 < max(2.2 * self.noise, self._least() / 5) ** 2
        levels = [(start, end + width - 1) for start, end in runs(calm).tolist()]
        sure = [n for n, level in enumerate(levels) if n in (0, len(levels) - 1) or signal.is_settled(level)]
        rests = levels[:1]
        for first, last in pairwise(sure):
            around = signal.grams[[levels[first][1] - 1, levels[last][0]]]
            between = (levels[n - 1 : n + 2] for n in range(first + 1, last))
            rests += [*(three[1] for three in between if self._is_rest(signal, three, around)), levels[last]]
        return rests

    def _is_rest(self, signal: _Signal, three: list[_Level], around: Array) -> bool:
        """A short level may be a pause between two presses, the top of one, or two bad readings in a row."""
        (_, left), (start, end), (right, _) = three
        unrest, rest, more_unrest = np.diff(signal.times[[left - 1, start, end - 1, right]])
        here = signal.grams[start]
        absurd = np.abs(here - around).min() > 10 * (self._unit or 500)
        lasting = rest + signal.step_s > 0.5 * max(unrest, more_unrest) or (
            rest > 1 and here < around.min() - self._least()
        )
        return bool(lasting and here <= around.max() + self._least() and not absurd)

    def _least(self) -> float:
        """Well under a unit, since a pack may lie across several plates."""
        return max(4 * self.noise, min(0.25 * self._unit, _LEAST_GRAMS) if self._unit else _LEAST_WITHOUT_A_UNIT)

    def _between(self, signal: _Signal, before: _Level, after: _Level) -> WeightChange | None:
        grams, span = signal.grams, signal.samples(_LEVEL_S)
        old = median(grams[max(before[0], before[1] - span) : before[1]].tolist())
        new = median(grams[after[0] : min(after[1], after[0] + span)].tolist())
        first, last = sorted((before[1] - 1, after[0]))
        step = new - old if abs(new - old) >= self._least() else 0
        # A hand pushes one way, and a passing trolley shakes the shelf both ways.
        push = grams[first : last + 1] - old
        pressed = push.max() > max(_LEAST_PRESS, 8 * self.noise) and push.sum() > 0.7 * np.abs(push).sum()
        if not (step or (pressed and (push > push.max() / 3).sum() >= min(3, signal.samples(0.3)))):
            return None
        return WeightChange(self._bin, float(signal.times[first]), float(signal.times[last]), step, self.noise)
