"""A simulated smart shelf and its camera, played against the clock for as long as one likes."""

import secrets
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from endcap.core.events import HEARTBEAT_S, Event
from endcap.core.tracks import Tracks
from endcap.core.traffic import Parting, Recording, Step
from endcap.edge.camera import LiveCamera
from endcap.edge.shelf import LiveShelf, Memory
from endcap.edge.shoppers import Shoppers
from endcap.edge.view import View
from endcap.io.settings import read_settings
from endcap.io.tracks_csv import read_tracks
from endcap.scales.as_events import ShelfEvents
from endcap.scales.layout import Layout
from endcap.shoppers.as_events import CameraEvents
from endcap.shoppers.camera import Camera, Zone
from endcap.synthetic.smart_shelf import BINS, random_visits, simulate

_SIZE_WH, _VISITS = (1280, 720), 25


class PlayedShelf:
    """After each round of shoppers it starts again with full bins."""

    def __init__(self, name: str) -> None:
        self._name, self._start, self._end, self._played, self._beat = name, 0.0, 0.0, 0.0, 0.0

    def until(self, now: float) -> list[Event]:
        if now >= self._end:
            self._begin(now)
        times, since, self._played = self._weights[:, 0], self._played, now
        for time, *grams in self._weights[(since < times) & (times <= now)].tolist():
            self._shelf.add((bin, time, weight) for bin, weight in zip(BINS, grams, strict=True))
        rows, nobody = self._tracks[(since < self._tracks.times) & (self._tracks.times <= now)], Tracks.joined([])
        ended = tuple(Parting(id) for id, own in self._tracks.one_by_one() if since < own.times[-1] <= now)
        self._view.add(rows, nobody, now)
        recording = Recording(self._name, *_SIZE_WH, 0, now - self._start + 1, self._start)
        if heartbeat := now - self._beat >= HEARTBEAT_S / 2:
            self._beat = now
        seen = self._camera.news(Step(now - self._start, rows, nobody, (), ended), lambda: recording)
        return [*seen, *self._shelf.news(heartbeat)]

    def _begin(self, now: float) -> None:
        with TemporaryDirectory() as scratch:
            simulate(folder := Path(scratch), random_visits(_VISITS, seed := int(now)), seed=seed)
            layout, self._tracks = (
                read_settings(folder / "shelf.toml", Layout),
                read_tracks(folder / "tracks.csv", None)[0],
            )
            self._weights = np.loadtxt(folder / "weights.csv", delimiter=",", skiprows=1)
        self._weights[:, 0] += now
        self._tracks.times[:] += now
        self._start, self._end, self._played = now, float(self._weights[-1, 0]), now
        run, shoppers = secrets.token_hex(8), Shoppers()
        floor = Zone(name=self._name, points=((200, 560), (1080, 560), (1080, 720), (200, 720)))
        self._camera = LiveCamera(CameraEvents(f"{self._name} camera", Camera(zones=(floor,)), run, now), shoppers)
        self._view = View(shoppers)
        self._view.begin(run)
        self._shelf = LiveShelf(
            layout, ShelfEvents(f"{self._name} scales", layout, run, self._name), Memory(), self._view
        )
