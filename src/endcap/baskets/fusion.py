"""Where a shelf has both: the load cells say what moved and how many, and the camera says who moved it."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np

from endcap.baskets.clocks import camera_lead
from endcap.baskets.walls import summed
from endcap.core.arrays import Array
from endcap.core.baskets import Baskets, ShelfEvent
from endcap.scales.layout import Bin

_SLACK_S, _OTHER_PLACE, _OTHER_KIND, _CLEAR_LEAD = 1.5, 1.5, 0.7, 0.3
"""In seconds, or what is worth as much."""


def fuse(weighed: Baskets, cells: Mapping[str, Bin], seen: Baskets, places: Mapping[str, Bin]) -> Baskets:
    """On the scale's clock. A cell and a place on a wall are the same spot if they hold the same SKU."""
    leads = camera_lead(_times_by_sku(weighed.events, cells), _times_by_sku(seen.events, places))
    lead = 0.0 if leads is None else float(np.median(leads[1]))
    reaches = [_earlier(reach, float(np.interp(reach.time - lead, *leads)) if leads else 0) for reach in seen.events]
    events, used = list(weighed.events), set[int]()
    for row, column, rival in _pairs(events, cells, reaches, places):
        events[row] = _with_shopper(events[row], reaches[column], rival)
        used.add(column)
    working = {cells[spot.bin].sku for spot in weighed.hot_spots if spot.sensor == "ok"} - {None}
    cell_of, span = {cell.sku: cell.id for cell in cells.values()}, weighed.span
    for reach in (reach for column, reach in enumerate(reaches) if column not in used):
        sku = places[reach.bin].sku
        if sku in working and span.start < reach.time < span.end:  # A cell that felt nothing has the last word.
            reach = replace(
                reach, bin=cell_of[sku], sku=sku, units=0, kind="refill" if reach.kind == "refill" else "touch"
            )
        events.append(reach)
    used_places = {event.bin for event in events}
    bins = {**cells, **{id: place for id, place in places.items() if id in used_places or place.sku not in working}}
    shoppers = tuple(
        replace(one, start=round(one.start - lead, 3), end=round(one.end - lead, 3)) for one in seen.shoppers
    )
    offset, warnings = None if leads is None else round(lead, 2), (*weighed.warnings, *seen.warnings)
    frame = replace(weighed, shoppers=shoppers, clock_offset_s=offset, warnings=warnings)
    return summed(frame, sorted(events, key=lambda event: event.time), bins)


def _times_by_sku(events: Iterable[ShelfEvent], bins: Mapping[str, Bin]) -> dict[str, Array]:
    times = defaultdict(list)
    for event in events:
        times[bins[event.bin].sku or ""].append(event.time)
    return {sku: np.array(own) for sku, own in times.items()}


def _earlier(event: ShelfEvent, seconds: float) -> ShelfEvent:
    time, start, end = (round(moment - seconds, 3) for moment in (event.time, event.start, event.end))
    return replace(event, time=time, start=start, end=end)


def _pairs(
    events: list[ShelfEvent], cells: Mapping[str, Bin], reaches: list[ShelfEvent], places: Mapping[str, Bin]
) -> Iterable[tuple[int, int, int | None]]:
    """The best fits first, each with the other shopper who fits as well, if there is one."""
    times, longest = np.array([reach.time for reach in reaches]), max((r.end - r.start for r in reaches), default=0)
    options = defaultdict[int, list[tuple[float, int]]](list)
    for row, event in enumerate(events):
        for column in range(
            *np.searchsorted(times, (event.start - longest - _SLACK_S, event.end + longest + _SLACK_S))
        ):
            reach = reaches[column]
            if max(reach.start - event.end, event.start - reach.end) < _SLACK_S:
                elsewhere = places[reach.bin].sku not in (None, cells[event.bin].sku)
                cost = (
                    abs(reach.time - event.time) / 2
                    + _OTHER_PLACE * elsewhere
                    + _OTHER_KIND * (reach.kind != event.kind)
                )
                options[row].append((cost, column))
    rows, columns = set[int](), set[int]()
    for cost, row, column in sorted((cost, row, column) for row, own in options.items() for cost, column in own):
        if row not in rows and column not in columns:
            rivals = {
                reaches[c].shopper for other, c in options[row] if c not in columns and other < cost + _CLEAR_LEAD
            }
            rows.add(row)
            columns.add(column)
            yield row, column, next(iter(rivals - {None, reaches[column].shopper}), None)


def _with_shopper(event: ShelfEvent, reach: ShelfEvent, rival: int | None) -> ShelfEvent:
    if rival and reach.shopper:
        return replace(event, candidates=tuple(sorted((rival, reach.shopper))))
    kind = event.kind
    if (event.grams or 0) > 0:  # Only the camera can tell staff with a carton from a shopper with an armful.
        kind = "refill" if reach.kind == "refill" else "put_back" if reach.kind == "put_back" else kind
    shopper = None if kind == "refill" else reach.shopper
    return replace(event, kind=kind, track=reach.track, shopper=shopper, height_mm=reach.height_mm)
