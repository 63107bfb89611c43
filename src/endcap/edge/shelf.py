"""A live smart shelf. An event is told as soon as the weight is steady, and corrected if later evidence differs."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import datetime

from pydantic import BaseModel

from endcap.baskets.shelf import SmartShelf
from endcap.core.baskets import Baskets, Sensor, ShelfEvent
from endcap.core.events import ActionEvent, Event, Withdrawal
from endcap.core.scales import WeightChange
from endcap.core.tracks import Span, Tracks
from endcap.edge.buffer import Reading
from endcap.edge.view import CONTEXT_S, View
from endcap.scales.as_events import ShelfEvents
from endcap.scales.layout import Layout

REPLAYED_S, _OPEN_S, _RESET_S, _SECOND_LOOK_S = 120.0, 90.0, 60.0, 8.0
"""How much a restart reads again; how long an event may still change; how far back a clock must jump to be believed."""


class _Told(BaseModel):
    event: ActionEvent
    span: Span
    withdrawn: bool = False


class Memory(BaseModel):
    """What outlasts a restart."""

    changes: list[WeightChange] = []
    told: dict[str, _Told] = {}
    closed: dict[str, float] = {}
    """By bin, the time up to which events are final."""
    covered: float = 0
    openings: dict[str, tuple[str | None, int | None]] = {}
    taken: dict[str, int] = {}
    """By bin, the units gone since its opening count was last edited."""


class ClockResetError(Exception):
    pass


class LiveShelf:
    def __init__(self, layout: Layout, events: ShelfEvents, memory: Memory, view: View) -> None:
        self._shelf, self._events = SmartShelf(layout), events
        self._bins, self.memory, self._view = {bin.id: bin for bin in layout.bins}, memory, view
        openings = {bin.id: (bin.sku, bin.count) for bin in layout.bins}
        memory.taken = {b: memory.taken[b] if memory.openings.get(b) == openings[b] else 0 for b in openings}
        memory.openings, memory.changes = openings, [change for change in memory.changes if change.bin in openings]
        self._known = {change.bin: change.end for change in memory.changes}
        self.latest, self._stock = dict[str, float](), dict[str, tuple[int | None, Sensor]]()
        self._looked: object = None
        self._stocked = 0.0

    def add(self, readings: Iterable[Reading]) -> None:
        by_bin = defaultdict[str, dict[float, float]](dict)
        for bin, time, grams in readings:
            if time < self.latest.get(bin, 0) - _RESET_S:
                raise ClockResetError
            if bin in self._bins and time > self.latest.get(bin, 0):
                by_bin[bin][time] = grams
        for bin, own in by_bin.items():
            self.latest[bin] = max(own)
            self.memory.changes += self._unknown(self._shelf.scales.add(bin, list(own), list(own.values())))

    def news(self, heartbeat: bool) -> list[Event]:
        """A heartbeat also tells the coverage, and lets old events go."""
        if (span := (scales := self._shelf.scales).span) is None:
            return []
        changes = sorted(self.memory.changes + self._unknown(scales.unsettled()), key=lambda c: (c.time, c.bin))
        fresh = any(span.end - change.end < _SECOND_LOOK_S for change in changes)
        # The camera is a little behind the scales, so a new event is looked at again each second.
        if self._looked == (looked := (changes, fresh and self._view.is_fed and span.end // 1)) and not heartbeat:
            return []
        self._looked, logs = looked, scales.logs()
        baskets = self._shelf.explain(changes, logs, self._view.tracks() if changes else Tracks.joined([]))
        sensors = {spot.bin: spot.sensor for spot in baskets.hot_spots}
        sensors |= {log.bin: "ok" for log in logs if sensors[log.bin] == "gaps"}
        sensors |= {log.bin: "no_data" for log in logs if log.silences and log.silences[-1].end == span.end}
        news = [*self._corrections(baskets), *self._stock_news(sensors)]
        if heartbeat:
            news += self._renamings()
            news += self._events.coverage(Span(max(span.start, self.memory.covered), span.end), logs, sensors)
            self._close(span.end)
        return news

    def _unknown(self, changes: list[WeightChange]) -> list[WeightChange]:
        """A restart reads again what was settled before it."""
        return [change for change in changes if change.time > self._known.get(change.bin, 0)]

    def _corrections(self, baskets: Baskets) -> Iterator[Event]:
        unmatched, closed = dict(self.memory.told), self.memory.closed
        tracks = {shopper.shopper: shopper.tracks for shopper in baskets.shoppers}
        for found in baskets.events:
            old = _same(found, unmatched)
            if (old.span.end if old else found.end) <= closed.get(found.bin, 0):
                continue
            shopper = self._view.shopper(tracks[found.shopper]) if found.shopper else None
            event = self._events.action(found, shopper)
            if old:
                # The tracks from before a restart are gone, but not what they showed.
                shopper = old.event.shopper if found.time < self._view.since else shopper
                event = event.model_copy(update={"id": old.event.id, "shopper": shopper})
                if not old.withdrawn and _gist(event) == _gist(old.event):
                    old.span = Span(found.start, found.end)
                    continue
            yield self._tell(_Told(event=event, span=Span(found.start, found.end)))
        for old in unmatched.values():
            if not old.withdrawn and old.span.end > closed.get(old.event.bin or "", 0) and old.event.bin in self.latest:
                yield self._tell(old.model_copy(update={"withdrawn": True}))

    def _renamings(self) -> Iterator[Event]:
        """Only when a track ends is it known as whose trip it belongs."""
        for told in list(self.memory.told.values()):
            if not told.withdrawn and (key := told.event.shopper) and (joined := self._view.renamed(key)) != key:
                yield self._tell(_Told(event=told.event.model_copy(update={"shopper": joined}), span=told.span))

    def _tell(self, new: _Told) -> Event:
        if old := self.memory.told.get(new.event.id):
            new.event = new.event.model_copy(update={"revision": old.event.revision + 1})
        self.memory.told[(event := new.event).id], bin = new, self._bins[new.event.bin or ""]
        for sign, told in ((-1, old), (1, new)):
            if told and not told.withdrawn and told.event.sku == bin.sku:
                self.memory.taken[bin.id] += sign * (told.event.units or 0)
        return Withdrawal(**event.model_dump(include={"id", "revision", "time", "source"})) if new.withdrawn else event

    def _stock_news(self, sensors: dict[str, Sensor]) -> Iterator[Event]:
        """By this computer's clock, since the newest wins and the scales' clock may be set back."""
        for id, bin in self._bins.items():
            known = bin.count is not None and bin.unit_grams and sensors[id] == "ok"
            state = (bin.count or 0) - self.memory.taken[id] if known else None, sensors[id]
            if self._stock.get(id) != state:
                self._stock[id] = state
                self._stocked = max(datetime.now().timestamp(), self._stocked + 0.002)
                yield self._events.stock(id, self._stocked, *state)

    def _close(self, now: float) -> None:
        memory = self.memory
        memory.closed |= {bin: latest - _OPEN_S for bin, latest in self.latest.items()}
        memory.covered = now

        def needed(bin: str | None, end: float) -> bool:
            return end > min(now - CONTEXT_S, self.latest.get(bin or "", math.inf) - 2 * REPLAYED_S)

        memory.changes = [change for change in memory.changes if needed(change.bin, change.end)]
        memory.told = {id: told for id, told in memory.told.items() if needed(told.event.bin, told.span.end)}
        self._shelf.scales.forget(now - CONTEXT_S)


def _same(found: ShelfEvent, told: dict[str, _Told]) -> _Told | None:
    """Takes out the event that was told about this disturbance of this bin."""
    for id, old in sorted(told.items(), key=lambda item: item[1].withdrawn):
        if old.event.bin == found.bin and old.span.start <= found.end and found.start <= old.span.end:
            return told.pop(id)
    return None


def _gist(event: ActionEvent) -> object:
    return event.kind, event.sku, event.units, event.shopper
