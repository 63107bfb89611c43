"""Finds how far the camera's clock is from the scale's, since each weight event should meet a reach."""

from collections.abc import Mapping

import numpy as np
from scipy.ndimage import median_filter

from endcap.core.arrays import Array

_WINDOW_S, _LEAST_EVENTS, _MOST_EVENTS, _NEIGHBOURS = 0.7, 4, 1000, 61


def camera_lead(events: Mapping[str, Array], reaches: Mapping[str, Array]) -> tuple[Array, Array] | None:
    """Times on the scale's clock, and the camera's lead at each, which may drift. None if no shift stands out."""
    count = sum(map(len, events.values()))
    stride = 1 + count // _MOST_EVENTS
    shifts = [(reaches[bin] - events[bin][::stride, None]).ravel() for bin in events if bin in reaches]
    shifts_s = np.sort(np.concatenate([[], *shifts]))
    if not len(shifts_s):
        return None
    support = np.searchsorted(shifts_s, shifts_s + _WINDOW_S) - np.searchsorted(shifts_s, shifts_s - _WINDOW_S)
    best = shifts_s[support.argmax()]
    rivals = support[np.abs(shifts_s - best) > 3]
    most, rival = support.max(), rivals.max(initial=0)
    # Evenly spaced events fit a shift by one place almost as well, but only one shift explains them all.
    if most < max(_LEAST_EVENTS, 1.3 * rival + 1) and (most < max(2, count / stride) or most <= rival):
        return None
    pairs = []
    for bin in events.keys() & reaches.keys():
        if len(reaches[bin]):
            halfway = (reaches[bin][1:] + reaches[bin][:-1]) / 2
            leads = reaches[bin][np.searchsorted(halfway, events[bin] + best)] - events[bin]
            pairs += np.column_stack([events[bin], leads])[np.abs(leads - best) < 3].tolist()
    times, leads = np.array(sorted(pairs)).T
    return times, median_filter(leads, _NEIGHBOURS) if len(leads) > _NEIGHBOURS else np.full(
        len(leads), np.median(leads)
    )
