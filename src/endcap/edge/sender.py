"""Takes the buffer's events to the server, and forgets them only against its receipt."""

import logging
import threading
from bisect import bisect
from collections.abc import Sequence
from contextlib import closing
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from itertools import accumulate
from urllib.parse import quote, urlsplit

from pydantic import ValidationError

from endcap.core.errors import EndcapError
from endcap.core.events import Receipt
from endcap.edge.buffer import Buffer
from endcap.edge.config import Site
from endcap.io.streams import without_secrets

_AT_ONCE, _TIMEOUT_S, _FIRST_WAIT_S, _LONGEST_WAIT_S = 500, 30.0, 0.25, 5.0
_MOST_LETTERS = 4_000_000
_log = logging.getLogger(__name__)


def post(site: Site, events: Sequence[str]) -> None:
    """No redirect is followed, so the token goes nowhere else."""
    url, name = urlsplit(site.server), without_secrets(site.server)
    kind = HTTPSConnection if url.scheme == "https" else HTTPConnection
    headers = {"Content-Type": "application/json"} | ({"Authorization": f"Bearer {site.token}"} if site.token else {})
    body = f'{{"version": 1, "events": [{",".join(events)}]}}'.encode()
    try:
        with closing(kind(url.netloc.rpartition("@")[2], timeout=_TIMEOUT_S)) as server:
            server.request("POST", f"{url.path.rstrip('/')}/api/stores/{quote(site.store, '')}/events", body, headers)
            answer = server.getresponse()
            text = answer.read(10_000)
        Receipt.model_validate_json(text)
    except (OSError, HTTPException) as error:
        raise EndcapError(f"{name}: {getattr(error, 'strerror', None) or error}") from error
    except ValidationError as error:
        raise EndcapError(f"{name} answered {answer.status}: {text[:200].decode(errors='replace')}") from error


def send_all(site: Site, buffer: Buffer) -> None:
    while waiting := buffer.oldest(_AT_ONCE):
        del waiting[max(1, bisect(list(accumulate(len(body) for _, body in waiting)), _MOST_LETTERS)) :]
        post(site, [body for _, body in waiting])
        buffer.remove_through(waiting[-1][0])


def keep_sending(site: Site, buffer: Buffer, stop: threading.Event) -> None:
    wait_s, fault = _FIRST_WAIT_S, None
    while not stop.is_set():
        buffer.filled.clear()
        try:
            send_all(site, buffer)
        except EndcapError as error:
            if fault != (fault := str(error)):
                _log.warning("%s; events wait on disk", fault)
            stop.wait(wait_s)
            wait_s = min(2 * wait_s, _LONGEST_WAIT_S)
        else:
            if fault:
                _log.info("The server is back, and has every event")
            wait_s, fault = _FIRST_WAIT_S, None
            buffer.filled.wait(0.5)
