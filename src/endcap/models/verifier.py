"""Judges whether a crop shows the very product of a pack shot, or a sister that differs in some detail."""

from functools import cache

import numpy as np

from endcap.core.arrays import Array
from endcap.models.alignment import overlay
from endcap.models.features import GRID_WH, Looks
from endcap.models.runtime import WEIGHTS, Network

OUTPUTS = ("sameness",)


@cache
def verifier_network() -> Network:
    return Network(WEIGHTS / "verifier.onnx", OUTPUTS, GRID_WH)


def sameness(crops: Looks, shots: Looks) -> Array:
    """Log-odds for each pair, near 0 where the crop is too poor to tell."""
    return verifier_network()(overlay(crops, shots).evidence)[0] if len(crops) else np.zeros(0)
