"""Times as loggers write them: seconds, Unix milliseconds or ISO 8601."""

import math
from contextlib import suppress
from datetime import datetime, tzinfo
from functools import lru_cache

import numpy as np

from endcap.core.arrays import Array


class TimeReader:
    """Reads a column in order, since only that tells the two passes of the repeated autumn hour apart."""

    def __init__(self, zone: tzinfo) -> None:
        self._zone, self._latest = zone, -math.inf
        self.read = lru_cache(1)(self._read)

    def _read(self, cell: str) -> float:
        """NaN for what is not a time."""
        text = cell.strip(" \t'\"\0\xa0").replace(",", ".")
        with suppress(ValueError):
            return float(text)
        try:
            moment = datetime.fromisoformat(text.replace("/", "-").replace(" UTC", "Z"))
        except ValueError:
            return math.nan
        moment = moment.replace(tzinfo=moment.tzinfo or self._zone)
        self._latest = moment.replace(fold=moment.timestamp() < self._latest - 60).timestamp()
        return self._latest


def in_seconds(times: Array) -> Array:
    """As seconds the largest would be thousands of years ahead, so they are milli-, micro- or nanoseconds."""
    return times if times.max(initial=0) < 1e11 else times / 1000.0 ** np.searchsorted([1e11, 1e14, 1e17], times)
