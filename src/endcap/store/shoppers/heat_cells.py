"""Heat maps as rows."""

import numpy as np

from endcap.store.shoppers.estimates import Row
from endcap.store.shoppers.heat import HeatMap, cameras_with_heat, heat_map
from endcap.store.shoppers.scope import Scope


class HeatCell(Row):
    camera: str
    """Its name."""
    column: int
    """0 to 31, from the left of its picture."""
    row: int
    """0 to 31, from the top."""
    seconds: float
    """Spent there by everybody together, staff included."""
    camera_coverage: float | None
    """The share of the opening hours in which the camera's lines and zones were watched."""


def cells(scope: Scope, place: str | None = None) -> list[HeatCell]:
    """Where people stood, for every camera or for one. A camera that saw too few is left out."""
    rows = []
    for camera in [place] if place else cameras_with_heat(scope.connection, scope.store):
        if (found := heat_map(scope.connection, scope.store, camera, scope.days)) and not scope.is_small(found.people):
            coverage, seconds = heat_coverage(scope, camera, found), found.seconds.astype(float).round(1)
            rows += [
                HeatCell(camera=camera, column=x, row=y, seconds=seconds[y, x], camera_coverage=coverage)
                for y, x in np.argwhere(seconds).tolist()
            ]
    return rows


def heat_coverage(scope: Scope, camera: str, found: HeatMap) -> float | None:
    watches = (scope.coverage.of(kind, name) for name in (camera, *found.outlines) for kind in ("line", "zone"))
    return scope.share([watch for watch in watches if watch])
