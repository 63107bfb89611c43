"""Tidies weight changes into movements of goods: one for a pack across plates, and none for a leaning hand."""

import math
from collections import deque
from collections.abc import Mapping
from dataclasses import replace
from itertools import takewhile

from endcap.core.scales import WeightChange
from endcap.scales.layout import Bin

_PACK_SPREAD, _TOGETHER_S = 0.03, 0.5
_LONGEST_LEAN_S, _LONGEST_BARE_LEAN_S, _HELD_S = 60.0, 6.0, 900.0
POOR_FIT = 3.0


def misfit(grams: float, noise: float, unit_grams: float) -> tuple[int, float]:
    """The nearest number of units, at least one, and by how many standard deviations the weight misses it."""
    units = max(1, round(abs(grams) / unit_grams))
    return units, abs(abs(grams) - units * unit_grams) / math.hypot(
        0.7 * noise, 0.7, units**0.5 * _PACK_SPREAD * unit_grams
    )


def movements(changes: list[WeightChange], bins: Mapping[str, Bin]) -> list[WeightChange]:
    return sorted(_across_plates(_without_leaning(changes, bins), bins), key=lambda change: change.time)


def _without_leaning(changes: list[WeightChange], bins: Mapping[str, Bin]) -> list[WeightChange]:
    """A rise that is soon undone, and that nothing taken lately could explain, was a hand or a basket."""
    kept: list[WeightChange] = []
    rises: dict[str, int] = {}
    taken: deque[WeightChange] = deque(maxlen=200)
    for change in changes:
        unit = bins[change.bin].unit_grams
        rise = kept[rises[change.bin]] if change.bin in rises else None
        if rise and change.start - rise.end < (_LONGEST_LEAN_S if unit else _LONGEST_BARE_LEAN_S):
            net = rise.grams + change.grams
            undone = abs(net) < max(6 * change.noise, 0.25 * unit if unit else 0.02 * rise.grams)
            if undone or (
                unit
                and change.grams < 0
                and misfit(net, change.noise, unit)[1] < misfit(change.grams, change.noise, unit)[1]
                and abs(net) < rise.grams
            ):
                kept[rises.pop(change.bin)] = replace(rise, end=change.end, grams=0 if undone else net)
                continue
        if change.grams:
            rises.pop(change.bin, None)
        if change.grams > 0 and not (unit and _could_be_held(change, taken, bins)):
            rises[change.bin] = len(kept)
        elif change.grams < 0:
            taken.append(change)
        kept.append(change)
    return kept


def _could_be_held(rise: WeightChange, taken: deque[WeightChange], bins: Mapping[str, Bin]) -> bool:
    totals: dict[float, float] = {}
    for fall in takewhile(lambda fall: rise.time - fall.time < _HELD_S, reversed(taken)):
        if unit := bins[fall.bin].unit_grams:
            totals[unit] = totals.get(unit, 0) - fall.grams
            if rise.grams < totals[unit] + unit / 2 and misfit(rise.grams, rise.noise, unit)[1] < POOR_FIT:
                return True
    return False


def _across_plates(changes: list[WeightChange], bins: Mapping[str, Bin]) -> list[WeightChange]:
    waiting, done = deque(sorted(changes, key=lambda change: change.time)), []
    while waiting:
        group = [waiting.popleft()]
        while waiting and waiting[0].time - group[-1].time < _TOGETHER_S and len(group) < 50:
            group.append(waiting.popleft())
        group.sort(key=lambda change: abs(change.grams))
        while group:
            lead = group.pop()
            for other in group[::-1]:
                if abs(other.time - lead.time) < _TOGETHER_S and _is_part(other, lead, bins):
                    group.remove(other)
                    lead = replace(lead, grams=lead.grams + other.grams, noise=math.hypot(lead.noise, other.noise))
            done.append(lead)
    return done


def _is_part(other: WeightChange, lead: WeightChange, bins: Mapping[str, Bin]) -> bool:
    unit, own_unit = bins[lead.bin].unit_grams, bins[other.bin].unit_grams
    if not (unit and own_unit and lead.grams) or other.bin == lead.bin:
        return False
    alone, together = (misfit(grams, lead.noise, unit)[1] for grams in (lead.grams, lead.grams + other.grams))
    if bins[lead.bin].sku == bins[other.bin].sku:
        whole = misfit(other.grams, other.noise, unit)[1]
        return whole > POOR_FIT or together < min(alone, whole) - 1
    if not other.grams or abs(other.grams) > 0.5 * own_unit:
        return False
    return together < alone - 1 or abs(other.grams) < min(0.03 * abs(lead.grams), 15)
