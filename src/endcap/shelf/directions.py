"""Says where packs are, as one would to someone who cannot see them."""

from itertools import groupby

from endcap.core.audit import PhotoAudit
from endcap.core.facing import Facing

_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth"


def ordinal(number: int) -> str:
    if number <= 12:
        return _ORDINALS.split()[number - 1]
    return f"{number}{'th' if number % 100 in (11, 12, 13) else {1: 'st', 2: 'nd', 3: 'rd'}.get(number % 10, 'th')}"


def directions(facings: list[Facing], photo: PhotoAudit) -> str:
    """For facings on one shelf."""
    first = facings[0]
    if first.shelf is None:
        across = ("left", "middle", "right")[min(2, int(1.5 * (first.box[0] + first.box[2]) / photo.width))]
        return f"not on a shelf, at the {across} of the photo"
    positions = sorted({facing.position or 0 for facing in facings})
    runs = [[position for _, position in run] for _, run in groupby(enumerate(positions), lambda p: p[1] - p[0])]
    spans = [
        ordinal(run[0]) + ("" if len(run) == 1 else f" {'and' if len(run) == 2 else 'to'} {ordinal(run[-1])}")
        for run in runs
    ]
    shelf = "top shelf" if first.shelf == 1 else f"{ordinal(first.shelf)} shelf from the top"
    stacked = ", on top of other packs" if all((facing.tier or 1) > 1 for facing in facings) else ""
    return f"{shelf}, {(', and ' if len(positions) > len(runs) else ' and ').join(spans)} from the left{stacked}"
