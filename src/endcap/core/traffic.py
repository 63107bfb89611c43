"""What a camera saw of shoppers."""

from dataclasses import dataclass
from typing import Literal

from endcap.core.arrays import Array, Pixels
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


ReachKind = Literal["pick_up", "put_back", "touch", "refill", "unknown"]


@dataclass(frozen=True)
class Reach:
    """A hand went through the virtual wall before a shelf, and came back."""

    time_s: float
    wall: str
    track: int | None
    kind: ReachKind
    """Unknown if the camera could not see what the hand held."""
    along: float
    """From 0 at the shelf's left end, as a shopper sees it, to 1."""
    height_mm: float | None
    confidence: float
    start_s: float
    end_s: float


@dataclass(frozen=True)
class Parting:
    """A track has had its last row."""

    track: int
    look: Array | None = None
    """A unit vector of their appearance, only if that was asked for."""


@dataclass(frozen=True)
class Step:
    """What a camera has settled since its last step. Times are seconds from the first frame."""

    time_s: float
    tracks: Tracks
    """Smoothed, and so a few seconds behind."""
    recent: Tracks
    """Where everybody was last seen."""
    reaches: tuple[Reach, ...]
    ended: tuple[Parting, ...]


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
    reaches: tuple[Reach, ...] = ()
    staff: tuple[int, ...] = ()
    """The tracks that refilled a shelf. They have no crossings and no visits."""
