"""Runs one smart shelf from its MQTT topic. A reading is acknowledged only once it is on disk."""

import logging
import secrets
import threading
import time
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial

from pydantic import BaseModel, Field

from endcap.core.events import HEARTBEAT_S
from endcap.core.progress import Pacer
from endcap.edge.buffer import Buffer, Reading
from endcap.edge.config import ShelfFeed
from endcap.edge.payloads import Payloads
from endcap.edge.shelf import REPLAYED_S, ClockResetError, LiveShelf, Memory
from endcap.edge.view import View
from endcap.io.mqtt import Message, Subscription
from endcap.scales.as_events import ShelfEvents
from endcap.scales.calibration import Calibration
from endcap.scales.layout import Layout

_LOOK_S, _LOOK_SHARE = 0.15, 0.5
_log = logging.getLogger(__name__)


class _Saved(BaseModel):
    client_id: str = Field(default_factory=lambda: f"endcap{secrets.token_hex(8)}")
    memory: Memory = Memory()


@dataclass(frozen=True)
class LoadCells:
    feed: ShelfFeed
    layout: Layout
    calibration: Calibration | None
    events: ShelfEvents

    def subscription(self, client_id: str = "") -> Subscription:
        return Subscription(self.feed.broker, self.feed.topic.replace("{bin}", "+"), client_id)

    def payloads(self) -> Payloads:
        return Payloads(self.feed.name, self.feed.topic, self.layout, self.calibration)

    def run(self, buffer: Buffer, view: View, stop: threading.Event) -> None:
        shelf, pacer = DurableShelf(self, buffer, view), Pacer(_LOOK_S, _LOOK_SHARE)
        with self.subscription(shelf.saved.client_id) as subscription:
            while not stop.is_set():
                shelf.note(messages := subscription.take(_LOOK_S / 3))
                subscription.acknowledge(messages)
                pacer.when_due(shelf.look)
        shelf.look(last=True)


class DurableShelf:
    def __init__(self, cells: LoadCells, buffer: Buffer, view: View) -> None:
        self._name, self._buffer = cells.feed.name, buffer
        self._begin = partial(LiveShelf, cells.layout, cells.events, view=view)
        self._payloads, self._beat = cells.payloads(), time.monotonic() - HEARTBEAT_S + 2
        self.saved = _Saved.model_validate_json(buffer.state(self._name) or "{}")
        self._shelf = self._begin(self.saved.memory)
        self._waiting: list[Reading] = buffer.readings(self._name)
        buffer.put([], self._name, self.saved.model_dump_json())

    def note(self, messages: Iterable[Message]) -> None:
        if readings := [reading for message in messages for reading in self._payloads.readings(message)]:
            self._buffer.note(self._name, readings)
            self._waiting += readings

    def look(self, last: bool = False) -> None:
        readings, self._waiting = self._waiting, []
        try:
            self._shelf.add(readings)
        except ClockResetError:
            _log.warning("%s: the scales' clock jumped back; weighing starts afresh", self._name)
            self._buffer.drop_readings(self._name)
            self.saved.memory = Memory(openings=self.saved.memory.openings, taken=self.saved.memory.taken)
            self._shelf, last = self._begin(self.saved.memory), True
        heartbeat = last or time.monotonic() - self._beat >= HEARTBEAT_S
        if (news := self._shelf.news(heartbeat)) or heartbeat:
            self._buffer.put(news, self._name, self.saved.model_dump_json())
        if heartbeat:
            self._beat = time.monotonic()
            self._buffer.keep_readings(self._name, {b: t - REPLAYED_S for b, t in self._shelf.latest.items()})
