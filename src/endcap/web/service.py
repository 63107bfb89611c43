"""Runs the web app, and beside it the audits, the alerts and retention."""

import gc
import logging
import socket
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import partial

import uvicorn

from endcap.core.errors import EndcapError
from endcap.io.folders import PathLike
from endcap.store import retention
from endcap.store.accounts import all_accounts
from endcap.store.alerts import use_channels
from endcap.store.database import Database
from endcap.store.delivery import Courier, Sender, mqtt_sender, webhook_sender
from endcap.store.queue import AuditQueue
from endcap.store.shoppers import retention as shopper_retention
from endcap.web.app import create_app
from endcap.web.guard import is_loopback

_POLL_S, _HOUR_S = 0.2, 3600
_log = logging.getLogger(__name__)


def serve(
    database: Database,
    *,
    host: str = "127.0.0.1",
    port: int = 8000,
    allow_hosts: Sequence[str] = (),
    certificate: PathLike | None = None,
    key: PathLike | None = None,
    webhook: str | None = None,
    webhook_secret: str | None = None,
    mqtt: str | None = None,
) -> None:
    """Until the process is told to stop. Any address but loopback, and any further name, needs a user or a token."""
    if (allow_hosts or not is_loopback(host)) and not all_accounts(database):
        raise EndcapError(
            "to be reached from other machines it needs sign-in: run `endcap user NAME --write '*'` first"
        )
    senders = {"webhook": webhook_sender(webhook, webhook_secret)} if webhook else {}
    senders |= {"mqtt": mqtt_sender(mqtt)} if mqtt else {}
    config = uvicorn.Config(
        create_app(database, host, allow_hosts),
        log_level="warning",
        server_header=False,
        timeout_graceful_shutdown=10,
        ssl_certfile=certificate,
        ssl_keyfile=key,
    )
    try:
        config.load()
    except OSError as error:
        raise EndcapError(f"cannot use the certificate {certificate} and its key: {error.strerror}") from error
    with _listener(host, port) as listener, background_work(database, senders), suppress(KeyboardInterrupt):
        name = f"[{host}]" if ":" in host else host
        _log.info("Serving %s at http%s://%s:%s", database, "s" * bool(certificate), name, listener.getsockname()[1])
        if not certificate and not is_loopback(host):
            _log.warning("without --certificate, passwords and tokens cross the network unencrypted")
        gc.freeze()  # A full collection over all that was imported would hold up a page for a tenth of a second.
        uvicorn.Server(config).run([listener])


@contextmanager
def background_work(database: Database, senders: Mapping[str, Sender]) -> Iterator[None]:
    with database.writing() as connection:
        use_channels(connection, senders)
    stopped, queue = threading.Event(), AuditQueue(database)
    jobs: list[tuple[Callable[[], object], float]] = [(queue.step, _POLL_S)]
    jobs += [(Courier(database, name, send).step, _POLL_S) for name, send in senders.items()]
    jobs += [(partial(module.expire, database), _HOUR_S) for module in (retention, shopper_retention)]
    threads = [threading.Thread(target=_repeat, args=(*job, stopped), daemon=True) for job in jobs]
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        stopped.set()
        queue.close()
        for thread in threads:
            thread.join(2)


def _repeat(job: Callable[[], object], pause_s: float, stopped: threading.Event) -> None:
    """A job returns True to be run again at once."""
    while not stopped.is_set():
        try:
            stopped.wait(0 if job() is True else pause_s)
        except Exception as error:  # The database may be back in a moment.
            _log.warning("background work will be tried again: %s", str(error).partition("\n")[0])
            stopped.wait(5)


def _listener(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        reason = str(error.strerror).partition(" (")[0]
        raise EndcapError(f"cannot listen on {host} port {port}: {reason}; choose another --port or --host") from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
