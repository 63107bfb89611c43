"""Makes one facing of each pack that several photos show."""

from dataclasses import replace

import numpy as np

from endcap.core.arrays import Array, Boxes
from endcap.core.boxes import as_boxes, centres, corners, share_inside, sizes
from endcap.core.facing import Facing
from endcap.core.planes import moved
from endcap.shelf.sighting import Sighting

_AT_THE_RIM = 0.06
"""Of a pack's size. One that ends this near the photo's edge may be cut off."""


def merged_facings(sightings: list[Sighting], to_bay: list[Array]) -> tuple[list[Facing], list[list[int | None]]]:
    """The bay's facings, and for each photo which of them its own facings are. A fragment may be none."""
    found = [facing for one in sightings for facing in one.photo.facings]
    photos = np.repeat(np.arange(len(sightings)), [len(one.photo.facings) for one in sightings])
    boxes = np.vstack([one.boxes_in(at) for one, at in zip(sightings, to_bay, strict=True)])
    room = np.column_stack([_room(boxes, one, at) for one, at in zip(sightings, to_bay, strict=True)])
    own_room = room[np.arange(len(found)), photos]
    cut = own_room < _AT_THE_RIM
    merit = np.array([f.confidence + 0.2 * (f.status == "named") for f in found]) + own_room.clip(0, 0.5) - 2 * cut

    clusters: list[list[int]] = []
    leaders, homes = np.zeros((len(found), 4)), np.full(len(found), -1)
    for row in np.argsort(-merit, kind="stable").tolist():
        box, earlier = boxes[row : row + 1], leaders[: len(clusters)]
        shared = np.maximum(share_inside(box, earlier)[0], share_inside(earlier, box)[:, 0])
        for home in np.flatnonzero(shared > 0.15)[np.argsort(-shared[shared > 0.15])].tolist():
            leader = clusters[home][0]
            two_halves = cut[leader] and cut[row] and _in_line(boxes[leader], boxes[row])
            if photos[leader] != photos[row] and (shared[home] > 0.5 or two_halves):
                clusters[home].append(row)
                homes[row] = home
                if two_halves:
                    leaders[home] = [*np.minimum(leaders[home], box[0])[:2], *np.maximum(leaders[home], box[0])[2:]]
                break
        # What looks like a pack at one photo's rim is none, if a photo with a full view of the place has none.
        if homes[row] < 0 and not (cut[row] and room[row].max() > 0.5):
            homes[row], leaders[len(clusters)] = len(clusters), box[0]
            clusters.append([row])
    facings = [
        replace(found[rows[0]], box=tuple(box.round(1).tolist()), frame=None)
        for rows, box in zip(clusters, leaders, strict=False)
    ]
    return facings, [
        [None if home < 0 else home for home in homes[photos == n].tolist()] for n in range(len(sightings))
    ]


def _room(boxes: Boxes, sighting: Sighting, to_bay: Array) -> Array:
    """How far inside the photo each box of the bay lies, in its own sizes."""
    seen = moved(np.linalg.inv(to_bay), corners(boxes))
    margins = np.minimum(seen.min(1), sighting.frame[0, 2:] - seen.max(1))
    return np.asarray((margins / np.ptp(seen, axis=1).clip(1)).min(1))


def _in_line(one: Array, other: Array) -> bool:
    """Whether two boxes agree in full along one axis, as the halves of a pack do."""
    pair = as_boxes([one, other])
    misses = np.ptp(centres(pair), axis=0) + np.ptp(sizes(pair), axis=0) / 2
    return bool((misses < 0.15 * sizes(pair).max(0)).any())
