"""Where sensors report, and what they show now."""

from collections.abc import Iterator
from dataclasses import dataclass

from fastapi import APIRouter, Request, Response
from prometheus_client import CollectorRegistry, Counter
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from endcap.core.events import Batch, Receipt
from endcap.store.database import Database
from endcap.store.shoppers.ingest import add_events
from endcap.store.shoppers.live import Live, live, sensor_states
from endcap.store.shoppers.scope import product_names
from endcap.store.stores import all_stores
from endcap.web.access import Db, Readable, Writable
from endcap.web.pages import page

router = APIRouter(tags=["Sensors"])
_MOST_BINS_SHOWN = 200


@router.post("/api/stores/{store}/events")
def post_events(batch: Batch, store: Writable, database: Db, request: Request) -> Receipt:
    """The answer comes once the events are on disk. Without one, send the batch again: nothing is counted twice."""
    with database.writing() as connection:
        receipt = add_events(connection, store, batch.events)
    for outcome, count in receipt:
        request.app.state.events.labels(outcome).inc(count)
    return receipt


@router.get("/api/stores/{store}/live")
def get_live(store: Readable, database: Db) -> Live:
    """Baskets, stock and sensors now."""
    with database.reading() as connection:
        return live(connection, store)


@router.get("/stores/{store}/live", include_in_schema=False)
def live_page(request: Request, store: Readable, database: Db) -> Response:
    with database.reading() as connection:
        now, names = live(connection, store), product_names(connection)
    bins = sorted(now.stock, key=lambda bin: (bin.sensor == "ok", bin.count is None, bin.count))[:_MOST_BINS_SHOWN]
    return page(request, "shoppers/live.html", live=now, names=names, bins=bins)


def event_metrics(registry: CollectorRegistry, database: Database) -> Counter:
    registry.register(_Heartbeats(database))
    return Counter("endcap_events", "Events taken in.", ["outcome"], registry=registry)


@dataclass(eq=False)
class _Heartbeats(Collector):
    database: Database

    def collect(self) -> Iterator[GaugeMetricFamily]:
        name, meaning = "endcap_sensor_heard_timestamp_seconds", "The end of a sensor's latest coverage."
        heard = GaugeMetricFamily(name, meaning, labels=["store", "sensor"])
        with self.database.reading() as connection:
            for store in all_stores(connection):
                for sensor in sensor_states(connection, store):
                    heard.add_metric([store.key, sensor.source], sensor.heard.timestamp())
        yield heard
