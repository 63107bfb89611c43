"""shelf.toml: the bins, and what they hold."""

from typing import Self
from zoneinfo import ZoneInfo

from pydantic import Field, NonNegativeInt, PositiveFloat, model_validator

from endcap.core.boxes import Box
from endcap.core.events import Height
from endcap.io.settings import Settings, ensure_distinct


class Bin(Settings):
    id: str = Field(min_length=1)
    sku: str | None = None
    unit_grams: PositiveFloat | None = None
    count: NonNegativeInt | None = None
    box: Box | None = None
    height: Height | None = None
    zone: str | None = None

    @model_validator(mode="after")
    def _has_an_area(self) -> Self:
        if self.box and not (self.box[0] < self.box[2] and self.box[1] < self.box[3]):
            raise ValueError("box must be [x0, y0, x1, y1], from its top left to its bottom right")
        return self


class Layout(Settings):
    bins: tuple[Bin, ...] = Field(min_length=1)
    timezone: ZoneInfo | None = None
    zone: str | None = None
    """The camera's zone in front of the bins that name none."""
    category: str | None = None

    @model_validator(mode="after")
    def _bins_differ(self) -> Self:
        ensure_distinct((bin.id for bin in self.bins), "bins")
        return self
