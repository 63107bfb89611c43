"""The present: what is in baskets and in bins, and which sensors are running."""

import time
from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

from pydantic import BaseModel
from sqlalchemy import Connection, Table, select

from endcap.core.baskets import Sensor
from endcap.core.events import ActionEvent, CoverageEvent, StockEvent
from endcap.store.database import upsert
from endcap.store.shoppers.schema import bins, events, sensors
from endcap.store.shoppers.stays import units_of
from endcap.store.stores import Store

BASKET_S, SILENT_S, _FORGOTTEN_S, _MOST_ACTIONS = 900, 60, 30 * 86_400, 500


class LiveBasket(BaseModel):
    shopper: str | None
    """Empty for what was taken by nobody in particular."""
    zone: str
    """Of the latest action."""
    time: datetime
    units: dict[str, int]
    """By SKU, or by bin where the product is not known."""


class LiveBin(BaseModel):
    source: str
    bin: str
    sku: str | None
    count: int | None
    sensor: Sensor
    time: datetime


class LiveSensor(BaseModel):
    source: str
    heard: datetime
    running: bool


class Live(BaseModel):
    baskets: list[LiveBasket]
    stock: list[LiveBin]
    sensors: list[LiveSensor]


def live(connection: Connection, store: Store) -> Live:
    """A basket shows until its shopper leaves the store, or for 15 minutes after their last action."""
    running = {sensor.source: sensor for sensor in sensor_states(connection, store)}
    stock = []
    for row in connection.execute(select(bins).where(bins.c.store_id == store.id).order_by(bins.c.source, bins.c.bin)):
        silent = row.source in running and not running[row.source].running
        if row.time > time.time() - _FORGOTTEN_S or row.source in running:
            stock.append(LiveBin.model_validate(row._asdict() | {"sensor": "no_data" if silent else row.sensor}))
    return Live(baskets=_baskets(connection, store), stock=stock, sensors=list(running.values()))


def sensor_states(connection: Connection, store: Store) -> list[LiveSensor]:
    now = time.time()
    query = select(sensors).where(sensors.c.store_id == store.id, sensors.c.time > now - _FORGOTTEN_S)
    rows = connection.execute(query.order_by(sensors.c.source))
    return [LiveSensor(source=row.source, heard=row.time, running=row.time > now - SILENT_S) for row in rows]


def note_heartbeats(connection: Connection, store: Store, told: Sequence[CoverageEvent]) -> None:
    latest = {event.source: event.until for event in sorted(told, key=lambda event: event.until)}
    _keep_newest(connection, store, sensors, [{"source": source, "time": until} for source, until in latest.items()])


def note_stock(connection: Connection, store: Store, told: Sequence[StockEvent]) -> None:
    _keep_newest(connection, store, bins, [event.model_dump(include=set(bins.c.keys())) for event in told])


def _keep_newest(connection: Connection, store: Store, table: Table, rows: list[dict[str, Any]]) -> None:
    if rows:
        insert = upsert(connection, table)
        newer = insert.on_conflict_do_update(
            index_elements=table.primary_key, set_=insert.excluded, where=insert.excluded.time >= table.c.time
        )
        connection.execute(newer, [row | {"store_id": store.id} for row in rows])


def _baskets(connection: Connection, store: Store) -> list[LiveBasket]:
    c, here = events.c, events.c.store_id == store.id
    recent = select(c.shopper, c.body).where(here, c.type == "shelf", c.time > time.time() - BASKET_S)
    rows = connection.execute(recent.order_by(c.time.desc()).limit(_MOST_ACTIONS)).all()
    theirs = select(c.shopper, c.type, c.body).where(here, c.shopper.in_({row.shopper for row in rows} - {None}))
    named = connection.execute(theirs).all()
    left, actions = {row.shopper for row in named if row.type == "trip"}, defaultdict(list)
    for row in (
        *(r for r in named if r.type == "shelf" and r.shopper not in left),
        *(r for r in rows if not r.shopper),
    ):
        action = ActionEvent.model_validate_json(row.body)
        actions[action.shopper or (action.zone,)].append(action)
    baskets = []
    for own in actions.values():
        units, last = Counter[str](), max(own, key=lambda action: action.time)
        for action in own:
            units[action.sku or action.bin or action.zone] += units_of(action)
        if +units:
            moment = datetime.fromtimestamp(last.time, UTC)
            baskets.append(LiveBasket(shopper=last.shopper, zone=last.zone, time=moment, units=+units))
    return sorted(baskets, key=lambda basket: basket.time, reverse=True)
