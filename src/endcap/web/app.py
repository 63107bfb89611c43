"""The web app and its API."""

from collections.abc import Iterable
from importlib.metadata import version
from pathlib import Path

from anyio import CapacityLimiter
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.staticfiles import StaticFiles
from sqlalchemy.exc import DataError, OperationalError
from starlette.exceptions import HTTPException
from starlette.middleware.gzip import GZipMiddleware

from endcap.core.errors import EndcapError
from endcap.store.database import Database, NotFoundError
from endcap.web import health, sign_in
from endcap.web.guard import Guard, outage
from endcap.web.pages import refusal
from endcap.web.shelves.routes import ROUTERS as SHELF_ROUTERS
from endcap.web.shoppers.events import event_metrics
from endcap.web.shoppers.routes import ROUTERS as SHOPPER_ROUTERS


def create_app(database: Database, host: str = "127.0.0.1", allow_hosts: Iterable[str] = ()) -> FastAPI:
    """`host` is the address that it will be bound to, and `allow_hosts` the further names that it goes by."""
    app = FastAPI(title="Endcap", version=version("endcap"), docs_url=None, redoc_url=None)
    app.state.database, app.state.attempts, app.state.heavy_work = database, sign_in.Attempts(), CapacityLimiter(2)
    for router in (health.router, sign_in.router, *SHELF_ROUTERS, *SHOPPER_ROUTERS):
        app.include_router(router)
    app.mount("/static", StaticFiles(directory=Path(__file__).with_name("static")))
    for kind in (EndcapError, HTTPException, RequestValidationError, OperationalError, DataError):
        app.add_exception_handler(kind, _explain)
    app.add_middleware(GZipMiddleware, compresslevel=3)
    app.add_middleware(Guard, database=database, host=host, names=allow_hosts)
    app.add_middleware(health.Timer, metrics=health.metrics_of(app))
    app.state.events = event_metrics(app.state.metrics, database)
    return app


def _explain(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return refusal(request, error.status_code, error.detail)
    if isinstance(error, RequestValidationError):  # Without the values, which may be passwords.
        faults = (f"{'.'.join(map(str, fault['loc'][1:]))}: {fault['msg']}" for fault in error.errors()[:5])
        return refusal(request, 422, "; ".join(faults))
    if isinstance(error, OperationalError):
        return outage(request, error)
    if isinstance(error, DataError):
        return refusal(request, 400, "that holds a character or a number that the database cannot store")
    return refusal(request, 404 if isinstance(error, NotFoundError) else 400, str(error))
