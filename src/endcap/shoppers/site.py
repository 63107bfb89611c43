"""Recordings from several cameras to shoppers' trips."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Self

from pydantic import Field, model_validator

from endcap.core.arrays import Array
from endcap.core.errors import BadFileError
from endcap.core.progress import Progress, silent
from endcap.core.traffic import Traffic
from endcap.io.folders import PathLike
from endcap.io.settings import Settings, ensure_distinct, read_settings
from endcap.shoppers.camera import Camera, camera_from
from endcap.shoppers.counting import WHOLE_VIEW
from endcap.shoppers.following import follow, is_live_source
from endcap.shoppers.journeys import JourneyRules, Journeys, Leg, passage_of
from endcap.shoppers.tracking import recount, traffic_from


class _Feed(Settings):
    name: str = Field(pattern=r"^\w[\w -]*$")
    source: str
    """A recording, or the tracks.csv that was made from one."""
    camera: Path | None = None


class _Site(Settings):
    cameras: tuple[_Feed, ...] = Field(min_length=1)
    journeys: JourneyRules = JourneyRules()

    @model_validator(mode="after")
    def _names_differ(self) -> Self:
        ensure_distinct((feed.name for feed in self.cameras), "cameras")
        return self


@dataclass(frozen=True)
class Trip:
    shopper: int
    entered: float | None
    left: float | None
    time_in_store_s: float | None
    """Only for those who were seen both to come and to go."""
    returning: bool | None
    path: str
    """The zones that they visited, in order."""


@dataclass(frozen=True)
class SiteJourneys:
    trips: tuple[Trip, ...]
    """Without the staff's."""
    legs: tuple[Leg, ...]
    staff: tuple[int, ...]
    traffic: dict[str, Traffic]
    cameras: dict[str, Camera]


def journeys(site: PathLike, progress: Progress = silent) -> SiteJourneys:
    """Track every camera that the file lists, and join the tracks. Appearance never leaves this call."""
    settings, folder = read_settings(site, _Site), Path(site).parent
    rules, cameras = settings.journeys, {f.name: camera_from(f.camera and folder / f.camera) for f in settings.cameras}
    if unknown := rules.unknown_names(cameras):
        raise BadFileError(site, f"journeys name {unknown[0]!r}, which is no camera, camera/zone or camera/line")
    traffic, passages = dict[str, Traffic](), []
    for feed in settings.cameras:
        camera, looks = cameras[feed.name], dict[int, Array]()
        if is_live_source(feed.source):
            raise BadFileError(site, f"camera {feed.name!r} is live; `endcap watch` runs those")
        if feed.source.lower().endswith(".csv"):
            seen = recount(folder / feed.source, camera)
        else:
            following = follow(folder / feed.source, camera, appearance=rules.appearance, progress=progress)
            seen, looks = traffic_from(following)
            camera = cameras[feed.name] = following.camera
        if any((seen.recording.start is None) != (other.recording.start is None) for other in traffic.values()):
            raise BadFileError(site, "some cameras have a start time and some have none, so their clocks never meet")
        traffic[feed.name] = seen
        passages += [passage_of(feed.name, camera, rows, looks.get(track)) for track, rows in seen.tracks.one_by_one()]
    legs = tuple(map(Journeys(rules).add, sorted(passages, key=lambda passage: passage.start)))
    staff = {leg.shopper for leg in legs if leg.track in traffic[leg.camera].staff}
    return SiteJourneys(_trips(legs, staff, traffic), legs, tuple(sorted(staff)), traffic, cameras)


def _trips(legs: tuple[Leg, ...], staff: set[int], traffic: dict[str, Traffic]) -> tuple[Trip, ...]:
    zones, by_shopper = defaultdict(list), defaultdict(list)
    for camera, seen in traffic.items():
        for visit in seen.visits:
            zones[camera, visit.track].append(camera if visit.zone == WHOLE_VIEW else visit.zone)
    for leg in legs:
        by_shopper[leg.shopper].append(leg)
    trips = []
    for shopper, own in by_shopper.items():
        entered, left = own[0].entered, own[-1].left
        path = " > ".join(zone for zone, _ in groupby(zone for leg in own for zone in zones[leg.camera, leg.track]))
        stay = None if entered is None or left is None else round(left - entered, 1)
        trips.append(Trip(shopper, entered, left, stay, own[0].returning, path))
    return tuple(trip for trip in trips if trip.shopper not in staff)
