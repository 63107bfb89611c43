"""store.toml: the sensors of one store, and the server that they report to."""

import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, PositiveInt, model_validator

from endcap.core.events import Name
from endcap.io.settings import Settings, ensure_distinct
from endcap.shoppers.journeys import JourneyRules


def _from_environment(text: str) -> str:
    def value(name: re.Match[str]) -> str:
        if name[1] not in os.environ:
            raise ValueError(f"the environment has no {name[1]}")
        return os.environ[name[1]]

    return re.sub(r"\$\{(\w+)\}", value, text)


def _address(*schemes: str) -> Callable[[str], str]:
    def checked(text: str) -> str:
        try:
            good = (url := urlsplit(text)).scheme in schemes and bool(url.hostname) and url.port != 0
        except ValueError:  # Its text could hold the password.
            good = False
        if not good:
            raise ValueError(f"must be like {schemes[0]}://host:port, with any / ? # or @ in a password as %XX")
        return text

    return checked


Secret = Annotated[str, Field(repr=False), AfterValidator(_from_environment)]
"""Text in which ${NAME} stands for an environment variable."""


class CameraFeed(Settings):
    name: Name
    source: Secret
    camera: Path | None = None


class ShelfFeed(Settings):
    name: Name
    layout: Path
    broker: Annotated[Secret, AfterValidator(_address("mqtt", "mqtts"))]
    topic: str = Field(pattern=r"^(([^/+#]*|\+|\{bin\})/)*([^/+#]+|\+|#|\{bin\})$")
    calibration: Path | None = None
    camera: str | None = None


class Site(Settings):
    server: Annotated[Secret, AfterValidator(_address("http", "https"))] = "http://127.0.0.1:8000"
    store: Name
    token: Secret = Field(default_factory=lambda: os.environ.get("ENDCAP_TOKEN", ""), pattern=r"^[!-~]*$")
    buffer: Path | None = None
    buffer_mb: PositiveInt = 2000
    cameras: tuple[CameraFeed, ...] = ()
    shelves: tuple[ShelfFeed, ...] = ()
    journeys: JourneyRules | None = None

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        cameras = [feed.name for feed in self.cameras]
        if not (names := [*cameras, *(feed.name for feed in self.shelves)]):
            raise ValueError("has no [[cameras]] and no [[shelves]]")
        ensure_distinct(names, "cameras or shelves")
        for feed in self.shelves:
            if feed.camera and feed.camera not in cameras:
                raise ValueError(f"shelf {feed.name!r} names the camera {feed.camera!r}, which is not listed")
        return self
