"""MQTT messages to readings, in the shapes that microcontrollers send."""

import json
import logging
import math
from collections import defaultdict, deque
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC
from statistics import median

import numpy as np

from endcap.edge.buffer import Reading
from endcap.io.folders import name_key
from endcap.io.mqtt import Message
from endcap.io.times import TimeReader, in_seconds
from endcap.scales.calibration import Calibration, bins_of
from endcap.scales.layout import Layout

_TIMES, _WEIGHTS = ("time", "timestamp", "t"), ("grams", "weight", "counts", "value")
_EARLIEST, _MOST_AHEAD_S, _MOST_BYTES, _MOST_WARNINGS = 1e9, 86_400, 1_000_000, 20
_log = logging.getLogger(__name__)


class Payloads:
    def __init__(self, source: str, topic: str, layout: Layout, calibration: Calibration | None) -> None:
        self._source, levels = source, topic.split("/")
        self._level = levels.index("{bin}") if "{bin}" in levels else -1
        self._clock, self._cells = TimeReader(layout.timezone or UTC), calibration and _Cells(calibration)
        self._bins = {name_key(bin.id): bin.id for bin in layout.bins}
        self._stamped, self._warned = dict[str, float](), set[str]()

    def readings(self, message: Message) -> Iterator[Reading]:
        """A word or a null is a failed reading."""
        try:
            body = json.loads(message.payload[:_MOST_BYTES])
        except (ValueError, RecursionError):
            body = message.payload[:30].decode(errors="replace")
        samples = body if isinstance(body, list) else [body]
        for later, sample in zip(range(len(samples))[::-1], samples, strict=True):
            fields = {name_key(k): v for k, v in sample.items()} if isinstance(sample, dict) else {"grams": sample}
            stated = self._stated(fields, message.arrived)
            if weight := next((key for key in _WEIGHTS if key in fields), None):
                fields = {name_key(str(fields.get("bin", message.topic.split("/")[self._level]))): fields[weight]}
            values = {name: _number(value) for name, value in fields.items()}
            weights = list(self._cells.grams(values) if self._cells else values.items())
            if weights and not any(name in self._bins for name, _ in weights):
                self._warn(f"bin {weights[0][0][:40]!r} is not in the layout")
            for name, grams in weights:
                if bin := self._bins.get(name):
                    yield bin, stated or self._stamp(bin, message.arrived, later), grams

    def _stated(self, fields: dict[str, object], arrived: float) -> float | None:
        if (given := next((fields.pop(key) for key in _TIMES if key in fields), None)) is None:
            return None
        with suppress(ValueError, OverflowError):
            if (
                _EARLIEST
                < (time := float(in_seconds(np.array(self._clock.read(str(given))))))
                < arrived + _MOST_AHEAD_S
            ):
                return time
        self._warn("a reading's time is not a date, so the time of its arrival is used")
        return None

    def _stamp(self, bin: str, arrived: float, later: int) -> float:
        """The samples of one message are spread over the time since the last."""
        last = max(self._stamped.get(bin, 0), arrived - later - 1)
        self._stamped[bin] = last + max(0.001, (arrived - last) / (later + 1))
        return self._stamped[bin]

    def _warn(self, text: str) -> None:
        if text not in self._warned and len(self._warned) < _MOST_WARNINGS:
            self._warned.add(text)
            _log.warning("%s: %s", self._source, text)


class _Cells:
    """Raw counts to grams. Each cell goes through a median of five before a bin's cells are added."""

    def __init__(self, calibration: Calibration) -> None:
        cells, gains = calibration.cells, calibration.counts_per_gram
        self._tares = dict(zip(map(name_key, cells), calibration.tare_counts, strict=False))
        self._recent = defaultdict[str, deque[float]](lambda: deque(maxlen=5))
        self._bins = {
            name_key(bin): ([name_key(cells[row]) for row in rows], gain)
            for bin, rows in bins_of(cells, calibration.only_bin).items()
            if (gain := gains.get(bin) if isinstance(gains, dict) else gains)
        }

    def grams(self, counts: dict[str, float]) -> Iterator[tuple[str, float]]:
        for cell in counts.keys() & self._tares.keys():
            if math.isfinite(counts[cell]):
                self._recent[cell].append(counts[cell] - self._tares[cell])
            else:
                self._recent[cell].clear()
        for bin, (cells, gain) in self._bins.items():
            if cells[-1] in counts:
                yield bin, sum(median(self._recent[cell] or [math.nan]) for cell in cells) / gain


def _number(value: object) -> float:
    try:
        return float(str(value).replace(",", "."))
    except ValueError:
        return math.nan
