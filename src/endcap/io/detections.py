"""A MOTChallenge det.txt: frame, id, x, y, width, height and score."""

import re
from pathlib import Path

import numpy as np

from endcap.core.arrays import Array
from endcap.core.errors import BadFileError
from endcap.io.lines import lines_in

_MOST_FRAMES = 20_000_000


def read_detections(path: Path) -> Array:
    """Rows of frame, x0, y0, x1, y1 and a score from 0 to 1, in order of frame. Boxes with no area are dropped."""
    rows: list[list[float]] = []
    titles = 0
    for number, line in enumerate((line for lines in lines_in(path) for line in lines), start=1):
        bare = line.replace(",", ".") if re.search("[;\t]", line) else line
        if not (cells := re.findall(r"[^\s,;|\"]+", bare)[:7]):
            continue
        try:
            row = [*map(float, cells), 1.0][:7]
            if len(row) < 7 or not (0 <= row[0] <= _MOST_FRAMES and row[0].is_integer() and np.isfinite(row).all()):
                raise ValueError
            rows.append(row)
        except ValueError:
            if rows or cells[0][0].isdigit() or (titles := titles + 1) > 5:
                cause = f"expected frame (up to {_MOST_FRAMES:,}), id, x, y, width, height and score"
                raise BadFileError(path, f"row {number}: {cause}") from None
    table = np.reshape(rows, (-1, 7))
    table = table[(table[:, 4:6] > 0).all(1)]
    frames, scores = table[:, 0] + (table[:, 0].min(initial=1) == 0), table[:, 6]
    if (scores < 0).all():  # -1 stands for no score.
        scores = np.ones(len(scores))
    scores = (scores / (100 if scores.max(initial=0) > 5 else 1)).clip(0, 1)
    return np.column_stack([frames, table[:, 2:4], table[:, 2:4] + table[:, 4:6], scores])[
        np.argsort(frames, kind="stable")
    ]
