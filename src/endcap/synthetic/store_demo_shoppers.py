"""The demo store's shoppers. Simulated tracks, reaches and weights go through what `endcap watch` runs."""

import heapq
import secrets
import threading
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from datetime import date, datetime, timedelta
from datetime import time as clock
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from sqlalchemy import select

from endcap.core.events import Event
from endcap.core.tracks import Span, Tracks
from endcap.core.traffic import Parting, Recording, Step
from endcap.edge.camera import LiveCamera
from endcap.edge.shoppers import Shoppers
from endcap.shoppers.as_events import CameraEvents
from endcap.shoppers.journeys import JourneyRules
from endcap.store.database import Database
from endcap.store.schema import products
from endcap.store.shoppers.ingest import add_events
from endcap.store.shoppers.rules import Rules, save_rules
from endcap.store.shoppers.till import save_sales
from endcap.store.stores import Store, bays_of
from endcap.synthetic.chance import Dice
from endcap.synthetic.live_shelf import PlayedShelf
from endcap.synthetic.shopping import DOOR, SIZE_WH, Shopping, Walk

_DAYS, _PROMOTED_DAYS, _OPENS, _CLOSES = 14, 7, 8, 21
_ARRIVALS = 2, 4, 6, 8, 9, 7, 4, 4, 6, 10, 11, 7, 3
"""On a weekday, in each opening hour."""
_JOURNEYS = JourneyRules(entrances=(f"{DOOR}/door",), appearance=True, remember_hours=48)
_NOBODY = Tracks.joined([])


def fill(database: Database, store: Store) -> None:
    """Two weeks up to now, with a promotion in the second, one outage, and the till's figures."""
    start = store.start_of(store.day_of() - timedelta(_DAYS)).timestamp()
    events = list((cameras := _Cameras(database, store, start, seed=1)).until(time.time()))
    dice = Dice(2)
    sales = {
        key: sum(dice.chance(0.96) for _ in range(n)) for key, n in cameras.sold.items() if key[0] < store.day_of()
    }
    with database.writing() as connection:
        save_rules(connection, store, Rules(opens=clock(_OPENS), closes=clock(_CLOSES)))
        add_events(connection, store, events)
        save_sales(connection, store, sales)


def play(database: Database, store: Store, stop: threading.Event) -> None:
    """Keeps the cameras and a weighed display running, for the live page."""
    cameras, shelf = _Cameras(database, store, time.time(), seed=int(time.time())), PlayedShelf("Endcap")
    while not stop.wait(0.5):
        if events := [*cameras.until(time.time()), *shelf.until(time.time())]:
            with database.writing() as connection:
                add_events(connection, store, events)


class _Cameras:
    def __init__(self, database: Database, store: Store, start: float, seed: int) -> None:
        with database.reading() as connection:
            skus = select(products.c.sku).order_by(products.c.sku)
            bays = {
                bay.name: list(connection.scalars(skus.where(products.c.category == bay.category)))
                for bay in bays_of(connection, store)
            }
        with TemporaryDirectory() as folder:
            self._shopping, shoppers = Shopping(bays, Path(folder), seed), Shoppers(_JOURNEYS)
            self._live = {
                name: LiveCamera(CameraEvents(name, camera, secrets.token_hex(8), start), shoppers)
                for name, camera in self._shopping.cameras.items()
            }
        self._store, self._start, self._dice, self._bays = store, start, Dice(seed), list(bays)
        self._waiting, self._order, self._hour = list[tuple[float, int, Walk]](), count(), start // 3600 * 3600
        outage = (_DAYS - 3) * 86_400 + 11 * 3600
        self._outages = {name: (Span(outage, outage + 4 * 3600),) for name in list(self._live)[-1:]}
        self.sold = Counter[tuple[date, str]]()

    def until(self, now: float) -> Iterator[Event]:
        while self._hour < now:
            self._arrivals(datetime.fromtimestamp(self._hour, self._store.zone))
            self._hour += 3600
        while self._waiting and self._waiting[0][0] < now:
            end, _, walk = heapq.heappop(self._waiting)
            self.sold.update((datetime.fromtimestamp(end, self._store.zone).date(), sku) for sku in walk.bought)
            if not any(span.start < end - self._start < span.end for span in self._outages.get(walk.camera, ())):
                reaches = tuple(replace(reach, time_s=reach.time_s - self._start) for reach in walk.reaches)
                parting = Parting(int(walk.rows.ids[0]), walk.look)
                yield from self._news(walk.camera, Step(end - self._start, walk.rows, _NOBODY, reaches, (parting,)))
        for camera in self._live:
            yield from self._news(camera, Step(now - self._start, _NOBODY, _NOBODY, (), ()))

    def _arrivals(self, hour: datetime) -> None:
        if _OPENS <= hour.hour < _CLOSES:
            pulls = dict(zip(self._bays, np.resize((0.62, 0.4, 0.5, 0.7), len(self._bays)).tolist(), strict=True))
            pulls[self._bays[0]] += 0.22 * ((self._store.day_of() - hour.date()).days < _PROMOTED_DAYS)
            usual = _ARRIVALS[hour.hour - _OPENS] * (1.4 if hour.weekday() == 5 else 1)
            for _ in range(round(usual * self._dice.uniform(0.7, 1.3))):
                if (arrival := hour.timestamp() + self._dice.uniform(0, 3600)) > self._start:
                    for walk in self._shopping.trip(arrival, pulls):
                        heapq.heappush(self._waiting, (walk.rows.times[-1], next(self._order), walk))

    def _news(self, camera: str, step: Step) -> list[Event]:
        recording = Recording(camera, *SIZE_WH, 0, step.time_s + 1, self._start, self._outages.get(camera, ()))
        return self._live[camera].news(step, lambda: recording)
