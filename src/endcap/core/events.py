"""What sensors tell the store. An id makes a retry harmless, and a higher revision corrects an event."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import Annotated, Literal, Self, get_args

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from endcap.core.baskets import Kind, Sensor
from endcap.core.errors import EndcapError

MOST_EVENTS, GRID = 10_000, 32
"""In a batch; and the rows, as well as the columns, into which a heat map cuts the picture."""
HEARTBEAT_S = 10.0
"""How often a live sensor tells its coverage."""
_LONGEST_S = 31 * 86_400


def _in_seconds(time: object) -> object:
    if not isinstance(time, str):
        return time
    if (moment := datetime.fromisoformat(time)).tzinfo is None:
        raise ValueError("a date needs an offset, such as +02:00 or Z")
    return moment.timestamp()


Name = Annotated[str, Field(min_length=1, max_length=200, pattern=r"^[^\x00-\x1f]*$")]
Time = Annotated[
    float,
    Field(ge=946_684_800, le=4_102_444_800, description="Unix seconds, or ISO 8601 with an offset."),
    BeforeValidator(_in_seconds, json_schema_input_type=float | datetime),
]
Seconds = Annotated[float, Field(ge=0, le=_LONGEST_S)]
Units = Annotated[int, Field(ge=-1_000_000, le=1_000_000)]
Cell = Annotated[int, Field(ge=0, lt=GRID)]
Height = Literal["top", "middle", "bottom"]


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, use_attribute_docstrings=True)


class _Event(_Strict):
    id: Name
    """Unique in the store, and the same on every retry."""
    revision: int = Field(default=0, ge=0, lt=2**31)
    """Of the events with one id, the highest revision counts."""
    time: Time
    source: Name
    """The camera or the smart shelf."""


class _OfShopper(_Event):
    shopper: Name | None = None
    """A random key that lasts for one visit to the store. Empty if nobody can be named."""


class _InZone(_OfShopper):
    zone: Name
    """The floor in front of a bay or a display."""
    category: Name | None = None
    """Joins several zones. Without it, the zone is a category of its own."""


class CrossingEvent(_OfShopper):
    """Someone crossed a line."""

    type: Literal["crossing"] = "crossing"
    line: Name
    direction: Literal["in", "out"]


class VisitEvent(_InZone):
    """Someone was in a zone."""

    type: Literal["visit"] = "visit"
    dwell_s: Seconds
    """How long the stay lasted."""
    cut_off: bool = False
    """The stay touches an outage, so it may have been longer."""


class ActionEvent(_InZone):
    """Something happened at a shelf."""

    type: Literal["shelf"] = "shelf"
    kind: Kind
    bin: Name | None = None
    sku: Name | None = None
    """The product that moved."""
    units: Units | None = None
    """Taken, so negative for a put-back. If empty, a pick-up or a put-back counts as one."""
    grams: float | None = None
    """The change in the bin's weight."""
    height: Height | None = None
    """The third of the bay."""
    confidence: float | None = Field(default=None, ge=0, le=1)


class TripEvent(_OfShopper):
    """A shopper was followed from the entrance to the exit."""

    type: Literal["trip"] = "trip"
    dwell_s: Seconds
    """How long the stay lasted."""
    returning: bool | None = None
    """They had been in the store before. Empty where appearance is not compared."""


class _Period(_Event):
    until: Time

    @model_validator(mode="after")
    def _runs_forward(self) -> Self:
        if not 0 <= self.until - self.time <= _LONGEST_S:
            raise ValueError("until must be after time, by at most 31 days")
        return self


class PresenceEvent(_Period):
    """Where in a camera's picture people stood, all taken together."""

    type: Literal["presence"] = "presence"
    people: int = Field(ge=0, le=1_000_000)
    cells: tuple[tuple[Cell, Cell, Seconds], ...] = Field(max_length=GRID**2)
    """Column, row and seconds, on a grid of 32 by 32."""
    size: tuple[Annotated[int, Field(gt=0, le=100_000)], Annotated[int, Field(gt=0, le=100_000)]]
    """The picture's width and height."""
    outlines: dict[Name, tuple[tuple[float, float], ...]] = {}
    """The zones and the lines, in pixels."""


class CoverageEvent(_Period):
    """These places were watched. Time that no such event covers has no data, which is not the same as nobody."""

    type: Literal["coverage"] = "coverage"
    lines: tuple[Name, ...] = ()
    zones: tuple[Name, ...] = ()
    shelves: dict[Name, tuple[Name | None, ...]] = {}
    """By zone, the SKUs whose sensors worked; null for a sensor that knows no product."""
    categories: dict[Name, Name] = {}
    """By zone."""


class StockEvent(_Event):
    """What a bin holds now."""

    type: Literal["stock"] = "stock"
    bin: Name
    sku: Name | None = None
    count: Units | None = None
    """Empty if it is not known."""
    sensor: Sensor = "ok"


class Withdrawal(_Event):
    """The event with this id did not happen after all."""

    type: Literal["withdrawal"] = "withdrawal"


ShopperEvent = CrossingEvent | VisitEvent | ActionEvent | TripEvent
Event = Annotated[ShopperEvent | PresenceEvent | CoverageEvent | StockEvent | Withdrawal, Field(discriminator="type")]
TYPES = tuple(kind.model_fields["type"].default for kind in get_args(get_args(Event)[0]))


class Batch(_Strict):
    """It is stored whole or not at all."""

    version: Literal[1] = 1
    events: list[Event] = Field(max_length=MOST_EVENTS)


class Receipt(BaseModel):
    stored: int
    repeated: int


@contextmanager
def storable() -> Iterator[None]:
    """Around the making of events from a user's own names and times."""
    try:
        yield
    except ValidationError as error:
        fault = error.errors()[0]
        if fault["loc"][:1] in (("time",), ("until",)):
            raise EndcapError("the store needs dates or Unix times, not seconds from the start") from error
        raise EndcapError(f"the store cannot take {fault['input']!r:.60}: {fault['msg']}") from error


def key_of(*parts: object) -> str:
    """Short, and the same for the same parts."""
    return hashlib.blake2b(repr(parts).encode(), digest_size=8).hexdigest()


def as_json(event: Event) -> str:
    return event.model_dump_json(exclude_none=True)
