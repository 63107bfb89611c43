"""A camera's reaches as shelf events and baskets."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from endcap.baskets import ledger
from endcap.baskets.places import Places
from endcap.core.baskets import Baskets, Sensor, ShelfEvent, Shopper
from endcap.core.tracks import Span
from endcap.core.traffic import Reach, Traffic
from endcap.io.folders import PathLike
from endcap.scales.layout import Bin
from endcap.shoppers.camera import Camera, camera_from

_UNITS = {"pick_up": 1, "put_back": -1, "touch": 0}
_SLIP_ALONG, _SLIP_MM, _ON_A_BORDER = 0.012, 30, 0.7


def wall_events(reaches: Iterable[Reach], places: Places, start: float = 0) -> list[ShelfEvent]:
    """A reach of unknown kind is a touch with no units. A take counts as one unit."""
    held, events = defaultdict[int | None, Counter[str | None]](Counter), []
    for reach in reaches:
        height, own = reach.height_mm, held[reach.track] if reach.track else Counter[str | None]()
        bin, units = places.at(reach.wall, reach.along, height), _UNITS.get(reach.kind)
        sku, kind = bin.sku, "touch" if reach.kind == "unknown" else reach.kind
        if kind == "put_back" and not own[sku] and (others := list(+own)):
            sku = others[0] if len(others) == 1 else None
        own[sku] = max(0, own[sku] + (units or 0))
        nearby = {
            places.at(reach.wall, reach.along + way * _SLIP_ALONG, height and height + rise * _SLIP_MM).sku
            for way, rise in ((-1, 0), (1, 0), (0, -1), (0, 1))
        }
        confidence = round(reach.confidence * (1 if nearby == {bin.sku} else _ON_A_BORDER), 3)
        time, began, ended = (round(start + seconds, 3) for seconds in (reach.time_s, reach.start_s, reach.end_s))
        shopper = None if kind == "refill" else reach.track
        events.append(
            ShelfEvent(time, kind, bin.id, sku, units, None, reach.track, shopper, confidence, began, ended, (), height)
        )
    return events


def wall_baskets(traffic: Traffic, camera: Camera | PathLike, places: Places | None = None) -> Baskets:
    """Each track but the staff's is one shopper."""
    places, start = places or Places(camera_from(camera)), traffic.recording.start or 0
    events = wall_events(traffic.reaches, places, start)
    shoppers = [
        Shopper(track, (track,), round(float(own.times[0]), 3), round(float(own.times[-1]), 3))
        for track, own in traffic.tracks.one_by_one()
        if track not in traffic.staff
    ]
    span = Span(start, start + traffic.recording.duration_s)
    return summed(Baskets((), (), tuple(shoppers), (), (), (), (), span, None, traffic.warnings), events, places.bins)


def summed(frame: Baskets, events: Sequence[ShelfEvent], bins: Mapping[str, Bin]) -> Baskets:
    """`frame`'s shoppers, logs and sensors, with everything added up again from these events."""
    sensors: dict[str, Sensor] = dict.fromkeys(bins, "camera")
    sensors |= {spot.bin: spot.sensor for spot in frame.hot_spots}
    return replace(
        frame,
        events=tuple(events),
        lines=ledger.basket_lines(events),
        shoppers=ledger.with_actions(frame.shoppers, events),
        stock=ledger.stock_lines(events, bins, sensors),
        products=ledger.product_interest(events),
        hot_spots=ledger.hot_spots(events, frame.logs, sensors),
    )
