"""Doubt that a pack which matches well is the very product, rather than a flavour that the catalogue lacks."""

import numpy as np

from endcap.core.arrays import Array
from endcap.models.alignment import overlay
from endcap.models.features import Looks
from endcap.models.verifier import sameness

_SAME, _GAIN = 0.6, 3.0
_CLEAR_RIGIDITY, _UNCLEAR = (0.45, 0.75), 3.2
"""The verifier mistakes a crumpled or half-hidden pack for a changed one, so it must be surer of a loose fit."""
_IN_A_RANGE = 3.0
"""A catalogue with look-alikes likely holds the whole range, so there a difference is put down to a refresh."""
_PEERS, _PEER_SAME, _PEER_GAIN = 3, 0.3, 4.0


def sister_doubt(crops: Looks, shots: Looks, shot_rows: Array, scores: Array, in_a_range: Array) -> Array:
    """Log-odds against each crop being the pack shot beside it. Crops matched to one pack shot are peers."""
    overlays = overlay(crops, shots)
    own, clarity = sameness(overlays), np.interp(overlays.rigidity, _CLEAR_RIGIDITY, (0, 1))
    vouched, by_peers = own.copy(), np.zeros(len(own))
    # Peers that passed show the product in this photo's own light, and in today's design.
    passed = np.flatnonzero(own >= _SAME)
    passed = passed[np.argsort(-scores[passed])]
    for row in np.flatnonzero(own < _SAME):
        if len(peers := passed[shot_rows[passed] == shot_rows[row]][:_PEERS]):
            like_peers = sameness(overlay(crops[np.full(len(peers), row)], crops[peers])).mean()
            vouched[row], by_peers[row] = max(own[row], like_peers), max(0, _PEER_SAME - like_peers)
    excuse = np.maximum(_UNCLEAR * (1 - clarity), _IN_A_RANGE * in_a_range)
    doubt = _GAIN * (_SAME - excuse - vouched).clip(0) + _PEER_GAIN * by_peers * np.sqrt(clarity) * ~in_a_range
    return np.asarray(doubt)
