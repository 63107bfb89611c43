"""Where people were, over time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from endcap.core.arrays import Array, Boxes
from endcap.core.graphs import rows_by_value

COLUMNS = ("time", "track", "x0", "y0", "x1", "y1")
COLUMNS_OF_WRISTS = ("left_x", "left_y", "left_score", "right_x", "right_y", "right_score")
WIDTH = len(COLUMNS) + len(COLUMNS_OF_WRISTS) + 1


@dataclass(frozen=True)
class Tracks:
    """A row for each person in each frame: the columns above, then the frame's number. What is not known is NaN."""

    rows: Array

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        """In order of time."""
        rows = np.concatenate([np.zeros((0, WIDTH)), *(part.rows for part in parts)])
        return cls(rows[np.lexsort((rows[:, 1], rows[:, 0]))])

    @property
    def times(self) -> Array:
        return self.rows[:, 0]

    @property
    def ids(self) -> Array:
        return self.rows[:, 1].astype(int)

    @property
    def boxes(self) -> Boxes:
        return self.rows[:, 2:6]

    @property
    def wrists(self) -> Array:
        """Rows x (left, right) x (x, y, score)."""
        return self.rows[:, 6:12].reshape(-1, 2, 3)

    @property
    def frames(self) -> Array:
        return self.rows[:, 12]

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, rows: Array | slice) -> "Tracks":
        return Tracks(self.rows[rows])

    def between(self, start: float, end: float) -> "Tracks":
        return self[np.searchsorted(self.times, start) : np.searchsorted(self.times, end, "right")]

    def one_by_one(self) -> Iterator[tuple[int, "Tracks"]]:
        return ((track, self[rows]) for track, rows in rows_by_value(self.ids).items())


@dataclass(frozen=True)
class Span:
    start: float
    end: float
