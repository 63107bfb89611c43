"""Reads store.toml and every file that it names, so that a mistake shows before anything starts."""

import os
import re
import time
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

from endcap.baskets.as_events import WallEvents
from endcap.core.errors import BadFileError, EndcapError
from endcap.core.events import key_of, storable
from endcap.core.tracks import Span
from endcap.edge.config import ShelfFeed, Site
from endcap.edge.filming import Filming
from endcap.edge.load_cells import LoadCells
from endcap.io.folders import PathLike
from endcap.io.settings import read_settings
from endcap.io.streams import without_secrets
from endcap.scales.as_events import ShelfEvents
from endcap.scales.calibration import Calibration
from endcap.scales.layout import Layout
from endcap.shoppers.as_events import CameraEvents
from endcap.shoppers.camera import Camera, camera_from
from endcap.shoppers.following import is_live_source


@dataclass(frozen=True)
class Sensors:
    site: Site
    buffer: Path
    cameras: dict[str, Filming]
    shelves: dict[str, LoadCells]

    def explain(self, error: Exception) -> str:
        """Without any password, whichever library raised it."""
        text, site = str(error) if isinstance(error, EndcapError) else f"{type(error).__name__}: {error}", self.site
        for address in (site.server, *(feed.source for feed in site.cameras), *(feed.broker for feed in site.shelves)):
            text = text.replace(address, without_secrets(address))
            for secret in re.findall(r"://[^:]*:(.+)@", address):
                text = text.replace(secret, "***").replace(unquote(secret), "***")
        return text.replace(site.token, "***") if site.token else text


@storable()
def read_sensors(config: PathLike) -> Sensors:
    """Files are looked for beside it."""
    site, folder, cameras = read_settings(config, Site), Path(config).parent, {}
    for feed in site.cameras:
        source = feed.source if is_live_source(feed.source) else str(folder / feed.source)
        if not (is_live_source(source) or Path(source).exists()):  # It is not quoted, as it may hold a password.
            raise BadFileError(
                config, f"the source of camera {feed.name!r} is no stream that Endcap reads, and no file"
            )
        camera = camera_from(feed.camera and folder / feed.camera)
        WallEvents(CameraEvents(feed.name, camera, "trial", time.time())).coverage(Span(0, 0))
        cameras[feed.name] = Filming(feed.name, source, camera, bool(site.journeys and site.journeys.appearance))
    if site.journeys and (unknown := site.journeys.unknown_names({n: own.camera for n, own in cameras.items()})):
        raise BadFileError(config, f"journeys: {unknown[0]!r} is no camera, camera/zone or camera/line")
    shelves = {}
    for shelf in site.shelves:
        filming = cameras.get(shelf.camera or "")
        shelves[shelf.name] = _load_cells(shelf, folder, filming.camera if filming else None)
        if filming:
            filming.weighed |= {*shelves[shelf.name].events.zones.values()}
    state = Path(os.environ.get("STATE_DIRECTORY", folder))  # Where systemd lets a service write.
    return Sensors(
        site, folder / site.buffer if site.buffer else state / f"{Path(config).stem}.buffer", cameras, shelves
    )


def _load_cells(feed: ShelfFeed, folder: Path, camera: Camera | None) -> LoadCells:
    layout = read_settings(folder / feed.layout, Layout)
    calibration = Calibration.read(folder / feed.calibration) if feed.calibration else None
    if feed.calibration and calibration and not calibration.cells:
        raise BadFileError(folder / feed.calibration, "names no cells, so live readings cannot be matched to it")
    seen = CameraEvents(feed.camera or "", camera, "", 0) if camera else None
    events = ShelfEvents(
        feed.name, layout, key_of(feed.name), seen.only_zone if seen else None, seen.categories if seen else {}
    )
    for bin in layout.bins:
        events.stock(bin.id, time.time(), bin.count, "ok")
    return LoadCells(feed, layout, calibration, events)
