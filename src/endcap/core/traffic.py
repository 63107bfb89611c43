"""What a camera saw of shoppers."""

from dataclasses import dataclass
from typing import Literal

from endcap.core.arrays import Pixels
from endcap.core.product import Problem
from endcap.core.tracks import Span, Tracks


@dataclass(frozen=True)
class Recording:
    source: str
    """Without any password."""
    width: int
    height: int
    frames: int
    duration_s: float
    start: float | None = None
    """The first frame's Unix time."""
    outages: tuple[Span, ...] = ()
    """Seconds from the first frame in which there is no data."""


@dataclass(frozen=True)
class Crossing:
    time_s: float
    line: str
    direction: Literal["in", "out"]
    track: int


@dataclass(frozen=True)
class Visit:
    zone: str
    track: int
    start_s: float
    dwell_s: float
    cut_off: bool
    """It touches an outage or an end of the recording, so the stay may have been longer."""


@dataclass(frozen=True)
class Traffic:
    recording: Recording
    tracks: Tracks
    crossings: tuple[Crossing, ...]
    visits: tuple[Visit, ...]
    scene: Pixels | None = None
    """The empty scene, small, grey and soft."""
    warnings: tuple[Problem, ...] = ()
    failures: tuple[Problem, ...] = ()
