"""Decides who moved what, for all events together: a put-back needs a holder, and a hand is in one bin at a time."""

import math
from collections import defaultdict, deque
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from heapq import nlargest

from endcap.baskets.movements import POOR_FIT, misfit
from endcap.baskets.reaches import Suspect
from endcap.core.baskets import Kind, ShelfEvent
from endcap.core.scales import WeightChange
from endcap.scales.layout import Bin

NOBODY = Suspect(0, None, math.log(0.004))
_BEAM, _HOPELESS, _AT_ONCE_S, _LATELY_S, _MOST_LATELY = 24, 9.0, 1.0, 600.0, 12
_BUSY_HAND, _MISPLACED, _NOT_HELD, _FOREIGN_PICK, _STRANGE = -2.5, -1.5, -4.0, -2.0, -8.0
_LEAST_LEAD = 1.2

_Holdings = frozenset[tuple[tuple[int | str, str], int]]
"""Units by holder and SKU. A holder is a shopper, or a bin that has something misplaced in it."""


@dataclass(frozen=True)
class _Choice:
    suspect: Suspect
    sku: str | None
    units: int | None
    score: float


@dataclass(frozen=True)
class _Story:
    """One way to explain the events so far."""

    score: float
    holdings: _Holdings
    recent: tuple[tuple[float, int], ...]


def attribute(changes: list[WeightChange], suspects: list[list[Suspect]], bins: Mapping[str, Bin]) -> list[ShelfEvent]:
    """A beam search through time, then each event's confidence from all the stories that survived it."""
    weights = {_product(bin): bin.unit_grams for bin in bins.values() if bin.unit_grams}
    weights = dict(sorted(weights.items(), key=lambda product: product[1]))
    last_seen = {suspect.shopper: n for n, some in enumerate(suspects) for suspect in some}
    stories, steps = [_Story(0, frozenset(), ())], []
    taken = deque[tuple[float, str]](maxlen=_MOST_LATELY)
    for number, (change, some) in enumerate(zip(changes, suspects, strict=True)):
        best = max(suspect.evidence for suspect in (NOBODY, *some))
        plausible = [suspect for suspect in (NOBODY, *some) if suspect.evidence > best - _HOPELESS - 3]
        lately = {sku for time, sku in taken if change.time - time < _LATELY_S and change.grams > 0}
        if change.grams < 0 and bins[change.bin].unit_grams:
            taken.append((change.time, _product(bins[change.bin])))
        options = [
            (story.score + choice.score, parent, choice)
            for parent, story in enumerate(stories)
            for choice in _choices(change, plausible, story, bins[change.bin], weights, lately)
        ]
        options = nlargest(4 * _BEAM, options, key=lambda option: option[0])
        top = options[0][0]
        options = [(score - top, parent, choice) for score, parent, choice in options if score > top - _HOPELESS]
        merged: dict[tuple[object, ...], int] = {}
        onward, edges = list[_Story](), []
        for score, parent, choice in options:
            story = _after(stories[parent], choice, change, bins[change.bin], score, last_seen, number)
            if (child := merged.setdefault((story.holdings, story.recent), len(onward))) < _BEAM:
                onward += [story] * (child == len(onward))
                edges.append((parent, child, math.exp(score - onward[child].score), choice))
        stories = onward
        steps.append(edges)
    return _best_events(changes, steps, [math.exp(story.score) for story in stories], bins)


def _product(bin: Bin) -> str:
    """A bin with a unit weight and no SKU still has units to count."""
    return bin.sku or f"\0{bin.id}"


def _choices(
    change: WeightChange,
    suspects: list[Suspect],
    story: _Story,
    bin: Bin,
    weights: Mapping[str, float],
    lately: set[str],
) -> Iterator[_Choice]:
    """`weights` has the lightest product first."""
    holdings, busy = dict(story.holdings), {who for time, who in story.recent if change.time - time < _AT_ONCE_S}
    for suspect in suspects:
        base = suspect.evidence + _BUSY_HAND * (suspect.shopper in busy)
        if not change.grams or not bin.unit_grams:
            yield _Choice(suspect, bin.sku, None if change.grams else 0, base)
            continue
        source, sign = (bin.id, 1) if change.grams < 0 else (suspect.shopper, -1)
        held = {sku: units for (holder, sku), units in holdings.items() if holder == source}
        if suspect is NOBODY and sign < 0:  # Someone unseen may hold whatever was taken lately.
            fits = misfit(change.grams, change.noise, bin.unit_grams)[1] < POOR_FIT
            held = dict.fromkeys([_product(bin), *(() if fits else lately)], 99)
        for sku in sorted({_product(bin), *held}):
            own = sku == _product(bin)
            units, miss = misfit(change.grams, change.noise, bin.unit_grams if own else weights[sku])
            if sign > 0:
                prior = 0 if own else _FOREIGN_PICK if units <= held[sku] else -math.inf
            else:
                prior = _MISPLACED * (not own) + _NOT_HELD * (units > held.get(sku, 0))
            yield _Choice(suspect, sku, sign * units, base + prior - 2.5 * math.log1p(miss**2 / 4))
        small = abs(change.grams) < min(0.15 * bin.unit_grams, 0.6 * next(iter(weights.values())))
        if small or sign < 0 or abs(change.grams) < 0.5 * bin.unit_grams:
            yield _Choice(suspect, bin.sku, 0, base) if small else _Choice(suspect, None, None, base + _STRANGE)


def _after(
    story: _Story, choice: _Choice, change: WeightChange, bin: Bin, score: float, last_seen: dict[int, int], number: int
) -> _Story:
    holdings, shopper = defaultdict(int, story.holdings), choice.suspect.shopper
    if choice.sku and choice.units:
        holdings[shopper, choice.sku] += choice.units
        holdings[bin.id, choice.sku] -= choice.units * (choice.sku != _product(bin))
    kept = frozenset(
        ((holder, sku), units)
        for (holder, sku), units in holdings.items()
        if units > 0 and (isinstance(holder, str) or last_seen.get(holder, 0) > number)
    )
    recent = [*story.recent, *[(change.time, shopper)] * bool(shopper)]
    return _Story(score, kept, tuple(pair for pair in recent if change.time - pair[0] < _AT_ONCE_S))


def _best_events(
    changes: list[WeightChange],
    steps: list[list[tuple[int, int, float, _Choice]]],
    shares: list[float],
    bins: Mapping[str, Bin],
) -> list[ShelfEvent]:
    """Walks back along the best story. Each story's weight is split among the ways into it."""
    events, best = [], 0
    for change, edges in zip(changes[::-1], steps[::-1], strict=True):
        into: dict[int, float] = defaultdict(float)
        for _, child, weight, _ in edges:
            into[child] += weight
        chances = [shares[child] * weight / into[child] for _, child, weight, _ in edges]
        shares, total = [0.0] * _BEAM, sum(chances)
        for (parent, *_), chance in zip(edges, chances, strict=True):
            shares[parent] += chance / total
        best, chosen = next((parent, choice) for parent, child, _, choice in edges if child == best)
        events.append(
            _event(change, chosen, [(e[3], c / total) for e, c in zip(edges, chances, strict=True)], bins[change.bin])
        )
    return events[::-1]


def _event(change: WeightChange, chosen: _Choice, chances: list[tuple[_Choice, float]], bin: Bin) -> ShelfEvent:
    by_shopper: dict[int, float] = defaultdict(float)
    for choice, chance in chances:
        by_shopper[choice.suspect.shopper] += chance
    own = by_shopper[chosen.suspect.shopper]
    level = sorted(who for who, chance in by_shopper.items() if who and own / _LEAST_LEAD < chance < own * _LEAST_LEAD)
    who = NOBODY if len(level) > 1 else chosen.suspect
    agreeing = (
        chance
        for choice, chance in chances
        if (choice.sku, choice.units) == (chosen.sku, chosen.units) and who.shopper in (0, choice.suspect.shopper)
    )
    confidence, sku = min(0.99, sum(agreeing)), None if (chosen.sku or "").startswith("\0") else chosen.sku
    if chosen.units and chosen.sku == _product(bin) and bin.unit_grams:
        confidence *= min(1, POOR_FIT / max(misfit(change.grams, change.noise, bin.unit_grams)[1], 1)) ** 0.5
    # Without hands to go by, the shopper is an inference.
    confidence *= 0.8 if who.shopper and who.evidence < 0.5 else 1
    kind: Kind = "touch" if chosen.units == 0 else "pick_up" if change.grams < 0 else "put_back"
    return ShelfEvent(
        round(change.time, 3),
        kind,
        change.bin,
        sku,
        chosen.units,
        round(change.grams, 1),
        who.track,
        who.shopper or None,
        round(confidence, 3),
        round(change.start, 3),
        round(change.end, 3),
        tuple(level) if len(level) > 1 else (),
    )
