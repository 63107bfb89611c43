"""Runs one camera. A recording in its place is played once, as if it were live, which makes a walk test."""

import secrets
import threading
import time
from dataclasses import dataclass, replace

from pydantic import BaseModel, Field

from endcap.core.events import key_of
from endcap.core.traffic import Recording, Step
from endcap.edge.buffer import Buffer
from endcap.edge.camera import LiveCamera, in_unix_time
from endcap.edge.shoppers import Shoppers
from endcap.edge.view import View
from endcap.shoppers.as_events import CameraEvents
from endcap.shoppers.camera import Camera
from endcap.shoppers.following import Following, follow, is_live_source


class _Run(BaseModel):
    """A recording that is played again makes the same ids, so it counts once."""

    key: str = Field(default_factory=lambda: secrets.token_hex(8))
    start: float = Field(default_factory=time.time)


@dataclass
class Filming:
    name: str
    source: str
    camera: Camera
    appearance: bool
    weighed: frozenset[str] = frozenset()
    """The zones whose load cells this camera serves."""
    _following: Following | None = None

    def __repr__(self) -> str:
        return self.name  # The source may hold a password.

    def run(self, buffer: Buffer, shoppers: Shoppers, view: View, stop: threading.Event) -> None:
        self._following = following = follow(self.source, self.camera, appearance=self.appearance)
        run, live, began = self._run(buffer), None, time.time()

        def recording() -> Recording:
            return replace(following.recording, start=run.start)

        def tell(step: Step, last: bool = False) -> None:
            view.add((step := in_unix_time(step, run.start)).tracks, step.recent, run.start + step.time_s)
            if live and (news := live.news(step, recording, last)):
                buffer.put(news)

        view.begin(run.key)
        try:
            for step in following:
                if live is None:
                    run.start = following.recording.start or run.start
                    events = CameraEvents(self.name, self.camera, run.key, run.start)
                    live = LiveCamera(events, shoppers, self.weighed)
                early_s = 0 if is_live_source(self.source) else began + step.time_s - time.time()
                tell(step)
                if stop.wait(max(0, early_s)):
                    break
        finally:  # Whoever was in view when it failed still counts.
            following.stop()
            if live:
                tell(following.finish(), last=True)

    def stop(self) -> None:
        if self._following:
            self._following.stop()

    def _run(self, buffer: Buffer) -> _Run:
        if is_live_source(self.source):
            return _Run()
        run = _Run.model_validate_json(buffer.state(name := key_of(self.name, self.source)) or "{}")
        buffer.put([], name, run.model_dump_json())
        return run
