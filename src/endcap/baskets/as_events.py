"""What a camera's virtual walls saw, as events for the store."""

from collections.abc import Callable, Collection, Iterator, Sequence

from endcap.baskets.places import Places
from endcap.baskets.walls import wall_events
from endcap.core.events import ActionEvent, CoverageEvent, Height
from endcap.core.tracks import Span
from endcap.core.traffic import Reach
from endcap.shoppers.as_events import CameraEvents

_THIRDS: tuple[Height, ...] = "bottom", "middle", "top"


class WallEvents:
    """A wall in a `weighed` zone is left out, since the load cells tell of the same takes."""

    def __init__(self, camera: CameraEvents, weighed: Collection[str] = ()) -> None:
        self._camera, self._places = camera, Places(camera.camera)
        zones = {wall.name: wall.zone or camera.only_zone or wall.name for wall in camera.camera.walls}
        self._zones = {wall: zone for wall, zone in zones.items() if zone not in weighed}
        self._heights = {wall.name: wall.height_mm for wall in camera.camera.walls}

    def actions(self, reaches: Sequence[Reach], shopper: Callable[[int], str]) -> Iterator[ActionEvent]:
        camera, reaches = self._camera, [reach for reach in reaches if reach.wall in self._zones]
        for reach, event in zip(reaches, wall_events(reaches, self._places, camera.start), strict=True):
            third = None if reach.height_mm is None else int(3 * reach.height_mm / self._heights[reach.wall])
            yield ActionEvent(
                id=camera.id_of("wall", reach.wall, reach.time_s, reach.track or 0),
                time=event.time,
                source=camera.source,
                shopper=shopper(reach.track) if reach.track else None,
                zone=(zone := self._zones[reach.wall]),
                category=camera.categories.get(zone),
                kind=event.kind,
                bin=event.bin,
                sku=event.sku,
                units=event.units,
                height=None if third is None else _THIRDS[min(2, max(0, third))],
                confidence=event.confidence,
            )

    def coverage(self, span: Span) -> CoverageEvent:
        """Of the camera's lines and zones too."""
        shelves = dict[str, tuple[str | None, ...]]()
        for wall, zone in self._zones.items():
            skus: list[str | None] = [
                bin.sku for id, bin in self._places.bins.items() if id.startswith(f"{wall}/") and bin.sku
            ]
            shelves[zone] = tuple(dict.fromkeys([*shelves.get(zone, ()), *(skus or [None])]))
        return self._camera.coverage(span).model_copy(update={"shelves": shelves})
