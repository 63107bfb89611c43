"""When each line, zone and product was watched. Heartbeats that touch are joined, so a healthy sensor is one row."""

import json
import time
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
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
    return round(sum(float(watch.seconds(windows).sum()) for watch in watches) / whole, 6) if whole else None


def together(watches: Sequence[Watch], windows: Array) -> Array:
    """For each window, whether all ran at much the same times. Only then may one's count be divided by another's."""
    some = _ALIKE * any_of(watches).seconds(windows)
    return np.asarray(np.all([some >= 0, *(watch.seconds(windows) >= some for watch in watches)], axis=0))


@dataclass(frozen=True)
class _Part:
    """A place's stretches under one set-up."""

    category: str
    skus: str
    spans: Array


class Coverage:
    """The places that were watched at some time between `start` and `end`."""

    def __init__(self, connection: Connection, store: Store, start: float, end: float) -> None:
        self._connection, self._parts = connection, cache(self._read)
        self._during = watched.c.store_id == store.id, watched.c.until > start, watched.c.start < end

    @cached_property
    def categories(self) -> dict[str, str]:
        """By zone."""
        return {zone: parts[-1].category for kind in ("shelf", "zone") for zone, parts in self._parts(kind).items()}

    def places(self, kind: Kind) -> list[str]:
        return list(self._parts(kind))

    def of(self, kind: Kind, place: str) -> Watch:
        """A shelf counts as watched while any of its sensors works."""
        return Watch(part.spans for part in self._parts(kind).get(place, ()))

    def products(self, zone: str, windows: Array) -> dict[str, float | None]:
        """Each SKU's share."""
        parts, lists = self._parts("shelf").get(zone, []), defaultdict[str, tuple[int, ...]](tuple)
        for number, part in enumerate(parts):
            for sku in json.loads(part.skus):
                lists[sku] += (number,)
        shares = {own: share([Watch(parts[n].spans for n in own)], windows) for own in set(lists.values())}
        return {sku: shares[own] for sku, own in lists.items()}

    def _read(self, kind: Kind) -> dict[str, list[_Part]]:
        c, spans, parts = watched.c, defaultdict(list), defaultdict(list)
        query = select(c.place, c.category, c.skus, c.start, c.until).where(c.kind == kind, *self._during)
        for place, category, skus, start, until in self._connection.execute(query.order_by(c.until)).all():
            spans[place, category, skus].append((start, until))
        for (place, category, skus), own in sorted(spans.items(), key=lambda part: part[1][-1][1]):
            parts[place].append(_Part(category, skus, np.array(own)))
        return parts
