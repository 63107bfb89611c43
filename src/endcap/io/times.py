"""Times as loggers write them: seconds, Unix milliseconds or ISO 8601."""

import math
import re
import unicodedata
from contextlib import suppress
from datetime import datetime, tzinfo
from functools import lru_cache

import numpy as np

from endcap.core.arrays import Array

_DAY_FIRST = re.compile(r"^(\d\d)\.(\d\d)\.(\d{4})")
"""With slashes the month may come first, and a day's log seldom shows which."""


class TimeReader:
    """Reads a column in order, since only that tells the two passes of the repeated autumn hour apart."""

    def __init__(self, zone: tzinfo) -> None:
        self._zone, self._latest = zone, -math.inf
        self.read = lru_cache(1)(self._read)

    def _read(self, cell: str) -> float:
        """NaN for what is not a time."""
        text = unicodedata.normalize("NFKC", cell).strip(" \t'\"\0").replace(",", ".")
        with suppress(ValueError):
            return float(text)
        text = _DAY_FIRST.sub(r"\3-\2-\1", text)
        try:
            moment = datetime.fromisoformat(text.replace("/", "-").replace(" UTC", "Z"))
        except ValueError:
            return math.nan
        moment = moment.replace(tzinfo=moment.tzinfo or self._zone)
        self._latest = moment.replace(fold=moment.timestamp() < self._latest - 60).timestamp()
        return self._latest


def counts_days(times: Array) -> bool:
    """Whether they would be dates of this century, and as seconds would mean over a thousand readings in each."""
    steps = np.diff(np.unique(times[:10_000]))
    return len(steps) > 2 and bool(times[0] > 36_526 and times[0] < 73_051 and np.median(steps) < 0.0009)


def in_seconds(times: Array) -> Array:
    """As seconds the largest would be thousands of years ahead, so they are milli-, micro- or nanoseconds."""
    return times if times.max(initial=0) < 1e11 else times / 1000.0 ** np.searchsorted([1e11, 1e14, 1e17], times)
