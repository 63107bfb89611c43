"""Takes the spikes out of a load cell's readings."""

import numpy as np

from endcap.core.arrays import Array


def despiked(values: Array, width: int = 5) -> Array:
    """A running median of 5, or of 3. An HX711's bad reads come in runs of at most two."""
    # The ends are mirrored, so that a spike there is outvoted too.
    padded = np.pad(values, width // 2, "reflect" if len(values) > 1 else "edge")
    window = [padded[step : step + len(values)] for step in range(width)]
    if width == 5:  # A sorting network, since a day of readings passes through here.
        a, b, c, d, e = window
        window = [np.maximum(np.minimum(a, b), np.minimum(c, d)), np.minimum(np.maximum(a, b), np.maximum(c, d)), e]
    a, b, c = window
    return np.asarray(np.maximum(np.minimum(a, b), np.minimum(np.maximum(a, b), c)))
