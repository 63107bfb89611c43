"""Health and Prometheus metrics."""

import time
from dataclasses import dataclass
from functools import partial
from typing import Any

from fastapi import APIRouter, FastAPI, HTTPException, Request, Response
from prometheus_client import (
    CONTENT_TYPE_LATEST,
    CollectorRegistry,
    Gauge,
    Histogram,
    ProcessCollector,
    generate_latest,
)
from sqlalchemy import Select, func, select
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from endcap.store.accounts import ALL_STORES
from endcap.store.database import Database
from endcap.store.schema import audits, gaps, outbox
from endcap.web.access import Asker, Db

router = APIRouter(tags=["Health"])


@router.get("/healthz")
def health(database: Db) -> dict[str, str]:
    """Needs no token. 503 while the database does not answer."""
    with database.reading() as connection:
        connection.execute(select(1))
    return {"status": "ok"}


@router.get("/metrics", response_class=Response)
def metrics(request: Request, asker: Asker) -> Response:
    """For Prometheus. Needs the read role in all stores."""
    if not asker.may_read(ALL_STORES):
        raise HTTPException(403, "metrics need the read role in all stores")
    return Response(generate_latest(request.app.state.metrics), media_type=CONTENT_TYPE_LATEST)


def metrics_of(app: FastAPI) -> Histogram:
    app.state.metrics = CollectorRegistry()
    ProcessCollector(registry=app.state.metrics)
    _watch_backlogs(app.state.metrics, app.state.database)
    labels = "method", "route", "status"
    return Histogram("endcap_request_seconds", "Time to the first byte.", labels, registry=app.state.metrics)


def _watch_backlogs(registry: CollectorRegistry, database: Database) -> None:
    def count(query: Select[Any]) -> float:
        with database.reading() as connection:
            return float(connection.scalar(query) or 0)

    for name, meaning, condition in (
        ("audits_waiting", "Audits in the queue.", audits.c.state == "waiting"),
        ("audits_failed", "Audits that could not be done.", audits.c.state == "failed"),
        ("gaps_open", "Gaps in all stores.", gaps.c.closed_at.is_(None)),
        ("alerts_waiting", "Alerts that their receiver has yet to take.", outbox.c.id > 0),
    ):
        Gauge(f"endcap_{name}", meaning, registry=registry).set_function(
            partial(count, select(func.count()).where(condition))
        )


@dataclass
class Timer:
    app: ASGIApp
    metrics: Histogram

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        start = time.monotonic()

        async def timed(message: Message) -> None:
            if message["type"] == "http.response.start":
                route = getattr(scope.get("route"), "path", "")
                labels = scope["method"] if route else "", route, message["status"]
                self.metrics.labels(*labels).observe(time.monotonic() - start)
            await send(message)

        await self.app(scope, receive, timed)
