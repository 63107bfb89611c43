"""Tells a bin that sold nothing from one whose sensor failed."""

from collections.abc import Mapping, Sequence

import numpy as np

from endcap.core.arrays import Array
from endcap.core.baskets import Sensor
from endcap.core.scales import BinLog


def sensor_states(
    logs: Sequence[BinLog], reaches: Mapping[str, Array], events: Mapping[str, Array]
) -> dict[str, Sensor]:
    """`reaches` and `events` are times on the scale's clock. A quiet scale that rounds to grams is constant too."""
    most_flicker = np.mean([log.flickers for log in logs if log.samples] or [False]) >= 0.5
    states: dict[str, Sensor] = {}
    for log in logs:
        times, moved = reaches.get(log.bin, np.zeros(0)), len(events.get(log.bin, ())) > 0
        missed = any(
            ((times > span.start + 2) & (times < span.end - 2)).sum() >= (3 if moved else 1) for span in log.constant
        )
        frozen = log.constant and (log.flickers or missed or (most_flicker and not moved))
        states[log.bin] = "no_data" if not log.samples else "frozen" if frozen else "gaps" if log.silences else "ok"
    return states
