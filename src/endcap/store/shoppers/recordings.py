"""Writes the results of recordings into the store. A second run takes the place of the first."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import PurePath
from zoneinfo import ZoneInfo

import numpy as np
from sqlalchemy import Connection, select

from endcap.baskets.as_events import WallEvents
from endcap.core.baskets import Baskets
from endcap.core.errors import EndcapError
from endcap.core.events import Event, Receipt, Withdrawal, key_of, storable
from endcap.core.spans import without
from endcap.core.tracks import Span
from endcap.core.traffic import Traffic
from endcap.scales.as_events import ShelfEvents
from endcap.scales.layout import Layout
from endcap.shoppers.as_events import CameraEvents
from endcap.shoppers.camera import Camera
from endcap.store.database import Database
from endcap.store.shoppers.ingest import add_events, digest, lock, stored_events
from endcap.store.shoppers.schema import events, spent_ids
from endcap.store.stores import Store, all_stores, save_store, store_key

_PRESENCE_S, _SAME_TAKE_S = 900, 1.5
_log = logging.getLogger(__name__)


def record_traffic(
    database: Database, store: str, traffic: Traffic, camera: Camera, name: str | None = None
) -> Receipt:
    """Crossings, visits, takes at walls, the heat map and the coverage. `name` is the camera's.

    A recording is known by that name, its file's name and its start. A new store is made, in the camera's time zone.
    """
    with storable():
        return _record(database, store, camera.timezone, *_of_traffic(traffic, camera, name))


def record_baskets(
    database: Database,
    store: str,
    baskets: Baskets,
    layout: Layout | None,
    name: str | None = None,
    traffic: Traffic | None = None,
    camera: Camera | None = None,
    camera_name: str | None = None,
) -> Receipt:
    """Takes, closing stock and coverage. A log is known by the shelf's `name` and the time of its first reading.

    With the `traffic` that named its shoppers, that is recorded too, and takes and visits are joined.
    """
    found, places, camera = list[Event](), set[str](), camera or Camera()
    with storable():
        if layout:
            seen = _camera_events(traffic, camera, camera_name) if traffic else None
            found, places = _of_baskets(baskets, layout, name or "shelf", traffic, seen)
        if traffic:
            weighed = np.array([event.time for event in found if event.type == "shelf"])
            weighed += (baskets.clock_offset_s or 0) - (traffic.recording.start or 0)
            others = (reach for reach in traffic.reaches if not (abs(weighed - reach.time_s) < _SAME_TAKE_S).any())
            more, more_places = _of_traffic(replace(traffic, reaches=tuple(others)), camera, camera_name)
            found, places = found + more, places | more_places
        return _record(database, store, (layout and layout.timezone) or camera.timezone, found, places)


def _of_traffic(traffic: Traffic, camera: Camera, name: str | None) -> tuple[list[Event], set[str]]:
    told, recording, shopper = _camera_events(traffic, camera, name), traffic.recording, partial(_shopper, traffic)
    walls, tracks = WallEvents(told), traffic.tracks[~np.isin(traffic.tracks.ids, traffic.staff)]
    found: list[Event] = [*told.crossings(traffic.crossings, shopper), *told.visits(traffic.visits, shopper)]
    found += walls.actions(traffic.reaches, shopper)
    found += map(walls.coverage, without(Span(0, recording.duration_s), recording.outages))
    for start in range(0, int(recording.duration_s) + 1, _PRESENCE_S):
        span = Span(start, min(start + _PRESENCE_S, recording.duration_s))
        own = tracks.between(told.start + span.start, told.start + span.end)
        found.append(told.presence(own, span, (recording.width, recording.height)))
    shapes = (("line", camera.lines), ("zone", camera.zones), ("wall", camera.walls))
    return found, {told.id_of(kind, shape.name, 0) for kind, some in shapes for shape in some}


def _of_baskets(
    baskets: Baskets, layout: Layout, name: str, traffic: Traffic | None, seen: CameraEvents | None
) -> tuple[list[Event], set[str]]:
    run = key_of(name, round(baskets.span.start, 1))
    told = ShelfEvents(name, layout, run, seen.only_zone if seen else None, seen.categories if seen else {})
    shopper = partial(_shopper, traffic) if traffic else partial(key_of, run, list(told.zones))
    keys: dict[int | None, str] = {one.shopper: shopper(one.tracks[0]) for one in baskets.shoppers}
    found: list[Event] = [told.action(e, keys.get(e.shopper)) for e in baskets.events if e.bin in told.zones]
    stock = (line for line in baskets.stock if line.bin in told.zones and not line.misplaced)
    found += [told.stock(line.bin, baskets.span.end, line.count, line.sensor) for line in stock]
    found += told.coverage(baskets.span, baskets.logs, {spot.bin: spot.sensor for spot in baskets.hot_spots})
    return found, {told.id_of(("bin", bin), 0) for bin in told.zones}


def _camera_events(traffic: Traffic, camera: Camera, name: str | None) -> CameraEvents:
    if (start := traffic.recording.start) is None:
        raise EndcapError(
            f"{traffic.recording.source}: the store needs to know when it began; set start in camera.toml"
        )
    run = key_of(name, PurePath(traffic.recording.source).name, round(start, 1))
    return CameraEvents(name or "camera", camera, run, start)


def _shopper(traffic: Traffic, track: int) -> str:
    return key_of(PurePath(traffic.recording.source).name, traffic.recording.start, len(traffic.tracks), track)


def _record(database: Database, key: str, zone: ZoneInfo | None, found: list[Event], places: set[str]) -> Receipt:
    """`places` has an id for each line, zone, wall and bin, since one may now have no events."""
    by_place = defaultdict(list, {id.rpartition(":")[0]: list[Event]() for id in places})
    for event in found:
        by_place[event.id.rpartition(":")[0]].append(event)
    with database.writing() as connection:
        is_new = store_key(key) not in {store.key for store in all_stores(connection)}
        lock(connection, store := save_store(connection, key, **({"timezone": zone.key} if is_new and zone else {})))
        changes = {place: _changes(connection, store, f"{place}:", own) for place, own in by_place.items()}
        if None in changes.values():
            _log.warning("this recording was stored before, and its events have expired; what it added then stands")
        stored = add_events(connection, store, [event for own in changes.values() for event in own or ()]).stored
    return Receipt(stored=stored, repeated=max(0, len(found) - stored))


def _changes(connection: Connection, store: Store, prefix: str, found: Sequence[Event]) -> list[Event] | None:
    """For one place of one recording. None if its earlier events can no longer be taken back."""
    half, spent = digest(prefix)[:8], spent_ids.c
    expired = select(spent.digest).where(spent.store_id == store.id, spent.digest.between(half, half + b"\xff" * 8))
    if connection.scalar(expired.limit(1)):
        return None
    old = {
        event.id: event for event in stored_events(connection, store, events.c.id > prefix, events.c.id < f"{prefix}~")
    }
    gone = (Withdrawal(id=id, time=event.time, source=event.source) for id, event in old.items())
    changes = []
    for id, event in ({event.id: event for event in (*gone, *found)}).items():
        if id not in old:
            changes.append(event)
        elif event.model_copy(update={"revision": old[id].revision}) != old[id]:
            changes.append(event.model_copy(update={"revision": old[id].revision + 1}))
    return changes
