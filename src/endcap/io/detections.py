"""A MOTChallenge det.txt: frame, id, x, y, width, height and score."""

import csv
import math
from pathlib import Path

import numpy as np

from endcap.core.arrays import Array
from endcap.core.errors import BadFileError
from endcap.io.lines import lines_in
from endcap.io.numbers import logged_number

_MOST_FRAMES = 20_000_000


def read_detections(path: Path) -> Array:
    """Rows of frame, x0, y0, x1, y1 and a score from 0 to 1, in order of frame. Boxes with no area are dropped."""
    rows: list[list[float]] = []
    titles = 0
    for number, line in enumerate((line for lines in lines_in(path) for line in lines), start=1):
        if (row := _numbers(line)) is None:
            continue
        if len(row) == 7 and 0 <= row[0] <= _MOST_FRAMES and row[0].is_integer() and all(abs(n) < 1e9 for n in row):
            rows.append(row)
        elif rows or not math.isnan(row[0]) or (titles := titles + 1) > 5:
            cause = f"expected frame (up to {_MOST_FRAMES:,}), id, x, y, width, height and score"
            raise BadFileError(path, f"row {number}: {cause}")
    table = np.reshape(rows, (-1, 7))
    table = table[(table[:, 4:6] > 0).all(1)]
    frames, scores = table[:, 0] + (table[:, 0].min(initial=1) == 0), table[:, 6]
    if (scores < 0).all():  # -1 stands for no score.
        scores = np.ones(len(scores))
    scores = (scores / (100 if scores.max(initial=0) > 5 else 1)).clip(0, 1)
    return np.column_stack([frames, table[:, 2:4], table[:, 2:4] + table[:, 4:6], scores])[
        np.argsort(frames, kind="stable")
    ]


def _numbers(line: str) -> list[float] | None:
    """None for an empty row. Only the score may be left out."""
    separator = next((mark for mark in "\t;|," if mark in line.strip()), " ")
    try:
        cells = next(csv.reader([line.strip(" \r")], delimiter=separator, skipinitialspace=True))
    except csv.Error:
        return [math.nan]
    if not any(map(str.strip, cells)):
        return None
    try:
        return [*map(float, cells[:7]), 1.0][:7]
    except ValueError:
        return [*(logged_number(cell, separator == ",") for cell in cells[:7]), 1.0][:7]
