"""Groups of linked things."""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from endcap.core.arrays import Array


def linked_groups(count: int, pairs: Array) -> list[Array]:
    """Split 0 .. count - 1 into the groups that the n x 2 `pairs` connect."""
    if not count:
        return []
    links = coo_array((np.ones(len(pairs), bool), (pairs[:, 0], pairs[:, 1])), shape=(count, count))
    return list(rows_by_value(connected_components(links, directed=False)[1]).values())


def rows_by_value(values: Array) -> dict[int, Array]:
    order = np.argsort(values, kind="stable")
    distinct, starts = np.unique(values[order], return_index=True)
    return dict(zip(distinct.tolist(), np.split(order, starts[1:]), strict=False))


def runs(marked: Array) -> Array:
    """The start and the end of each run of True, n x 2."""
    return np.flatnonzero(np.diff(marked, prepend=False, append=False)).reshape(-1, 2)
