"""What a smart shelf saw, as events for the store."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from endcap.core.baskets import Sensor, ShelfEvent
from endcap.core.events import ActionEvent, CoverageEvent, StockEvent, key_of
from endcap.core.scales import BinLog
from endcap.core.spans import without
from endcap.core.tracks import Span
from endcap.scales.layout import Layout


class ShelfEvents:
    """An id is the run, the bin, and the moment."""

    def __init__(
        self, source: str, layout: Layout, run: str, zone: str | None = None, categories: Mapping[str, str] = {}
    ) -> None:
        """`zone` and `categories` are the camera's, and hold where the layout names none."""
        self._source, self._run = source, run
        self._bins = {bin.id: bin for bin in layout.bins}
        self.zones = {bin.id: bin.zone or layout.zone or zone or source for bin in layout.bins}
        named = {zone: layout.category or categories.get(zone) for zone in self.zones.values()}
        self._categories = {zone: category for zone, category in named.items() if category}

    def action(self, event: ShelfEvent, shopper: str | None) -> ActionEvent:
        return ActionEvent(
            id=self.id_of(("bin", event.bin), event.start),
            time=event.time,
            source=self._source,
            shopper=shopper,
            zone=self.zones[event.bin],
            category=self._categories.get(self.zones[event.bin]),
            kind=event.kind,
            bin=event.bin,
            sku=event.sku or None,
            units=event.units,
            grams=event.grams,
            height=self._bins[event.bin].height,
            confidence=event.confidence,
        )

    def stock(self, bin: str, time: float, count: int | None, sensor: Sensor) -> StockEvent:
        id, sku = self.id_of(("stock", bin), time), self._bins[bin].sku or None
        return StockEvent(id=id, time=time, source=self._source, bin=bin, sku=sku, count=count, sensor=sensor)

    def coverage(self, span: Span, logs: Sequence[BinLog], sensors: Mapping[str, Sensor]) -> Iterator[CoverageEvent]:
        """Bins that worked through the same stretch share an event."""
        working = defaultdict[Span, dict[str, dict[str | None, None]]](dict)
        for log in logs:
            faults = (*log.silences, *(log.constant if sensors[log.bin] == "frozen" else ()))
            for stretch in without(span, faults) if log.samples else ():
                working[stretch].setdefault(self.zones[log.bin], {})[self._bins[log.bin].sku or None] = None
        for stretch, shelves in working.items():
            yield CoverageEvent(
                id=f"{self.id_of('coverage', stretch.start)}-{stretch.end:.3f}",
                time=stretch.start,
                until=stretch.end,
                source=self._source,
                shelves={zone: tuple(skus) for zone, skus in shelves.items()},
                categories=self._categories,
            )

    def id_of(self, place: object, time: float) -> str:
        return f"{self._run}:{key_of(place)[:8]}:{time:.3f}"
