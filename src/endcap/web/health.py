"""Health and Prometheus metrics."""

import time
from dataclasses import dataclass

from fastapi import APIRouter, FastAPI, Request, Response
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, Histogram, ProcessCollector, generate_latest
from sqlalchemy import select
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from endcap.web.access import Db

router = APIRouter(tags=["Health"])


@router.get("/healthz")
def health(database: Db) -> dict[str, str]:
    """Needs no token. 503 while the database does not answer."""
    with database.reading() as connection:
        connection.execute(select(1))
    return {"status": "ok"}


@router.get("/metrics", response_class=Response)
def metrics(request: Request) -> Response:
    return Response(generate_latest(request.app.state.metrics), media_type=CONTENT_TYPE_LATEST)


def metrics_of(app: FastAPI) -> Histogram:
    app.state.metrics = CollectorRegistry()
    ProcessCollector(registry=app.state.metrics)
    labels = "method", "route", "status"
    return Histogram("endcap_request_seconds", "Time to the first byte.", labels, registry=app.state.metrics)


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
