"""Aligns what is planned along one shelf with what is there, so that one pack out of place is one fault."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from endcap.core.arrays import Array
from endcap.core.bay import Shelf, Stack
from endcap.core.boxes import Box
from endcap.core.facing import Gap, Stretch

Seen = Stack | Gap | Stretch | None
"""A step along a shelf. None is whatever lies beyond the photo's edge."""

# Two packs that swapped places cost less than one extra and one missing, and a stranger slipped into a row costs more.
_SWAPPED, _STRANGER, _EXTRA, _EXTRA_OF_OURS, _MISSING = 1.0, 1.15, 1.05, 1.95, 1.05
_UNNAMED, _DOUBTFUL, _IN_A_GAP, _MISFIT = 0.9, 0.3, 0.45, 0.7
_OUT_OF_SIGHT, _FURTHER_OUT = 0.3, 0.02


@dataclass(frozen=True)
class Planned:
    """Parallel, for the stacks of one planned shelf."""

    skus: list[list[str]]
    widths: Array
    """In the bay's pixels."""
    checkable: Array
    """Whether its product has a pack shot."""
    free: Array
    """Whether it is meant to be empty."""


def align(planned: Planned, shelf: Shelf) -> list[tuple[range, Seen] | tuple[range]]:
    """From the left, each step with the planned stacks that it accounts for. A lone range has no place at all."""
    steps = _steps(shelf)
    skipped = np.append(0, np.cumsum(np.where(planned.checkable, _MISSING, _DOUBTFUL) * ~planned.free))
    counts = np.arange(len(skipped))
    totals, trail = skipped, []
    for step in steps:
        options = totals[:, None] + _costs(step, planned)
        taken = options.min(0)
        best = np.minimum.accumulate(taken - skipped)
        trail.append((options.argmin(0), np.maximum.accumulate(counts * (taken - skipped <= best + 1e-9))))
        totals = best + skipped

    end, pairs = len(planned.skus), list[tuple[range, Seen] | tuple[range]]()
    for step, (starts, stops) in zip(steps[::-1], trail[::-1], strict=True):
        pairs += [(range(stops[end], end),), (range(starts[stops[end]], stops[end]), step)]
        end = starts[stops[end]]
    return [(range(end),), *pairs[::-1]]


def _steps(shelf: Shelf) -> list[Seen]:
    holes: list[Gap | Stretch] = [*shelf.gaps, *shelf.not_visible]
    boxed: list[tuple[Box, Seen]] = [(stack[0].box, stack) for stack in shelf.stacks]
    boxed += [(hole.box, hole) for hole in holes]
    left, right = ([None] * runs_off for runs_off in shelf.runs_off)
    return [*left, *(step for _, step in sorted(boxed, key=lambda pair: pair[0][0] + pair[0][2])), *right]


def _costs(step: Seen, planned: Planned) -> Array:
    """At [i, j], of the step standing for the planned stacks from i up to j."""
    edges = np.append(0, np.cumsum(planned.widths))
    number = np.arange(len(edges)) - np.arange(len(edges))[:, None]
    if step is None:
        costs = _OUT_OF_SIGHT * (number > 0) + _FURTHER_OUT * number
    elif isinstance(step, tuple):
        here = {sku for stack in planned.skus for sku in stack}
        fits = [_misfit(skus, known, step, here) for skus, known in zip(planned.skus, planned.checkable, strict=True)]
        extra = (_EXTRA_OF_OURS if step[0].sku in here else _EXTRA) if step[0].is_sure else 2 * _DOUBTFUL
        costs = np.where(
            number == 1, np.append(0, np.where(planned.free, np.inf, fits)), np.where(number, np.inf, extra)
        )
    else:
        spare = np.abs(edges - edges[:, None] - (step.box[2] - step.box[0])) / np.median(planned.widths)
        packs = np.append(0, np.cumsum(~planned.free))
        costs = _MISFIT * spare + (_IN_A_GAP if isinstance(step, Gap) else _OUT_OF_SIGHT) * (packs - packs[:, None])
    return np.where(number < 0, np.inf, costs)


def _misfit(skus: Sequence[str], checkable: bool, stack: Stack, planned_here: set[str]) -> float:
    """A stack fits as well as its best pack, and a little better at the right height."""
    if any(facing.could_be(sku) for facing in stack for sku in skus):
        return 0.02 * (len(skus) != len(stack)) + 0.05 * (skus[0] != stack[0].sku)
    if stack[0].sku is None or not stack[0].is_sure:
        return _UNNAMED if checkable else 0.1
    return _STRANGER if stack[0].sku not in planned_here else _SWAPPED if checkable else _EXTRA_OF_OURS
