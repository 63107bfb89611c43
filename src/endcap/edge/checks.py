"""Tries each source and the server once, and stores nothing."""

import re
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from itertools import takewhile
from pathlib import Path
from statistics import median

from endcap.core.errors import EndcapError
from endcap.edge.filming import Filming
from endcap.edge.load_cells import LoadCells
from endcap.edge.sender import post
from endcap.edge.sensors import Sensors, read_sensors
from endcap.io.depth import DepthFrame
from endcap.io.folders import PathLike
from endcap.io.images import write_picture
from endcap.shoppers.following import open_footage

_PROBE_S, _CLOCK_SLACK_S = 3.0, 2.0
_Lines = Iterator[tuple[bool, str]]


@dataclass(frozen=True)
class Finding:
    part: str
    """A camera's or a shelf's name, or "server"."""
    ok: bool
    text: str


def check_sensors(config: PathLike, stills: PathLike | None = None) -> list[Finding]:
    """With `stills`, a frame from each camera is saved in that folder, to draw on. It may show people."""
    sensors = read_sensors(config)
    probes = [("server", partial(_server, sensors))]
    probes += [(name, partial(_camera, own, stills)) for name, own in sensors.cameras.items()]
    probes += [(name, partial(_shelf, own, sensors)) for name, own in sensors.shelves.items()]

    def findings(part: str, probe: Callable[[], _Lines]) -> list[Finding]:
        try:
            return [Finding(part, *line) for line in probe()]
        except EndcapError as error:
            return [Finding(part, False, sensors.explain(error))]

    with ThreadPoolExecutor(8) as pool:
        return [finding for own in pool.map(findings, *zip(*probes, strict=True)) for finding in own]


def _server(sensors: Sensors) -> _Lines:
    post(sensors.site, [])
    yield True, f"takes events for {sensors.site.store}"


def _camera(own: Filming, stills: PathLike | None) -> _Lines:
    footage, count, last = open_footage(own.source, own.camera, _PROBE_S), 0, None
    for frame in takewhile(lambda frame: frame.time_s <= _PROBE_S, footage):
        count, last = count + 1, frame
    footage.stop()
    if last is None:
        raise EndcapError("gives no frames")
    height, width = (pixels := last.pixels()).shape[:2]
    holes = f", {(last.depth() == 0).mean():.0%} of the depth missing" if isinstance(last, DepthFrame) else ""
    yield True, f"{width} x {height} at {(count - 1) / max(last.time_s, 0.001):.0f} frames a second{holes}"
    yield from ((False, doubt) for doubt in own.camera.doubts(width, height))
    if stills:
        write_picture(path := Path(stills, re.sub(r"\W", "-", own.name) + ".png"), pixels)
        yield True, f"saved {path}"


def _shelf(own: LoadCells, sensors: Sensors) -> _Lines:
    payloads, counts, lags = own.payloads(), Counter[str](), list[float]()
    with own.subscription() as subscription:
        end = time.monotonic() + _PROBE_S
        while time.monotonic() < end:
            for message in subscription.take(0.1):
                readings = list(payloads.readings(message))
                counts.update(bin for bin, _, grams in readings if grams == grams)
                lags += [message.arrived - moment for _, moment, _ in readings[-1:]]
    if not counts:
        raise EndcapError(f"{subscription.name}: {subscription.fault or f'no readings on {own.feed.topic}'}")
    rate, lag = min(counts.values()) / _PROBE_S, median(lags)
    yield True, f"{len(counts)} of {len(own.layout.bins)} bins, the slowest at {rate:.0f} readings a second"
    if silent := [bin.id for bin in own.layout.bins if bin.id not in counts]:
        yield False, f"no readings for {', '.join(silent)}"
    if abs(lag) > _CLOCK_SLACK_S:
        yield False, f"its clock is {abs(lag):.0f} s {'behind' if lag > 0 else 'ahead of'} this computer's"
    filming = sensors.cameras.get(own.feed.camera or "")
    if filming and filming.camera.zones:
        for zone in sorted({*own.events.zones.values()} - {zone.name for zone in filming.camera.zones}):
            yield False, f"camera {filming.name!r} has no zone {zone!r}; set zone in {own.feed.layout}"
