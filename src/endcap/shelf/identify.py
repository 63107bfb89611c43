"""Names the one pack in a picture, whether it is cropped tightly or held in a hand."""

import math
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from endcap.catalog.index import Catalog, opened
from endcap.catalog.trained import trained_model
from endcap.core.arrays import Array, Pixels
from endcap.core.audit import Identification, Identifications
from endcap.core.boxes import areas, as_boxes, centres, corners
from endcap.core.errors import nothing_readable
from endcap.core.methods import IdentifyMethod, ensure_choice
from endcap.core.pixels import scaled
from endcap.core.product import Problem
from endcap.core.progress import Progress, silent
from endcap.core.threads import each
from endcap.io.folders import PathLike, find_pictures
from endcap.io.images import read_picture
from endcap.models.alignment import overlay
from endcap.models.detector import shipped_detector
from endcap.models.matching import match_scores
from endcap.shelf.detection import at_one_scale
from endcap.shelf.naming import Verdict, name_alone, name_by_chances
from endcap.shelf.parts import PartsClassifier
from endcap.shelf.recognition import Readings, looks_in, ranked_shots

_MOST_PIXELS = 600_000
_LONG_LIST, _SHORT_LIST = 48, 8
_CONVINCING = 0.75
_LEAST_LOOSE_SIDE = 120
"""A smaller picture is taken to be cropped to its pack."""
_TURNED_COST, _LOOSE_COST = 0.06, 0.015
_SQUARED_SHARE = 0.3
_SURE_CHANCE, _COST_GAIN = 0.9, 15


def identify(
    images: PathLike | Iterable[PathLike],
    catalog: Catalog | PathLike,
    *,
    method: IdentifyMethod = "patches",
    progress: Progress = silent,
) -> Identifications:
    """Every image gets a best guess; its status says whether to believe it."""
    ensure_choice(method, IdentifyMethod)
    index = opened(catalog, progress)
    parts = PartsClassifier(trained_model(index, "parts"), index) if method == "parts" else None

    def one(file: Path) -> Identification:
        pixels = read_picture(file, _MOST_PIXELS).pixels
        verdict = _name_by_parts(pixels, parts, index) if parts else name_picture(pixels, index)
        candidates = verdict.skus if verdict.status == "ambiguous" else ()
        return Identification(str(file), verdict.skus[0], round(verdict.confidence, 3), verdict.status, candidates)

    results = list(each(one, find_pictures(images, but_not_in=index.folder), progress, "Identifying"))
    found = [result for result in results if isinstance(result, Identification)]
    failures = [result for result in results if isinstance(result, Problem)]
    if not found:
        raise nothing_readable(failures)
    return Identifications(tuple(found), (*index.failures, *failures))


def name_picture(pixels: Pixels, catalog: Catalog) -> Verdict:
    """Try several framings. If a loose one is best, square it to its pack shot and let both looks count."""
    frames, costs = corners(as_boxes([0, 0, *pixels.shape[1::-1]])), np.zeros(1)
    looks = looks_in(pixels, frames)
    shots, scores = ranked_shots(looks, catalog, _SHORT_LIST)
    if scores[0, 0] < _CONVINCING:
        frames, costs = _framings(pixels, frames[0])
        looks = looks_in(pixels, frames)
        shots, scores = ranked_shots(looks, catalog, _SHORT_LIST)
    best = np.argsort(costs - scores[:, 0])[:2]
    frame, look = frames[best[0]], looks[best[:1]]
    if min(pixels.shape[:2]) < _LEAST_LOOSE_SIDE:
        rivals, fused = (ranks[0] for ranks in ranked_shots(look, catalog, _LONG_LIST))
    else:
        squared = overlay(looks[best], catalog.looks(shots[best, 0])).frames(frames[best])
        rivals = np.unique([*shots[best].ravel(), *catalog.shortlist(look.vectors, 2 * _SHORT_LIST)[0]])
        shown, again = catalog.looks(rivals), looks_in(pixels, squared)
        as_framed = np.max([match_scores(looks[row : row + 1], shown) - costs[row] for row in best], 0) + costs[best[0]]
        as_squared = np.max([match_scores(again[row : row + 1], shown) for row in range(len(again))], 0)
        frame, look, fused = squared[0], again[:1], as_framed + _SQUARED_SHARE * (as_squared - as_framed)
    order = np.argsort(-fused, kind="stable")
    box = as_boxes([0, 0, *np.linalg.norm(frame[[1, 3]] - frame[0], axis=1)])
    return name_alone(Readings(box, look, rivals[None, order], fused[None, order]), catalog)[0]


def _name_by_parts(pixels: Pixels, classifier: PartsClassifier, catalog: Catalog) -> Verdict:
    """Unless the whole picture is clear, its framings vote, each by how sure it is."""
    whole = as_boxes([0, 0, *pixels.shape[1::-1]])
    chances = classifier.chances(pixels, corners(whole))
    if chances[0, 1:].max() < _SURE_CHANCE:
        frames, costs = _framings(pixels, corners(whole)[0])
        chances = np.vstack([chances, classifier.chances(pixels, frames[1:])])
        chances = np.average(chances, 0, chances[:, 1:].max(1) * np.exp(-_COST_GAIN * costs), keepdims=True)
    return name_by_chances(whole, chances, catalog)[0]


def _framings(pixels: Pixels, whole: Array) -> tuple[Array, Array]:
    """Where the pack may be, each with the score by which it must beat the plain reading."""
    framings = [(whole, 0.0), *((np.roll(whole, turns, 0), _TURNED_COST) for turns in (1, 2, 3))]
    size = whole[2]
    if size.min() >= _LEAST_LOOSE_SIDE:
        middle = (whole - size / 2) * (0.5, 0.84) @ [1, 1j]
        for tilted in middle * np.exp(1j * np.radians([[0], [-25], [25]])):
            framings.append((np.column_stack([tilted.real, tilted.imag]) + size / 2, _LOOSE_COST))
        zoom = 160 / math.sqrt(size.prod())
        found = at_one_scale(scaled(pixels, zoom), shipped_detector()).packs
        boxes = found.boxes / zoom
        off_centre = np.square(centres(boxes) / size - 0.5).sum(1)
        prominent = np.argsort(-found.scores * np.exp(-10 * off_centre) * np.sqrt(areas(boxes)))[:2]
        framings += [(corners(boxes[row]), _LOOSE_COST + 20 * off_centre[row] ** 2) for row in prominent]
    return np.array([frame for frame, _ in framings]), np.array([cost for _, cost in framings])
