"""Marks in a photo what was found in its bay."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

import numpy as np

from endcap.core.arrays import Array
from endcap.core.audit import PhotoAudit
from endcap.core.bay import Bay, Shelf, View
from endcap.core.boxes import areas, as_boxes, clipped
from endcap.core.facing import Facing, Gap, Stretch, as_outline
from endcap.core.planes import bounds, moved

_LEAST_SHARE, _LEAST_OF_A_PACK = 0.15, 0.35
_STUB = 0.25
"""Of the widest board. Anything shorter is the end of the next bay's."""


def facings_in(photo: PhotoAudit, placement: Array, facings: list[Facing]) -> tuple[Facing, ...]:
    """Those of a picture's facings that show in a photo placed in it, in reading order."""
    back = np.linalg.inv(placement)
    whole = bounds(back, as_boxes([facing.box for facing in facings]))
    parts = clipped(whole, photo.width, photo.height)
    shown = [
        replace(facing, box=tuple(box), frame=facing.frame and as_outline(moved(back, np.array(facing.frame))))
        for facing, box, share in zip(facings, parts.round(1).tolist(), areas(parts) / areas(whole), strict=True)
        if share > _LEAST_OF_A_PACK
    ]
    return tuple(sorted(shown, key=lambda f: (f.shelf or np.inf, f.position or 0, f.tier or 0, f.box)))


def onto_photo(bay: Bay, view: View, photo: PhotoAudit) -> PhotoAudit:
    boards = [part for shelf in bay.shelves for part in _between_seams(shelf, bay.seams)]
    widest = max((board.box[2] - board.box[0] for board in boards), default=0)
    return replace(
        photo,
        gaps=_gaps_in(bay, view),
        shelves=_in_view(view, [board for board in boards if board.box[2] - board.box[0] > _STUB * widest]),
        not_visible=_in_view(view, [stretch for shelf in bay.shelves for stretch in shelf.not_visible]),
    )


def _gaps_in(bay: Bay, view: View) -> tuple[Gap, ...]:
    gaps = []
    for gap in bay.gaps:
        box, share = view.box_of(gap.box)
        if share > _LEAST_SHARE:
            outline = moved(np.linalg.inv(view.to_bay), np.reshape(gap.outline, (-1, 2))).clip(box[:2], box[2:])
            gaps.append(replace(gap, box=box, outline=as_outline(outline)))
    return tuple(gaps)


def _in_view(view: View, stretches: list[Stretch]) -> tuple[Stretch, ...]:
    seen = [(stretch, *view.box_of(stretch.box)) for stretch in stretches]
    return tuple(replace(stretch, box=box) for stretch, box, share in seen if share > _LEAST_SHARE)


def _between_seams(shelf: Shelf, seams: tuple[float, ...]) -> Iterator[Stretch]:
    """A shelf that runs on level through several fixtures is a board in each."""
    x0, y0, x1, y1 = shelf.box
    margin = 0.5 * (y1 - y0)
    for left, right in pairwise([x0, *(x for x in seams if x0 + margin < x < x1 - margin), x1]):
        yield Stretch((left, y0, right, y1), shelf.confidence, shelf.number)
