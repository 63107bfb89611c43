"""Doubt that a pack which matches well is the very product, rather than a flavour that the catalogue lacks."""

import numpy as np

from endcap.core.arrays import Array
from endcap.models.alignment import overlay
from endcap.models.features import Looks
from endcap.models.verifier import sameness

_SAME, _GAIN = 0.6, 3.0
_SPOTLESS_SCORES, _SPOTLESS = (0.8, 0.89), 1.8
"""Where all else matches spotlessly, neither light nor a refresh explains a lukewarm verdict."""
_CLEAR_RIGIDITY, _UNCLEAR = (0.45, 0.75), 3.2
"""The verifier mistakes a crumpled or half-hidden pack for a changed one, so it must be surer of a loose fit."""
_IN_A_RANGE = 3.0
"""A catalogue with look-alikes likely holds the whole range, so there a difference is put down to a refresh."""
_PEERS, _PEER_SAME, _PEER_GAIN = 3, 1.2, 2.0


def sister_doubt(crops: Looks, shots: Looks, skus: Array, scores: Array, in_a_range: Array) -> Array:
    """Log-odds against each crop being the pack shot beside it. Crops that bear one SKU are peers."""
    overlays = overlay(crops, shots)
    own, clarity = sameness(overlays), np.interp(overlays.rigidity, _CLEAR_RIGIDITY, (0, 1))
    needed = _SAME + np.interp(scores, _SPOTLESS_SCORES, (0, _SPOTLESS))
    vouched, by_peers = own.copy(), np.zeros(len(own))
    # Peers that passed show the product in this photo's own light, and in today's design.
    passed = np.flatnonzero(own >= needed)
    passed = passed[np.argsort(-scores[passed])]
    for row in np.flatnonzero(own < needed):
        if len(peers := passed[skus[passed] == skus[row]][:_PEERS]):
            like_peers = sameness(overlay(crops[np.full(len(peers), row)], crops[peers])).mean()
            vouched[row], by_peers[row] = max(own[row], like_peers - _PEER_SAME), max(0, _PEER_SAME - like_peers)
    excuse = np.maximum(_UNCLEAR * (1 - clarity), _IN_A_RANGE * in_a_range)
    doubt = _GAIN * (needed - excuse - vouched).clip(0) + _PEER_GAIN * by_peers * clarity * ~in_a_range
    return np.asarray(doubt)
