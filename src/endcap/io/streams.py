"""Live cameras, which may fall silent and come back."""

import logging
import queue
import re
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import Any

from endcap.core.errors import EndcapError
from endcap.core.tracks import Span
from endcap.io.video import Footage, Frame, load_av, pixels_of

TIMEOUT_S, PATIENCE_S = 5.0, 30.0
"""How long a camera may be silent before it is dialled again, and how long it may take to give its first frame."""
_LONGEST_WAIT_S, _WAITING_FRAMES, _SLIP_S = 4.0, 30, 10.0
_log = logging.getLogger(__name__)


def is_live(source: str) -> bool:
    return bool(re.match(r"(?i)(rtsps?|rtmps?|https?|tcp|udp|srt)://|webcam:|/dev/video", source))


def without_secrets(address: str) -> str:
    """Cameras take a password before the host, in the query or in the path."""
    masked = re.sub(r"(?i)(?<=[?&/_])(pass\w*|pwd|token|key|auth)=[^&]*", r"\1=***", address)
    return re.sub(r"\?.*", "", re.sub(r"(?s)(?<=://).*@", "", masked))


class LiveStream(Footage):
    """Ends after `duration_s`, or at `stop`. A reader that falls behind misses the oldest frames."""

    def __init__(self, address: str, duration_s: float | None = None) -> None:
        super().__init__(without_secrets(address))
        self._av, self._address, self._duration_s = load_av(), address, duration_s
        self._waiting: queue.Queue[tuple[int, float, bool, Any]] = queue.Queue(_WAITING_FRAMES)
        self._stopped, self._cause = threading.Event(), "no frames"

    def stop(self) -> None:
        self._stopped.set()

    def __iter__(self) -> Iterator[Frame]:
        threading.Thread(target=self._read, daemon=True).start()
        began, latest = time.time(), 0.0
        try:
            while not self._stopped.is_set() and time.time() - (self.start or began) < self._limit_s():
                with suppress(queue.Empty):
                    number, moment, reconnected, frame = self._waiting.get(timeout=0.2)
                    self.start = self.start or moment
                    if reconnected and number > 1:
                        self.outages.append(Span(latest, moment - self.start))
                    yield Frame(number, latest := moment - self.start, partial(pixels_of, frame))
        finally:
            self.stop()
            if self.start and time.time() - self.start - latest > 2 and self._waiting.empty():
                self.outages.append(Span(latest, time.time() - self.start))
        if self.start is None:
            raise EndcapError(f"{self.name}: no picture came in {time.time() - began:.0f} s ({self._cause})")

    def _limit_s(self) -> float:
        return (
            self._duration_s or float("inf")
            if self.start
            else min(PATIENCE_S, 2 * TIMEOUT_S + (self._duration_s or PATIENCE_S))
        )

    def _read(self) -> None:
        number, moment, wait_s = 0, 0.0, 0.5
        while not self._stopped.is_set():
            origin = None
            try:
                with self._open() as container:
                    for frame in container.decode(video=0):
                        now, reconnected, last = time.time(), origin is None, moment
                        # The camera's timestamps space the frames. The clock only places each run of them.
                        if (
                            origin is None
                            or frame.time is None
                            or not last < origin + frame.time
                            or now - origin - frame.time > _SLIP_S
                        ):
                            origin = max(now, last + 0.001) - (frame.time or 0)
                        number, moment, wait_s = number + 1, origin + (frame.time or 0), 0.5
                        if self._stopped.is_set():
                            return
                        self._offer((number, moment, reconnected, frame), ahead=moment > now + 1)
                self._cause = "the stream ended"
            except (OSError, self._av.FFmpegError, IndexError) as error:
                self._cause = getattr(error, "strerror", None) or "no video"  # Its full text would hold the password.
            if origin is not None:
                _log.warning("%s: %s; reconnecting", self.name, self._cause)
            self._stopped.wait(wait_s)
            wait_s = min(2 * wait_s, _LONGEST_WAIT_S)

    def _offer(self, item: tuple[int, float, bool, Any], ahead: bool) -> None:
        """A source that runs ahead of the clock is a recording, and can wait."""
        while ahead and self._waiting.full() and not self._stopped.wait(0.02):
            pass
        if self._waiting.full():
            with suppress(queue.Empty):
                self._waiting.get_nowait()
        self._waiting.put(item)

    def _open(self) -> Any:
        if "://" in self._address:
            options = {"rtsp_transport": "tcp", "analyzeduration": "1000000"}
            return self._av.open(self._address, options=options, timeout=TIMEOUT_S)
        device = self._address.removeprefix("webcam:")
        kind, name = {"darwin": ("avfoundation", device), "win32": ("dshow", f"video={device}")}.get(
            sys.platform, ("v4l2", f"/dev/video{device}" if device.isdigit() else device)
        )
        return self._av.open(name, format=kind, timeout=TIMEOUT_S)
