"""A smart shelf's files, or its pipe, to Baskets."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

from endcap.baskets.fusion import fuse
from endcap.baskets.places import Places
from endcap.baskets.shelf import SmartShelf
from endcap.baskets.walls import wall_baskets
from endcap.core.baskets import Baskets
from endcap.core.methods import BasketMethod, Points
from endcap.core.product import Problem
from endcap.core.progress import Pacer
from endcap.core.tracks import Tracks
from endcap.core.traffic import Traffic
from endcap.io.folders import PathLike
from endcap.io.series import Series
from endcap.io.settings import read_settings
from endcap.io.tracks_csv import read_tracks
from endcap.scales.layout import Layout
from endcap.scales.readings import pour
from endcap.shoppers.camera import Camera, camera_from

_REFRESH_S, _REFRESH_SHARE = 2.0, 0.2
_SENSOR_FAULTS = {
    "frozen": "constant readings, so no sales could be seen; check the load cell of",
    "no_data": "no readings for",
    "gaps": "stretches with no readings, in which events may be missed or merged, for",
}


def fill_baskets(
    weights: PathLike,
    layout: PathLike,
    tracks: PathLike | Tracks | Callable[[], Tracks] | None = None,
    *,
    method: BasketMethod = "reach",
    points: Points = "both",
    on_update: Callable[[Baskets], object] | None = None,
) -> Baskets:
    """Who picked up or put back what. Without tracks, the events and the stock have no shoppers.

    If `weights` is a pipe, or "-" for standard input, `on_update` gets the result so far every few seconds, and the
    tracks are read, or asked for, again each time.
    """
    shelf, path = SmartShelf(layout, method, points), Path(weights)
    seen = _tracks(tracks, shelf) if path.is_file() else None  # A bad file should fail before a long read.
    series, pacer = Series(path, shelf.layout.timezone), Pacer(_REFRESH_S, _REFRESH_SHARE)

    def so_far() -> Baskets:
        people, warnings = seen or _tracks(tracks, shelf)
        result = shelf.baskets(people)
        return replace(result, warnings=(*series.warnings, *warnings, *_doubts(result, people, shelf, str(path))))

    try:
        for _ in pour(series, shelf.layout, shelf.scales):
            if on_update and seen is None:
                pacer.when_due(lambda: on_update(so_far()))
    except KeyboardInterrupt:
        if seen is not None:  # Only a live stream ends this way.
            raise
    return so_far()


def fused_baskets(traffic: Traffic, camera: Camera | PathLike, weights: PathLike, layout: PathLike) -> Baskets:
    """For a shelf that has both a camera's wall and load cells."""
    places, cells = Places(camera := camera_from(camera)), read_settings(layout, Layout).bins
    seen = wall_baskets(traffic, camera, places)
    return fuse(fill_baskets(weights, layout), {cell.id: cell for cell in cells}, seen, places.bins)


def _tracks(given: PathLike | Tracks | Callable[[], Tracks] | None, shelf: SmartShelf) -> tuple[Tracks, list[Problem]]:
    if given is None or isinstance(given, Tracks):
        return given or Tracks.joined([]), []
    return (given(), []) if callable(given) else read_tracks(Path(given), shelf.layout.timezone)


def _doubts(result: Baskets, tracks: Tracks, shelf: SmartShelf, file: str) -> Iterator[Problem]:
    for state, fault in _SENSOR_FAULTS.items():
        if bins := [spot.bin for spot in result.hot_spots if spot.sensor == state]:
            more = f" and {len(bins) - 5} more" if len(bins) > 5 else ""
            yield Problem(file, f"{fault} {', '.join(bins[:5])}{more}")
    span = shelf.scales.span
    if len(tracks) and span and result.clock_offset_s is None and not len(tracks.between(span.start, span.end)):
        yield Problem(file, "its times and the tracks' never meet, and too few reaches were seen to align the clocks")
    if len(tracks) and not any(bin.box for bin in shelf.layout.bins):
        yield Problem(file, "no bin has a box in the layout, so only a shopper who is alone can be named")
