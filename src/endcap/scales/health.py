"""Keeps the record of one sensor: bad samples, silences, stuck readings, and a thin trace to draw."""

import numpy as np

from endcap.core.arrays import Array
from endcap.core.graphs import runs
from endcap.core.scales import BinLog
from endcap.core.tracks import Span

_SILENT_S, _SILENT_STEPS = 5.0, 10
_CONSTANT_S, _SPIKE_GRAMS, _TRACE_POINTS = 20.0, 500, 600


class Health:
    def __init__(self, bin: str) -> None:
        self._bin = bin
        self._samples = self._bad = self._moves = 0
        self._silences, self._constant = list[Span](), list[Span]()
        self._last: tuple[float, float] | None = None
        self._still_since = 0.0
        self._trace, self._stride = np.zeros((2, 0)), 1
        self._step_s = 1.0

    @property
    def latest(self) -> float:
        return self._last[0] if self._last else -np.inf

    def add(self, times: Array, grams: Array, clean: Array, unreadable: int) -> None:
        """`clean` is `grams` without the spikes."""
        self._bad += unreadable
        if not len(times):
            return
        self._bad += int(np.count_nonzero(np.abs(grams - clean) > _SPIKE_GRAMS))
        self._thin_in(times, clean)
        self._samples += len(times)
        if self._last is None:
            self._last, self._still_since = (times[0], grams[0]), times[0]
        times, grams = np.append(self._last[0], times), np.append(self._last[1], grams)
        self._last, steps = (float(times[-1]), float(grams[-1])), np.diff(times)
        self._step_s = float(np.median(steps[-100:])) if len(steps) > 4 else self._step_s
        self._silences += [Span(*times[row : row + 2].tolist()) for row in np.flatnonzero(steps > self._silence_s())]

        still = grams[1:] == grams[:-1]
        self._moves += len(still) - int(np.count_nonzero(still))
        times[0] = self._still_since
        spans = times[runs(np.append(True, still)) - 1].clip(times[0])
        spans[0, 0] = self._still_since
        ongoing = bool(still[-1])
        self._still_since = spans[-1, 0] if ongoing else self._last[0]
        ended = spans[: len(spans) - ongoing]
        self._constant += [Span(*span) for span in ended[ended[:, 1] - ended[:, 0] > _CONSTANT_S].tolist()]

    def log(self, noise: float, recording: Span) -> BinLog:
        first = self._trace[0, 0] if self._last else recording.end
        ends = Span(recording.start, float(first)), Span(max(self.latest, float(first)), recording.end)
        early, late = ([span] * (span.end - span.start > self._silence_s()) for span in ends)
        constant = self._constant + [Span(float(self._still_since), self.latest)] * bool(
            self.latest - self._still_since > _CONSTANT_S
        )
        outside = self._samples - sum(span.end - span.start for span in constant) / max(self._step_s, 1e-3)
        flickers = self._moves > max(20, 0.5 * outside)
        silences = (*early, *self._silences, *late)
        return BinLog(self._bin, self._samples, self._bad, noise, silences, tuple(constant), flickers, self._trace)

    def forget(self, before: float) -> None:
        for spans in (self._silences, self._constant):
            spans[:] = [span for span in spans if span.end >= before]

    def _silence_s(self) -> float:
        return max(_SILENT_S, _SILENT_STEPS * self._step_s)

    def _thin_in(self, times: Array, clean: Array) -> None:
        while (self._samples + len(times)) / self._stride > 2 * _TRACE_POINTS:
            self._trace, self._stride = self._trace[:, ::2], 2 * self._stride
        taken = slice(-self._samples % self._stride, None, self._stride)
        self._trace = np.hstack([self._trace, [times[taken], clean[taken]]])
