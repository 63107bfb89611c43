"""Tells staff from shoppers, by what they do at the shelf."""

from collections import Counter
from collections.abc import Iterable

from endcap.core.traffic import Reach


def staff_among(reaches: Iterable[Reach]) -> set[int]:
    """The tracks of which at least half the reaches were refills."""
    balance = Counter[int]()
    for reach in reaches:
        if reach.track is not None and reach.kind != "unknown":
            balance[reach.track] += 1 if reach.kind == "refill" else -1
    return {track for track, lead in balance.items() if lead >= 0}
