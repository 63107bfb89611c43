"""Turns match scores into a name, "ambiguous" or "unknown", with a confidence that means what it says.

Two questions are asked of each pack, both in log-odds: which candidate is it, and is it any of them at all?
"""

from dataclasses import dataclass, replace

import numpy as np

from endcap.catalog.index import Catalog
from endcap.catalog.trained import classes_of
from endcap.core.arrays import Array, Boxes
from endcap.core.boxes import sizes
from endcap.core.facing import Status
from endcap.models.matching import match_scores
from endcap.shelf.neighbours import Neighbours
from endcap.shelf.recognition import Readings
from endcap.shelf.sisters import sister_doubt
from endcap.shelf.sizes import size_evidence

_CANDIDATES = 4
_MARGIN_GAIN, _MARGIN_NOISE = 18.0, 0.004
_EVEN_SCORE, _SCORE_GAIN = 0.575, 32.0
_STRANGER_SCORE, _STRANGER_GAIN = 0.52, 30.0
_EVEN_PACK_SCORE, _PACK_GAIN = 0.7, 4.5
_ASPECT_SLACK, _ASPECT_GAIN = 0.2, 3.5
_MOST_KNOWN, _LOOK_ALIKE = 3.5, 0.68
_NEIGHBOUR_GAIN = 2.8
_LEAST_KNOWN, _LEAST_LEAD, _POSSIBLE = 0.4, 1.5, 0.01


@dataclass(frozen=True)
class Verdict:
    status: Status
    skus: tuple[str, ...]
    """The best guess, and for an ambiguous pack its rivals."""
    confidence: float
    """That the best guess is right."""
    chances: tuple[tuple[str, float], ...] = ()


@dataclass(frozen=True)
class _Odds:
    skus: Array
    """Boxes x candidates, each candidate a different product, or None where there are too few."""
    which: Array
    known: Array
    doubt: Array
    """Log-odds against `known` that no match score or neighbour can outweigh."""
    difference: Array
    """Between the two leading pack shots, from 0 to 1."""

    def shares(self) -> Array:
        weights = np.exp(self.which - self.which.max(1, keepdims=True))
        return np.asarray(weights / weights.sum(1, keepdims=True))

    def chance_known(self) -> Array:
        return np.asarray(0.5 + 0.5 * np.tanh((np.minimum(self.known, _MOST_KNOWN) - self.doubt) / 2))

    def chances(self) -> Array:
        return np.asarray(self.shares() * self.chance_known()[:, None])

    def plus(self, evidence: Array, say: Array | float = 1) -> "_Odds":
        """Evidence for a candidate is also evidence that the pack is in the catalogue.

        `say` is how much it counts in the choice between candidates.
        """
        gain = np.log((self.shares() * np.exp(evidence)).sum(1))
        return replace(self, which=self.which + say * evidence, known=self.known + gain)


def name_alone(readings: Readings, catalog: Catalog) -> list[Verdict]:
    """Each box by itself."""
    return _verdicts(_own_odds(readings, catalog, _EVEN_PACK_SCORE)) if len(readings) else []


def name_together(readings: Readings, pack_scores: Array, catalog: Catalog) -> list[Verdict]:
    """The facings of one photo, which lend each other scale and support."""
    if not len(readings):
        return []
    odds = _own_odds(readings, catalog, pack_scores)
    neighbours = Neighbours(readings)
    odds = replace(_with_sizes(odds, readings.boxes, catalog), doubt=neighbours.shared(odds.doubt))
    # Between near twins a neighbour looks the same either way, and must not outvote the pack's own print.
    say = np.interp(odds.difference, (0.05, 0.25), (0.1, 1))[:, None]
    return _verdicts(odds.plus(_NEIGHBOUR_GAIN * neighbours.support(odds.skus, odds.chances()), say))


def name_by_chances(boxes: Boxes, chances: Array, catalog: Catalog) -> list[Verdict]:
    """The facings of one photo, from a trained classifier's chances: of "none of them", then of each of its classes."""
    chances = chances.clip(1e-9)
    leaders = np.argsort(-chances[:, 1:], kind="stable")[:, :_CANDIDATES]
    leading, nothing = np.take_along_axis(chances[:, 1:], leaders, 1), np.zeros(len(chances))
    known = np.log(leading.sum(1) / (1 - leading.sum(1)).clip(1e-9))
    odds = _Odds(np.array(classes_of(catalog), object)[leaders], np.log(leading), known, nothing, nothing)
    return _verdicts(_with_sizes(odds, boxes, catalog)) if len(chances) else []


def _with_sizes(odds: _Odds, boxes: Boxes, catalog: Catalog) -> _Odds:
    heights_mm = np.array([[sku and catalog.products[sku].height_mm for sku in row] for row in odds.skus], float)
    return replace(odds, which=odds.which + size_evidence(boxes, heights_mm, odds.chances()))


def _own_odds(readings: Readings, catalog: Catalog, pack_scores: Array | float) -> _Odds:
    shots, scores = _best_view_of_each(readings, catalog)
    # A plain or blurred crop fits many strangers fairly well, and must fit its best candidate that much better.
    crowding = (scores[:, 5:].mean(1) - _STRANGER_SCORE).clip(0)
    known = _SCORE_GAIN * (scores[:, 0] - _EVEN_SCORE) + _PACK_GAIN * (pack_scores - _EVEN_PACK_SCORE)
    shots, scores = shots[:, :_CANDIDATES], scores[:, :_CANDIDATES]
    skus = np.where(scores > 0, catalog.skus[shots], np.array(None))

    likeness, doubt = np.full(shots.shape, 0.5), _STRANGER_GAIN * crowding
    if len(likely := np.flatnonzero(known - doubt > -4)):
        likeness[likely, 1:] = [match_scores(catalog.looks(row[:1]), catalog.looks(row[1:])) for row in shots[likely]]
        in_a_range = (likeness[likely] * (scores[likely] > 0)).max(1) > _LOOK_ALIKE
        crops, best = readings.looks[likely], catalog.looks(shots[likely, 0])
        doubt[likely] += sister_doubt(crops, best, shots[likely, 0], scores[likely, 0], in_a_range)
    # A lead counts in proportion to how much the two pack shots differ: that is all there was to see.
    leads = (scores[:, :1] - scores - _MARGIN_NOISE).clip(0) / (1.03 - likeness.clip(0, 1))
    width, height = sizes(readings.boxes).T[..., None]
    misshapen = (np.abs(np.log(width / height / catalog.aspects[shots])) - _ASPECT_SLACK).clip(0)
    return _Odds(skus, -_MARGIN_GAIN * leads, known, doubt, 1 - likeness[:, 1]).plus(-_ASPECT_GAIN * misshapen)


def _best_view_of_each(readings: Readings, catalog: Catalog) -> tuple[Array, Array]:
    """Pack shots and scores of the ten best products. Where there are fewer, the rest score -1."""
    shots, scores = np.zeros((len(readings), 10), int), np.full((len(readings), 10), -1.0)
    for row in range(len(readings)):
        views = np.sort(np.unique(catalog.skus[readings.shots[row]], return_index=True)[1])[:10]
        shots[row, : len(views)], scores[row, : len(views)] = readings.shots[row, views], readings.scores[row, views]
    return shots, scores


def _verdicts(odds: _Odds) -> list[Verdict]:
    verdicts = []
    for skus, shares, known, match in zip(odds.skus, odds.shares(), odds.chance_known(), odds.known, strict=True):
        order = np.argsort(-shares, kind="stable")
        rivals = tuple(skus[order][shares[order] * _LEAST_LEAD > shares.max()])
        status: Status = "unknown" if known < _LEAST_KNOWN else "ambiguous" if len(rivals) > 1 else "named"
        chances = (known * shares[order]).tolist()
        possible = tuple((sku, round(c, 3)) for sku, c in zip(skus[order], chances, strict=True) if c >= _POSSIBLE)
        if status == "unknown" and match > _MOST_KNOWN:  # Seen clearly, and seen to differ.
            possible = ()
        verdicts.append(Verdict(status, rivals if status == "ambiguous" else rivals[:1], chances[0], possible))
    return verdicts
