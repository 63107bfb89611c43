"""Scores an audit against labelled photos."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from endcap.core.audit import Audit
from endcap.core.boxes import as_boxes, iou, share_inside
from endcap.core.errors import BadFileError
from endcap.core.facing import Facing
from endcap.io.coco import LabelledPhoto, by_name, read_labels
from endcap.io.folders import PathLike


@dataclass(frozen=True)
class Scores:
    """A ratio with nothing to divide by is None."""

    f1: float
    precision: float | None
    recall: float
    map: float
    """Mean over SKUs of the area under the precision-recall curve."""
    false_detection_chance: float | None
    """The share of (photo, product) pairs with any false find."""
    confident_precision: float | None
    """Among finds with confidence 0.9 or more."""
    photos: int
    photos_not_audited: int
    """Their packs count as missed."""
    map_11_point: float
    """As in VOC 2007: the mean of the best precision at recall 0, 0.1, ... 1."""


def evaluate(audit: Audit, labels: PathLike, *, by_sku: bool = True, least_iou: float = 0.5) -> Scores:
    """Match finds to COCO labels one to one, most confident first. Without `by_sku`, only boxes are judged."""
    truth = read_labels(Path(labels))
    results = {photo.file: photo.facings for photo in audit.photos}
    named = by_name(list(results))
    files = [photo.find_among(named) for photo in truth.photos]
    if not any(files):
        raise BadFileError(labels, "labels none of the audited photos")
    outcomes: dict[str, list[tuple[float, bool]]] = defaultdict(list)
    totals: Counter[str] = Counter()
    false_pairs = 0
    for photo, file in zip(truth.photos, files, strict=True):
        totals.update(photo.skus if by_sku else [""] * len(photo.skus))
        judged = _judge(photo, results[file] if file else (), by_sku, least_iou)
        false_pairs += len({label for label, _, hit in judged if not hit})
        for label, confidence, hit in judged:
            outcomes[label].append((confidence, hit))
    hits = [hit for group in outcomes.values() for _, hit in group]
    confident = [hit for group in outcomes.values() for confidence, hit in group if confidence >= 0.9]
    area, at_11_points = np.mean([_average_precisions(outcomes[label], count) for label, count in totals.items()], 0)
    return Scores(
        f1=2 * sum(hits) / (len(hits) + totals.total()),
        precision=sum(hits) / len(hits) if hits else None,
        recall=sum(hits) / totals.total(),
        map=float(area),
        false_detection_chance=false_pairs / (len(files) * len(truth.skus)) if by_sku and truth.skus else None,
        confident_precision=sum(confident) / len(confident) if confident else None,
        photos=len(files),
        photos_not_audited=files.count(None),
        map_11_point=float(at_11_points),
    )


def _judge(
    photo: LabelledPhoto, facings: tuple[Facing, ...], by_sku: bool, least_iou: float
) -> list[tuple[str, float, bool]]:
    claims = sorted((f for f in facings if f.sku is not None or not by_sku), key=lambda f: -f.confidence)
    boxes = as_boxes([claim.box for claim in claims])
    fits, excused = iou(boxes, photo.boxes), share_inside(boxes, photo.ignored).max(1, initial=0) >= 0.5
    skus, judged = np.array(photo.skus, object), []
    for claim, fit, is_excused in zip(claims, fits, excused, strict=True):
        fit = fit * (skus == claim.sku) if by_sku else fit
        if hit := bool(fit.max(initial=0) >= least_iou):
            fits[:, fit.argmax()] = 0
        if hit or not is_excused:
            judged.append((str(claim.sku) if by_sku else "", claim.confidence, hit))
    return judged


def _average_precisions(outcomes: list[tuple[float, bool]], true_count: int) -> tuple[float, float]:
    hits = np.array([hit for _, hit in sorted(outcomes, key=lambda outcome: -outcome[0])], float)
    precision = hits.cumsum() / np.arange(1, len(hits) + 1)
    best = np.maximum.accumulate(precision[::-1])[::-1]
    reached = np.searchsorted(10 * hits.cumsum(), np.arange(11) * true_count)
    return float(best @ hits / true_count), float(np.append(best, 0)[reached].mean())
