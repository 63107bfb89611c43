"""tracks.csv and MOTChallenge files."""

from datetime import tzinfo
from pathlib import Path

import numpy as np

from endcap.core.arrays import Array
from endcap.core.boxes import as_xywh, sizes
from endcap.core.errors import BadFileError
from endcap.core.product import Problem
from endcap.core.tracks import COLUMNS, COLUMNS_OF_WRISTS, WIDTH, Tracks
from endcap.io.files import whole_text
from endcap.io.series import NoRowsError, Series

_ALL = (*COLUMNS, *COLUMNS_OF_WRISTS, "frame")
_ROWS_AT_ONCE = 20_000


def read_tracks(path: Path, zone: tzinfo | None = None) -> tuple[Tracks, list[Problem]]:
    series, parts = Series(path, zone), []
    places = {n: place for n, name in enumerate(_ALL) if n and (place := series.column(name, f"{name} id")) is not None}
    if missing := [name for n, name in enumerate(COLUMNS) if n and n not in places]:
        raise BadFileError(path, f"no column named {missing[0]}")
    try:
        for block in series.blocks(list(places.values())):
            rows = np.full((len(block.times), WIDTH), np.nan)
            rows[:, 0], rows[:, list(places)] = block.times, block.numbers.T
            whole = np.isfinite(rows[:, :6]).all(1) & (sizes(rows[:, 2:6]) > 0).all(1)
            for row in block.rows[~whole].tolist():
                series.skip(row, "needs a track number, and a box with x0 < x1 and y0 < y1")
            parts.append(Tracks(rows[whole & (rows[:, 1] >= 0)]))  # Trackers give -1 to all that are unconfirmed.
    except NoRowsError:
        pass
    tracks = Tracks.joined(parts)
    if series.warnings and not len(tracks):
        raise BadFileError(path, series.warnings[0].reason)
    unrepeated = np.flatnonzero(np.diff(tracks.rows[:, :2], axis=0, prepend=np.nan).any(1))
    return tracks[unrepeated], series.warnings


def write_tracks(path: Path, tracks: Tracks) -> None:
    line = "%.3f,%d,%.1f,%.1f,%.1f,%.1f,%.1f,%.1f,%.2f,%.1f,%.1f,%.2f,%.0f\n"
    _write(path, ",".join(_ALL) + "\n", line, tracks.rows)


def write_mot(path: Path, tracks: Tracks) -> None:
    table = np.column_stack([tracks.frames, tracks.ids, as_xywh(tracks.boxes)])
    _write(path, "", "%.0f,%d,%.1f,%.1f,%.1f,%.1f,1,-1,-1,-1\n", table)


def _write(path: Path, header: str, line: str, table: Array) -> None:
    with whole_text(path) as file:
        file.write(header)
        for start in range(0, len(table), _ROWS_AT_ONCE):
            rows = table[start : start + _ROWS_AT_ONCE]
            file.write((line * len(rows) % tuple(rows.ravel().tolist())).replace("nan", ""))
