"""What load cells tell."""

from dataclasses import dataclass

from endcap.core.arrays import Array
from endcap.core.tracks import Span


@dataclass(frozen=True)
class WeightChange:
    """One disturbance, from a steady level to the next."""

    bin: str
    start: float
    end: float
    grams: float
    """Added to the bin; 0 for a touch."""
    noise: float

    @property
    def time(self) -> float:
        return (self.start + self.end) / 2


@dataclass(frozen=True)
class BinLog:
    """How one bin's sensor behaved."""

    bin: str
    samples: int
    bad_samples: int
    """Error words and spikes."""
    noise: float
    silences: tuple[Span, ...]
    constant: tuple[Span, ...]
    """Long stretches in which the reading did not move at all."""
    flickers: bool
    """Whether, outside those, most readings differ from the last."""
    trace: Array
    """Times and cleaned grams, thinned for drawing."""
