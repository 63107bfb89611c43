"""What a catalogue's owner should know before anyone visits a store."""

from dataclasses import dataclass

import numpy as np
from threadpoolctl import threadpool_limits

from endcap.catalog.index import Catalog
from endcap.core.product import Problem
from endcap.models.matching import match_scores

_ALIKE = 0.85
_NEAREST = 3


@dataclass(frozen=True)
class LookAlikes:
    sku: str
    other_sku: str
    likeness: float
    """1 for the same picture."""


@dataclass(frozen=True)
class CatalogReport:
    products: int
    pack_shots: int
    newly_indexed: int
    without_pack_shot: list[str]
    look_alikes: list[LookAlikes]
    warnings: list[Problem]
    """Bad barcodes and other faults in the product list."""
    failures: list[Problem]
    """Pack shots that cannot be read."""


def check_catalog(catalog: Catalog) -> CatalogReport:
    return CatalogReport(
        len(catalog.products),
        len(catalog.shots),
        catalog.newly_indexed,
        catalog.without_pack_shot(),
        _look_alikes(catalog),
        catalog.warnings,
        catalog.failures,
    )


def _look_alikes(catalog: Catalog) -> list[LookAlikes]:
    nearest = np.vstack(
        [
            catalog.shortlist(catalog.vectors[start : start + 500], _NEAREST + 1)
            for start in range(0, len(catalog.shots), 500)
        ]
    )
    pairs: dict[tuple[str, str], float] = {}
    with threadpool_limits(1, "blas"):
        for row, others in enumerate(nearest):
            others = others[
                (catalog.skus[others] != catalog.skus[row]) & (catalog.vectors[others] @ catalog.vectors[row] > _ALIKE)
            ]
            if len(others):
                scores = match_scores(catalog.looks(np.array([row])), catalog.looks(others))
                for other, score in zip(others[scores >= _ALIKE], scores[scores >= _ALIKE].tolist(), strict=True):
                    first, second = sorted(catalog.skus[[row, other]])
                    pairs[first, second] = max(min(score, 1), pairs.get((first, second), 0))
    return [LookAlikes(*pair, round(score, 3)) for pair, score in sorted(pairs.items(), key=lambda item: -item[1])]
