"""Aligns what is planned along one shelf with what is there, so that one pack out of place is one fault."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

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

    @cached_property
    def rows_by_sku(self) -> dict[str, Array]:
        rows = defaultdict(list)
        for row, stack in enumerate(self.skus):
            for sku in stack:
                rows[sku].append(row)
        return {sku: np.array(some) for sku, some in rows.items()}

    @cached_property
    def heights(self) -> Array:
        return np.array(list(map(len, self.skus)))

    @cached_property
    def lowest(self) -> Array:
        return np.array([stack[0] for stack in self.skus], object)


def align(planned: Planned, shelf: Shelf) -> list[tuple[range, Seen] | tuple[range]]:
    """From the left, each step with the planned stacks that it accounts for. A lone range has no place at all."""
    steps = _steps(shelf)
    skipped = np.append(0, np.cumsum(np.where(planned.checkable, _MISSING, _DOUBTFUL) * ~planned.free))
    counts = np.arange(len(skipped))
    totals, trail = skipped, []
    for step in steps:
        if isinstance(step, tuple):
            taken, starts = _with_stack(totals, step, planned)
        else:
            taken, starts = _with_stretch(totals, step, planned)
        best = np.minimum.accumulate(taken - skipped)
        trail.append((starts, np.maximum.accumulate(counts * (taken - skipped <= best + 1e-9))))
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


def _with_stack(totals: Array, stack: Stack, planned: Planned) -> tuple[Array, Array]:
    """For each j, the least cost of the plan up to j if this step ends there, and where the step then starts."""
    first, here = stack[0], planned.rows_by_sku
    if first.sku is None or not first.is_sure:
        misfits = np.where(planned.checkable, _UNNAMED, 0.1)
    else:
        misfits = (
            np.where(planned.checkable, _SWAPPED, _EXTRA_OF_OURS)
            if first.sku in here
            else np.full(len(planned.skus), _STRANGER)
        )
    # A stack fits as well as its best pack, and a little better at the right height.
    possible = {sku for f in stack for sku in (f.sku, *f.candidates, *dict(f.chances)) if sku and f.could_be(sku)}
    for rows in (here[sku] for sku in possible & here.keys()):
        misfits[rows] = 0.02 * (planned.heights[rows] != len(stack)) + 0.05 * (planned.lowest[rows] != first.sku)
    placed = np.append(np.inf, totals[:-1] + np.where(planned.free, np.inf, misfits))
    extra = totals + ((_EXTRA_OF_OURS if first.sku in here else _EXTRA) if first.is_sure else 2 * _DOUBTFUL)
    return np.minimum(placed, extra), np.arange(len(totals)) - (placed <= extra)


def _with_stretch(totals: Array, step: Gap | Stretch | None, planned: Planned) -> tuple[Array, Array]:
    """The same, for a step that may stand for any number of stacks. Each cost is linear from a few stacks back."""
    ends = np.arange(len(totals))
    edges, packs = np.append(0, np.cumsum(planned.widths)), np.append(0, np.cumsum(~planned.free))
    if step is None:
        slopes, far = _FURTHER_OUT * ends, ends - 1
    else:
        width, misfit = step.box[2] - step.box[0], _MISFIT / np.median(planned.widths)
        filled = (_IN_A_GAP if isinstance(step, Gap) else _OUT_OF_SIGHT) * packs
        slopes, far = misfit * edges + filled, np.searchsorted(edges, edges - width, "right") - 1
    lowest = np.minimum.accumulate(totals - slopes)
    cheapest = np.maximum.accumulate(ends * (np.diff(lowest, prepend=np.inf) < 0))
    near = ends - np.arange((ends - far).max())[::-1, None]
    starts = np.vstack([cheapest[far.clip(0)], near.clip(0)])
    if step is None:
        costs = _OUT_OF_SIGHT * (ends > starts) + _FURTHER_OUT * (ends - starts)
    else:
        costs = misfit * np.abs(edges - edges[starts] - width) + filled - filled[starts]
    options = totals[starts] + costs
    return options.min(0), starts[options.argmin(0), ends]
