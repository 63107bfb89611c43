"""When each line, zone and product was watched. Heartbeats that touch are joined, so a healthy sensor is one row."""

import json
import time
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Literal

import numpy as np
from sqlalchemy import Connection, select

from endcap.core.arrays import Array
from endcap.core.events import CoverageEvent, key_of
from endcap.core.spans import joined
from endcap.core.tracks import Span
from endcap.store.shoppers.rows import insert_rows
from endcap.store.shoppers.schema import watched
from endcap.store.stores import Store

Kind = Literal["line", "zone", "shelf"]
_SLACK_S, _ALIKE = 0.01, 0.9


def note_coverage(connection: Connection, store: Store, told: Sequence[CoverageEvent]) -> None:
    if not told:
        return
    spans = defaultdict[tuple[str, str, str, str], list[Span]](list)
    for event in told:
        places = [*(("line", line, "") for line in event.lines), *(("zone", zone, "") for zone in event.zones)]
        places += [("shelf", z, json.dumps(sorted({s or "" for s in skus}))) for z, skus in event.shelves.items()]
        for kind, place, skus in places:
            spans[kind, place, event.categories.get(place, place), skus].append(Span(event.time, event.until))
    start, until = min(event.time for event in told) - _SLACK_S, max(event.until for event in told) + _SLACK_S
    near = watched.c.store_id == store.id, watched.c.until >= start, watched.c.start <= until
    same_places = watched.c.place.in_({place for _, place, _, _ in spans})
    for row in connection.execute(watched.delete().where(*near, same_places).returning(watched)):
        spans[row.kind, row.place, row.category, row.skus].append(Span(row.start, row.until))
    rows = [
        (store.id, span.end, kind, place, key_of(category, skus), span.start, category, skus)
        for (kind, place, category, skus), own in spans.items()
        for span in joined(own, _SLACK_S)
    ]
    insert_rows(connection, watched, rows)


class Watch:
    """The stretches in which something was watched."""

    def __init__(self, spans: Iterable[Array] = ()) -> None:
        self.spans = np.concatenate([np.zeros((0, 2)), *spans])
        starts, ends = self.spans[np.argsort(self.spans[:, 0])].T
        ends = np.maximum.accumulate(ends)
        starts = np.maximum(starts, np.append(0, ends[:-1]))
        self._times = np.append(0, np.column_stack([starts, ends]))
        self._totals = np.append(0, np.column_stack([0 * starts, ends - starts])).cumsum()

    def __bool__(self) -> bool:
        return bool(len(self.spans))

    def seconds(self, windows: Array) -> Array:
        """In each row's stretch, from its first column to its second."""
        return np.asarray(np.diff(np.interp(windows, self._times, self._totals))[:, 0])


def any_of(watches: Iterable[Watch]) -> Watch:
    return Watch(watch.spans for watch in watches)


def share(watches: Sequence[Watch], windows: Array) -> float | None:
    """Of the windows' time so far, averaged over the watches."""
    windows = windows.clip(max=time.time())
    whole = float(np.diff(windows).sum()) * max(1, len(watches))
    return round(sum(float(watch.seconds(windows).sum()) for watch in watches) / whole, 4) if whole else None


def together(watches: Sequence[Watch], windows: Array) -> Array:
    """For each window, whether all ran at much the same times. Only then may one's count be divided by another's."""
    some = _ALIKE * any_of(watches).seconds(windows)
    return np.all([some >= 0, *(watch.seconds(windows) >= some for watch in watches)], axis=0)


class Coverage:
    """The places that were watched at some time between `start` and `end`."""

    def __init__(self, connection: Connection, store: Store, start: float, end: float) -> None:
        c, found = watched.c, defaultdict(list)
        query = select(c.kind, c.place, c.category, c.skus, c.start, c.until).order_by(c.until)
        for row in connection.execute(query.where(c.store_id == store.id, c.until > start, c.start < end)).all():
            found[row[:4]].append(row[4:])
        self._parts = defaultdict[tuple[str, str], list[tuple[str, Array]]](list)
        for (kind, place, _, skus), spans in found.items():
            self._parts[kind, place].append((skus, np.array(spans)))
        self.categories: dict[str, str] = {place: category for kind, place, category, _ in found if kind != "line"}
        """By zone."""

    def places(self, kind: Kind) -> list[str]:
        return [place for own, place in self._parts if own == kind]

    def of(self, kind: Kind, place: str) -> Watch:
        """A shelf counts as watched while any of its sensors works."""
        return Watch(spans for _, spans in self._parts.get((kind, place), ()))

    def products(self, zone: str, windows: Array) -> dict[str, float | None]:
        """Each SKU's share."""
        parts, lists = self._parts.get(("shelf", zone), []), defaultdict[str, tuple[int, ...]](tuple)
        for number, (skus, _) in enumerate(parts):
            for sku in json.loads(skus):
                lists[sku] += (number,)
        shares = {own: share([Watch(parts[n][1] for n in own)], windows) for own in set(lists.values())}
        return {sku: shares[own] for sku, own in lists.items()}
