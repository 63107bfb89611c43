"""camera.toml: how the camera looks, and the lines and zones in its picture."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Annotated, Literal, Self
from zoneinfo import ZoneInfo

import numpy as np
from pydantic import Field, PositiveFloat, model_validator

from endcap.core.arrays import Array, Boxes
from endcap.core.boxes import centres
from endcap.io.folders import PathLike
from endcap.io.settings import Settings, ensure_distinct, read_settings
from endcap.models.overhead import OverheadNetwork

Anchor = Literal["centre", "feet", "head"]
Point = tuple[float, float]
_EDGE_SHARE = 0.045


class Zone(Settings):
    name: str
    points: tuple[Point, ...] = Field(min_length=3)
    anchor: Anchor | None = None
    category: str | None = None


class Line(Settings):
    name: str
    points: tuple[Point, Point]
    inward: Point | None = None
    anchor: Anchor | None = None

    @property
    def along(self) -> Array:
        return np.subtract(self.points[1], self.points[0])

    @property
    def normal(self) -> Array:
        """Pointing in. Without `inward` that is to the right, looking from the first point to the second."""
        right = self.along[::-1] * (-1, 1) / np.linalg.norm(self.along)
        return np.asarray(right * (1 if self.inward is None else np.sign(right @ self.inward)))

    @model_validator(mode="after")
    def _has_two_sides(self) -> Self:
        if not self.along.any():
            raise ValueError("its two points are the same")
        if not self.normal.any():
            raise ValueError("inward must point across the line")
        return self


class Wall(Settings):
    """Stands just before a shelf, and notices the hands that go through it."""

    name: str = Field(min_length=1)
    points: tuple[Point, Point]
    """The two ends of the shelf's foot."""
    height_mm: float = Field(1800, ge=300, le=2600)
    shelves_mm: tuple[Annotated[float, Field(ge=20, le=2600)], ...] = ()
    planogram: Path | None = None
    zone: str | None = None

    @model_validator(mode="after")
    def _has_a_length(self) -> Self:
        if self.points[0] == self.points[1]:
            raise ValueError("its two points are the same")
        return self


class Camera(Settings):
    view: Literal["overhead", "angled"] = "angled"
    fps: PositiveFloat | None = None
    focal_px: PositiveFloat | None = None
    depth_unit_mm: PositiveFloat = 1
    start: datetime | None = None
    timezone: ZoneInfo | None = None
    zones: tuple[Zone, ...] = ()
    lines: tuple[Line, ...] = ()
    walls: tuple[Wall, ...] = ()
    networks: dict[OverheadNetwork, Path] = Field(default_factory=dict)
    save_crops: Path | None = None

    @model_validator(mode="after")
    def _is_clear(self) -> Self:
        ensure_distinct((zone.name for zone in self.zones), "zones")
        ensure_distinct((line.name for line in self.lines), "lines")
        ensure_distinct((wall.name for wall in self.walls), "walls")
        if self.start and not self.start.tzinfo:
            if not self.timezone:
                raise ValueError("start needs an offset such as +02:00, or a timezone")
            if self.timezone.utcoffset(self.start) != self.timezone.utcoffset(self.start.replace(fold=1)):
                raise ValueError("the clocks change at start, so it needs an offset such as +02:00")
        return self

    @property
    def shapes(self) -> tuple[Zone | Line | Wall, ...]:
        return *self.zones, *self.lines, *self.walls

    def beside(self, folder: Path) -> Self:
        """With the files that it names looked for in that folder."""
        walls = [
            wall.model_copy(update={"planogram": wall.planogram and folder / wall.planogram}) for wall in self.walls
        ]
        networks = {name: folder / file for name, file in self.networks.items()}
        crops = self.save_crops and folder / self.save_crops
        return self.model_copy(update={"walls": tuple(walls), "networks": networks, "save_crops": crops})

    def start_of(self, source: str) -> float | None:
        """In Unix seconds. With a timezone, a recorder's file name may give it."""
        start, named = (
            self.start,
            re.search(r"(20\d\d)\D?(\d\d)\D?(\d\d)\D?(\d\d)\D?(\d\d)\D?(\d\d)", Path(source).name),
        )
        if start is None and named and self.timezone:
            with suppress(ValueError):
                start = datetime.strptime("".join(named.groups()), "%Y%m%d%H%M%S")
        return None if start is None else start.replace(tzinfo=start.tzinfo or self.timezone).timestamp()

    def anchors(self, boxes: Boxes, anchor: Anchor | None = None) -> Array:
        """The point that stands for each person."""
        anchor, middles = anchor or ("centre" if self.view == "overhead" else "feet"), centres(boxes)
        if anchor == "centre" or (anchor, self.view) == ("head", "overhead"):
            return middles
        return np.column_stack([middles[:, 0], boxes[:, 3 if anchor == "feet" else 1]])

    def doubts(self, width: int, height: int, exact: bool = True) -> Iterator[str]:
        """Without `exact`, the picture may reach further right and down."""
        size, margin = (width, height) if exact else np.inf, _EDGE_SHARE * min(width, height)
        picture = f"the {width} x {height} picture" if exact else "the picture"
        for line in self.lines:
            beside = np.linspace(*line.points, 21)[:, None] + np.outer((margin, -margin), line.normal)
            if ((beside > 0) & (beside < size)).all((1, 2)).mean() < 0.3:
                yield f"line {line.name!r} is at the edge of {picture} or beyond it, so it may miss crossings"
        for shape in self.shapes:
            outside = (np.min(shape.points, 0) >= size).any() or (np.max(shape.points, 0) <= 0).any()
            if outside and not isinstance(shape, Line):
                yield f"{type(shape).__name__.lower()} {shape.name!r} lies outside {picture}"
        if self.walls and self.view != "overhead":
            yield 'walls see no hands without view = "overhead"'


def camera_from(given: Camera | PathLike | None) -> Camera:
    if given is None or isinstance(given, Camera):
        return given or Camera()
    return read_settings(given, Camera).beside(Path(given).parent)
