"""Runs a store's cameras and load cells, each on its own thread, and restarts what dies."""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import closing, suppress
from functools import partial

from endcap.core.errors import EndcapError
from endcap.edge.buffer import Buffer
from endcap.edge.sender import keep_sending, send_all
from endcap.edge.sensors import Sensors, read_sensors
from endcap.edge.shoppers import Shoppers
from endcap.edge.view import View
from endcap.io.folders import PathLike

_FIRST_WAIT_S, _LONGEST_WAIT_S, _HEALTHY_S, _WINDING_UP_S = 1.0, 30.0, 60.0, 10.0
_log = logging.getLogger(__name__)


def watch(config: PathLike, *, duration_s: float | None = None, stop: threading.Event | None = None) -> int:
    """Send the events of the sensors in a store.toml to its server. Returns how many still wait on disk.

    It runs for `duration_s`, until `stop` is set, or until interrupted.
    """
    sensors, stop = read_sensors(config), stop or threading.Event()
    with closing(Buffer(sensors.buffer, sensors.site.buffer_mb)) as buffer:
        shoppers = Shoppers(sensors.site.journeys)
        views = {name: View(shoppers) for name in (None, *sensors.cameras)}
        jobs = {name: partial(own.run, buffer, shoppers, views[name], stop) for name, own in sensors.cameras.items()}
        jobs |= {name: partial(own.run, buffer, views[own.feed.camera], stop) for name, own in sensors.shelves.items()}
        workers = [_started(name, job, sensors, stop) for name, job in jobs.items()]
        sender = _started("sending", partial(keep_sending, sensors.site, buffer, stop), sensors, stop)
        _log.info("Watching %s; %d events wait on disk", ", ".join(jobs), len(buffer))
        end = time.monotonic() + (duration_s or float("inf"))
        with suppress(KeyboardInterrupt):
            while time.monotonic() < end and any(worker.is_alive() for worker in workers) and not stop.wait(0.2):
                pass
        stop.set()
        for camera in sensors.cameras.values():
            camera.stop()
        end = time.monotonic() + _WINDING_UP_S
        for thread in (*workers, sender):
            thread.join(max(0, end - time.monotonic()))
        with suppress(EndcapError):
            send_all(sensors.site, buffer)
        return len(buffer)


def _started(name: str, job: Callable[[], None], sensors: Sensors, stop: threading.Event) -> threading.Thread:
    def keep_running() -> None:
        wait_s = _FIRST_WAIT_S
        while not stop.is_set():
            began = time.monotonic()
            try:
                return job()
            except Exception as error:
                wait_s = _FIRST_WAIT_S if time.monotonic() - began > _HEALTHY_S else wait_s
                if not stop.is_set():
                    _log.warning("%s: %s; starting again in %.0f s", name, sensors.explain(error), wait_s)
            stop.wait(wait_s)
            wait_s = min(2 * wait_s, _LONGEST_WAIT_S)

    thread = threading.Thread(target=keep_running, name=name, daemon=True)
    thread.start()
    return thread
