"""A subscription that loses nothing: the broker keeps each message until it is acknowledged."""

import logging
import queue
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, Self
from urllib.parse import unquote, urlsplit

from endcap.core.errors import EndcapError
from endcap.io.streams import without_secrets

_KEEP_ALIVE_S, _MOST_AT_ONCE, _MOST_WAITING = 15, 2000, 50_000
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Message:
    topic: str
    payload: bytes
    arrived: float
    number: int
    qos: int


class Subscription:
    """With a `client_id`, the broker also keeps what is published while the subscriber is away."""

    def __init__(self, broker: str, topic: str, client_id: str = "") -> None:
        try:
            from paho.mqtt.client import Client, topic_matches_sub
            from paho.mqtt.enums import CallbackAPIVersion
        except ImportError as error:
            raise EndcapError('load cells over MQTT need the mqtt extra: pip install ".[mqtt]"') from error
        self.name, self._topic, url = without_secrets(broker), topic, urlsplit(broker)
        self._wanted = partial(topic_matches_sub, topic)
        self.fault: str | None = None
        self._waiting = queue.Queue[Message](_MOST_WAITING)
        self._client = client = Client(CallbackAPIVersion.VERSION2, client_id, not client_id, manual_ack=True)
        if url.username:
            client.username_pw_set(unquote(url.username), url.password and unquote(url.password))
        if secure := url.scheme == "mqtts":
            client.tls_set()
        client.on_connect, client.on_message = self._connected, self._arrived
        client.on_connect_fail = lambda *_: self._note("cannot be reached")
        client.reconnect_delay_set(1, 5)
        client.connect_async(url.hostname or "", url.port or (8883 if secure else 1883), _KEEP_ALIVE_S)

    def __enter__(self) -> Self:
        self._client.loop_start()
        return self

    def __exit__(self, *_: object) -> None:
        self._client.disconnect()
        self._client.loop_stop()

    def take(self, wait_s: float) -> list[Message]:
        messages = list[Message]()
        with suppress(queue.Empty):
            while len(messages) < _MOST_AT_ONCE:
                messages.append(self._waiting.get(timeout=0 if messages else wait_s))
        return messages

    def acknowledge(self, messages: Iterable[Message]) -> None:
        for message in messages:
            self._client.ack(message.number, message.qos)

    def _connected(self, client: Any, _: object, __: object, reason: Any, ___: object) -> None:
        self._note(f"refused the connection: {reason}" if reason.is_failure else None)
        if not reason.is_failure:
            client.subscribe(self._topic, qos=1)

    def _arrived(self, client: Any, _: object, message: Any) -> None:
        # A retained reading would pass for a new one, and a kept session still has the topics of earlier runs.
        if message.retain or not self._wanted(message.topic):
            client.ack(message.mid, message.qos)
            return
        with suppress(queue.Full):
            self._waiting.put_nowait(Message(message.topic, message.payload, time.time(), message.mid, message.qos))

    def _note(self, fault: str | None) -> None:
        if fault and fault != self.fault:
            _log.warning("%s: %s", self.name, fault)
        self.fault = fault
