"""Judges whether a crop shows the very product of a pack shot, or a sister that differs in some detail."""

from functools import cache

from endcap.core.arrays import Array
from endcap.models.alignment import Overlays
from endcap.models.features import GRID_WH
from endcap.models.runtime import WEIGHTS, Network

OUTPUTS = ("sameness",)


@cache
def verifier_network() -> Network:
    return Network(WEIGHTS / "verifier.onnx", OUTPUTS, GRID_WH)


def sameness(overlays: Overlays) -> Array:
    """Log-odds for each pair, near 0 where the crop is too poor to tell."""
    return verifier_network()(overlays.evidence)[0]
