"""Groups of linked things."""

import numpy as np

from endcap.core.arrays import Array


def linked_groups(count: int, pairs: Array) -> list[Array]:
    """Split 0 .. count - 1 into the groups that the n x 2 `pairs` connect. SciPy's takes a quarter second to load."""
    lowest = np.arange(count)
    while (np.diff(roots := lowest[pairs.astype(int)])).any():
        np.minimum.at(lowest, roots.max(1), roots.min(1))
        while (lowest != lowest[lowest]).any():
            lowest = lowest[lowest]
    return list(rows_by_value(lowest).values())


def rows_by_value(values: Array) -> dict[int, Array]:
    order = np.argsort(values, kind="stable")
    distinct, starts = np.unique(values[order], return_index=True)
    return dict(zip(distinct.tolist(), np.split(order, starts[1:]), strict=False))


def runs(marked: Array) -> Array:
    """The start and the end of each run of True, n x 2."""
    return np.flatnonzero(np.diff(marked, prepend=False, append=False)).reshape(-1, 2)
