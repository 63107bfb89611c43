"""Turns match scores into a name, "ambiguous" or "unknown", with a confidence that means what it says.

Two questions are asked of each pack, both in log-odds: which candidate is it, and is it any of them at all?
"""

from dataclasses import dataclass

import numpy as np

from endcap.catalog.index import Catalog
from endcap.core.arrays import Array
from endcap.core.audit import Status
from endcap.core.boxes import sizes
from endcap.models.matching import match_scores
from endcap.shelf.neighbours import doubt_from_peers, support_from_neighbours
from endcap.shelf.recognition import Readings
from endcap.shelf.sizes import size_evidence

_CANDIDATES = 4
_MARGIN_GAIN, _MARGIN_NOISE = 18.0, 0.004
_EVEN_SCORE, _SCORE_GAIN = 0.605, 32.0
_STRANGER_SCORE, _STRANGER_GAIN = 0.52, 30.0
_EVEN_PACK_SCORE, _PACK_GAIN = 0.7, 4.5
_ASPECT_SLACK, _ASPECT_GAIN = 0.2, 2.3
_NEIGHBOUR_GAIN, _PEER_GAIN = 2.8, 1.0
_LEAST_KNOWN, _LEAST_LEAD = 0.4, 1.5


@dataclass(frozen=True)
class Verdict:
    status: Status
    skus: tuple[str, ...]
    """The best guess, and for an ambiguous pack its rivals."""
    confidence: float
    """That the best guess is right."""


@dataclass(frozen=True)
class _Odds:
    skus: Array
    """Boxes x candidates, each candidate a different product, or None where there are too few."""
    which: Array
    known: Array

    def shares(self) -> Array:
        weights = np.exp(self.which - self.which.max(1, keepdims=True))
        return np.asarray(weights / weights.sum(1, keepdims=True))

    def chance_known(self) -> Array:
        return np.asarray(0.5 + 0.5 * np.tanh(self.known / 2))

    def chances(self) -> Array:
        return np.asarray(self.shares() * self.chance_known()[:, None])

    def plus(self, evidence: Array) -> "_Odds":
        """Evidence for a candidate is also evidence that the pack is in the catalogue."""
        return _Odds(self.skus, self.which + evidence, self.known + np.log((self.shares() * np.exp(evidence)).sum(1)))


def name_alone(readings: Readings, catalog: Catalog) -> list[Verdict]:
    """Each box by itself."""
    return _verdicts(_own_odds(readings, catalog)) if len(readings) else []


def name_together(readings: Readings, pack_scores: Array, catalog: Catalog) -> list[Verdict]:
    """The facings of one photo, which lend each other scale and support."""
    if not len(readings):
        return []
    odds = _own_odds(readings, catalog)
    doubt = doubt_from_peers(readings, odds.skus[:, 0])
    odds = _Odds(odds.skus, odds.which, odds.known + _PACK_GAIN * (pack_scores - _EVEN_PACK_SCORE) - _PEER_GAIN * doubt)
    heights_mm = np.array([[sku and catalog.products[sku].height_mm for sku in row] for row in odds.skus], float)
    odds = _Odds(odds.skus, odds.which + size_evidence(readings.boxes, heights_mm, odds.chances()), odds.known)
    return _verdicts(odds.plus(_NEIGHBOUR_GAIN * support_from_neighbours(readings, odds.skus, odds.chances())))


def _own_odds(readings: Readings, catalog: Catalog) -> _Odds:
    skus, which = np.full((len(readings), _CANDIDATES), None), np.full((len(readings), _CANDIDATES), -np.inf)
    strangers, misshapen = np.zeros(len(readings)), np.zeros(which.shape)
    for row, (shots, scores, (width, height)) in enumerate(
        zip(readings.shots, readings.scores, sizes(readings.boxes), strict=True)
    ):
        best_views = np.sort(np.unique(catalog.skus[shots], return_index=True)[1])
        strangers[row] = scores[best_views[5:10]].mean() if len(best_views) > 5 else 0
        shots, scores = shots[best_views[:_CANDIDATES]], scores[best_views[:_CANDIDATES]]
        # A lead counts in proportion to how much the two pack shots differ: that is all there was to see.
        difference = 1.03 - match_scores(catalog.looks(shots[:1]), catalog.looks(shots)).clip(0, 1)
        skus[row, : len(shots)] = catalog.skus[shots]
        which[row, : len(shots)] = -_MARGIN_GAIN * (scores[0] - scores - _MARGIN_NOISE).clip(0) / difference
        misshapen[row, : len(shots)] = np.abs(np.log(width / height / catalog.aspects[shots]))
    # A plain or blurred crop fits many strangers fairly well, and must fit its best candidate that much better.
    known = _SCORE_GAIN * (readings.scores[:, 0] - _EVEN_SCORE) - _STRANGER_GAIN * (strangers - _STRANGER_SCORE).clip(0)
    return _Odds(skus, which, known).plus(-_ASPECT_GAIN * (misshapen - _ASPECT_SLACK).clip(0))


def _verdicts(odds: _Odds) -> list[Verdict]:
    verdicts = []
    for skus, shares, known in zip(odds.skus, odds.shares(), odds.chance_known(), strict=True):
        order = np.argsort(-shares, kind="stable")
        rivals = tuple(skus[order][shares[order] * _LEAST_LEAD > shares.max()])
        status: Status = "unknown" if known < _LEAST_KNOWN else "ambiguous" if len(rivals) > 1 else "named"
        verdicts.append(Verdict(status, rivals if status == "ambiguous" else rivals[:1], float(known * shares.max())))
    return verdicts
