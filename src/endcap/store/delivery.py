"""Sends queued alerts, in order and at least once."""

import base64
import hashlib
import hmac
import json
import logging
import time
from collections.abc import Callable
from contextlib import closing
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from typing import Any
from urllib.parse import SplitResult, unquote, urlsplit

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion
from sqlalchemy import select

from endcap.core.errors import EndcapError
from endcap.store.database import Database
from endcap.store.schema import outbox

Sender = Callable[[dict[str, Any]], None]
_TIMEOUT_S, _LONGEST_WAIT_S = 10, 30
_NEVER_TAKEN = (400, 410, 413, 415, 422)
_log = logging.getLogger(__name__)


class Courier:
    """Serves one channel. An alert leaves the outbox only once its receiver has it."""

    def __init__(self, database: Database, channel: str, send: Sender) -> None:
        self._database, self._channel, self._send = database, channel, send
        self._failures, self._next_try = 0, 0.0

    def step(self) -> bool:
        """Says whether one was sent."""
        with self._database.reading() as connection:
            row = connection.execute(select(outbox).filter_by(channel=self._channel).order_by("id").limit(1)).first()
        if row is None or time.monotonic() < self._next_try:
            return False
        try:
            self._send(row.alert)
        except (OSError, HTTPException, RuntimeError) as error:
            if not self._failures:
                _log.warning("alerts by %s wait: %s", self._channel, error)
            self._failures += 1
            self._next_try = time.monotonic() + min(_LONGEST_WAIT_S, 0.5 * self._failures)
            return False
        self._failures = 0
        with self._database.writing() as connection:
            connection.execute(outbox.delete().filter_by(id=row.id))
        return True


def webhook_sender(address: str, secret: str | None = None) -> Sender:
    """Follows no redirect. With a secret, each body is signed."""
    url = _parsed(address, "a webhook", "http", "https")
    headers = {"content-type": "application/json"}
    if url.username:
        pair = f"{unquote(url.username)}:{unquote(url.password or '')}"
        headers["authorization"] = f"Basic {base64.b64encode(pair.encode()).decode()}"

    def send(alert: dict[str, Any]) -> None:
        body, own = json.dumps(alert).encode(), {"idempotency-key": alert["id"]}
        if secret:
            own["endcap-signature"] = f"sha256={hmac.new(secret.encode(), body, hashlib.sha256).hexdigest()}"
        kind = HTTPSConnection if url.scheme == "https" else HTTPConnection
        with closing(kind(url.netloc.rpartition("@")[2], timeout=_TIMEOUT_S)) as connection:
            connection.request("POST", f"{url.path or '/'}?{url.query}".rstrip("?"), body, headers | own)
            status = connection.getresponse().status
        if status in _NEVER_TAKEN:  # Sending it again would only hold up the rest.
            _log.warning("the webhook refused the alert for gap %s with status %s", alert["gap"], status)
        elif status >= 300:
            raise OSError(f"status {status}")

    return send


def mqtt_sender(address: str) -> Sender:
    """The address's path starts the topic."""
    url = _parsed(address, "an MQTT broker", "mqtt", "mqtts")
    if "+" in (prefix := url.path.strip("/") or "endcap"):
        raise EndcapError("an MQTT topic to publish on cannot hold a wildcard")

    def send(alert: dict[str, Any]) -> None:
        client = Client(CallbackAPIVersion.VERSION2, reconnect_on_failure=False)
        if url.username:
            client.username_pw_set(unquote(url.username), url.password and unquote(url.password))
        if secure := url.scheme == "mqtts":
            client.tls_set()
        client.connect(url.hostname or "", url.port or (8883 if secure else 1883))
        message, end = client.publish(f"{prefix}/{alert['store']}/gaps", json.dumps(alert), qos=1), time.monotonic()
        while not message.is_published() and time.monotonic() < end + _TIMEOUT_S and not client.loop(1):
            pass
        client.disconnect()
        if not message.is_published():
            raise OSError("the broker did not take it; check the user and password")

    return send


def _parsed(address: str, what: str, *schemes: str) -> SplitResult:
    """The message leaves the address out, since it may hold a secret."""
    try:
        url = urlsplit(address)
        if url.scheme in schemes and url.hostname and url.port != 0 and address.isascii() and " " not in address:
            return url
    except ValueError:
        pass
    raise EndcapError(f"the address of {what} must look like {schemes[0]}://host:port/path")
