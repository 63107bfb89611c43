"""Figures with their 95% intervals."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
from pydantic import BaseModel, ConfigDict
from scipy.special import stdtrit

from endcap.core.arrays import Array
from endcap.store.shoppers.stays import Counts

_Z = 1.959964


class Row(BaseModel):
    """A line of a report. Each field's docstring goes into the data dictionary, and what is not known is None."""

    model_config = ConfigDict(use_attribute_docstrings=True, frozen=True)


class Estimate(Row):
    value: float
    low: float | None
    high: float | None
    of: int
    """How many it rests on."""


def proportion(some: float, whole: float) -> Estimate | None:
    """Wilson's interval. Someone who is counted twice can take the share past 1, which has none."""
    if whole <= 0:
        return None
    if (value := some / whole) > 1:
        return Estimate(value=value, low=None, high=None, of=round(whole))
    middle, spread = some + _Z**2 / 2, _Z * math.sqrt(max(0, some * (1 - value)) + _Z**2 / 4)
    low, high = (min(1, max(0, (middle + side * spread) / (whole + _Z**2))) for side in (-1, 1))
    return Estimate(value=value, low=low, high=high, of=round(whole))


def mean(total: float, squares: float, count: float) -> Estimate | None:
    if count < 1.5:
        return Estimate(value=total, low=None, high=None, of=1) if count > 0.5 else None
    spread = _student(count - 1) * math.sqrt(max(0, squares - total**2 / count) / (count - 1) / count)
    return Estimate(
        value=total / count, low=max(0, total / count - spread), high=total / count + spread, of=round(count)
    )


def rate(count: float, exposure: float) -> Estimate | None:
    """Of things that happen independently."""
    if exposure <= 0:
        return None
    low, high = (max(0, math.sqrt(count + more) + side * _Z / 2) ** 2 / exposure for more, side in ((0, -1), (1, 1)))
    return Estimate(value=count / exposure, low=low, high=high, of=round(exposure))


def across_days(pooled: Estimate | None, tops: Array, bottoms: Array) -> Estimate | None:
    """Shoppers of one day share its weather and its offers, so the interval is widened to the spread between days."""
    if pooled is None or (days := int(np.count_nonzero(bottoms))) < 2:
        return pooled
    error = math.sqrt(days / (days - 1) * np.square(tops - pooled.value * bottoms).sum()) / bottoms.sum()
    spread = _student(days - 1) * float(error)
    low, high = max(0, pooled.value - spread), pooled.value + spread
    if pooled.low is not None and pooled.high is not None:
        low, high = min(low, pooled.low), max(high, pooled.high)
    return pooled.model_copy(update={"low": low, "high": high})


def difference(terms: Sequence[tuple[int, Estimate]]) -> Estimate:
    """Each estimate comes with its sign. The interval is made from theirs, by Newcombe's method."""
    value, count = sum(sign * term.value for sign, term in terms), sum(term.of for _, term in terms)
    sides = [(t.value - t.low, t.high - t.value)[::sign] for sign, t in terms if not (t.low is None or t.high is None)]
    if len(sides) < len(terms):
        return Estimate(value=value, low=None, high=None, of=count)
    below, above = (math.hypot(*side) for side in zip(*sides, strict=True))
    return Estimate(value=value, low=value - below, high=value + above, of=count)


def median(bands: Mapping[int, Counts]) -> float | None:
    """Of the seconds, given each band's sums. Within a band they are taken to be spread evenly about its mean."""
    before, half = 0.0, sum(band.people for band in bands.values()) / 2
    for start, band in sorted(bands.items()):
        if before + band.people >= half:
            middle = band.seconds / band.people
            width = math.sqrt(12 * max(0, band.squares / band.people - middle**2))
            return round(max(start, middle + width * ((half - before) / band.people - 0.5)), 1)
        before += band.people
    return None


def _student(freedom: float) -> float:
    return float(stdtrit(freedom, 0.975))
