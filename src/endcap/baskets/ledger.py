"""Adds shelf events up. Opening stock and refills always equal the closing stock and what is in baskets."""

from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from endcap.core.baskets import BasketLine, HotSpot, ProductInterest, Sensor, ShelfEvent, Shopper, StockLine
from endcap.core.scales import BinLog
from endcap.scales.layout import Bin

_LEAST_REFILL, _REFILL_PAUSE_S, _UNNAMED_HELD_S = 3, 30.0, 600.0


def with_refills(events: list[ShelfEvent], bins: Mapping[str, Bin]) -> list[ShelfEvent]:
    """Several units of a bin's own product that nobody had taken, at once or in quick succession, are a refill."""
    held: dict[tuple[int | None, str], deque[float]] = defaultdict(deque)
    runs: dict[str, list[list[int]]] = defaultdict(list)
    for number, event in enumerate(events):
        product, units = event.sku or event.bin, event.units or 0
        own, loose = held[event.shopper, product], held[None, product]
        while loose and event.time - loose[0] > _UNNAMED_HELD_S:
            loose.popleft()
        if units > 0:
            own.extend([event.time] * min(units, 1000))
        elif source := next((s for s in (own, loose) if 0 < -units <= len(s)), None):
            for _ in range(-units):
                source.pop()
        elif units and event.sku == bins[event.bin].sku:
            if not runs[event.bin] or event.time - events[runs[event.bin][-1][-1]].time > _REFILL_PAUSE_S:
                runs[event.bin].append([])
            runs[event.bin][-1].append(number)
    long = (run for some in runs.values() for run in some if -sum(events[n].units or 0 for n in run) >= _LEAST_REFILL)
    refills = {number for run in long for number in run}
    return [replace(event, kind="refill") if number in refills else event for number, event in enumerate(events)]


def basket_lines(events: Sequence[ShelfEvent]) -> tuple[BasketLine, ...]:
    moved: dict[tuple[int | None, str], Counter[str]] = defaultdict(Counter)
    for event in events:
        if event.sku and event.units and event.kind != "refill":
            moved[event.shopper, event.sku][event.kind] += abs(event.units)
    lines = [BasketLine(*key, n["pick_up"] - n["put_back"], n["pick_up"], n["put_back"]) for key, n in moved.items()]
    return tuple(sorted(lines, key=lambda line: (line.shopper is None, line.shopper, line.sku)))


def with_actions(shoppers: Iterable[Shopper], events: Sequence[ShelfEvent]) -> tuple[Shopper, ...]:
    kinds = Counter((event.shopper, event.kind) for event in events)
    return tuple(
        replace(one, pick_ups=kinds[n, "pick_up"], put_backs=kinds[n, "put_back"], touches=kinds[n, "touch"])
        for one in shoppers
        for n in [one.shopper]
    )


def stock_lines(
    events: Sequence[ShelfEvent], bins: Mapping[str, Bin], sensors: Mapping[str, Sensor]
) -> tuple[StockLine, ...]:
    moved = {bin.id: defaultdict[str | None, Counter[str]](Counter, {bin.sku: Counter()}) for bin in bins.values()}
    for event in events:
        if event.units:
            moved[event.bin][event.sku][event.kind] += abs(event.units)
    lines = []
    for bin in bins.values():
        for sku, n in moved[bin.id].items():
            opening, sensor = bin.count if sku == bin.sku else 0, sensors[bin.id]
            counted = sensor == "camera" or (bin.unit_grams is not None and (sensor in ("ok", "gaps") or n.total() > 0))
            taken, back, refilled = (n[kind] if counted else None for kind in ("pick_up", "put_back", "refill"))
            refilled = None if sensor == "camera" else refilled  # It sees a refill, but not of how many.
            change = n["refill"] + n["put_back"] - n["pick_up"]
            count = opening + change if opening is not None and counted and sensor != "frozen" else None
            lines.append(StockLine(bin.id, sku, opening, taken, back, refilled, count, sku != bin.sku, sensor))
    return tuple(lines)


def product_interest(events: Sequence[ShelfEvent]) -> tuple[ProductInterest, ...]:
    """The most often returned come first."""
    moved: dict[str, Counter[str]] = defaultdict(Counter)
    in_hand: dict[tuple[int | None, str], deque[float]] = defaultdict(deque)
    held: dict[str, list[float]] = defaultdict(list)
    for event in events:
        if event.sku and event.units and event.kind != "refill":
            moved[event.sku][event.kind] += abs(event.units)
            since = in_hand[event.shopper, event.sku]
            since.extend([event.time] * min(event.units, 1000) * (event.shopper is not None))
            held[event.sku] += [event.time - since.popleft() for _ in range(min(-event.units, len(since)))]
    products = [
        ProductInterest(
            sku,
            n["pick_up"],
            n["put_back"],
            round(n["put_back"] / n["pick_up"], 3) if n["pick_up"] else None,
            round(sum(held[sku]) / len(held[sku]), 1) if held[sku] else None,
        )
        for sku, n in moved.items()
    ]
    return tuple(sorted(products, key=lambda product: (-(product.return_rate or 0), product.sku)))


def hot_spots(
    events: Sequence[ShelfEvent], logs: Sequence[BinLog], sensors: Mapping[str, Sensor]
) -> tuple[HotSpot, ...]:
    """The busiest bins come first."""
    kinds = Counter((event.bin, event.kind) for event in events)
    shoppers = Counter(bin for bin, _ in {(e.bin, e.shopper) for e in events if e.shopper and e.kind != "refill"})
    bad = Counter({log.bin: log.bad_samples for log in logs})
    spots = [
        HotSpot(b, kinds[b, "pick_up"], kinds[b, "put_back"], kinds[b, "touch"], shoppers[b], sensor, bad[b])
        for b, sensor in sensors.items()
    ]
    return tuple(sorted(spots, key=lambda spot: -spot.pick_ups - spot.put_backs - spot.touches))
