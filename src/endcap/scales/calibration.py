"""Raw HX711 counts to grams, from a tare and a known mass."""

import math
import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from endcap.core.arrays import Array
from endcap.core.errors import BadFileError, EndcapError
from endcap.core.product import Problem
from endcap.io.files import whole_file
from endcap.io.folders import PathLike
from endcap.io.series import Series
from endcap.io.tables import csv_text
from endcap.io.typed_json import read_versioned, write_versioned
from endcap.scales.cleaning import despiked

FORMAT_VERSION = 1
_SATURATED, _LEAST_SAMPLES, _LEAST_SIGNAL = (-(2**23), 2**23 - 1), 5, 10


@dataclass(frozen=True)
class Calibration:
    tare_counts: tuple[float, ...]
    """For each cell."""
    counts_per_gram: float | dict[str, float]
    """For all bins, or for each."""
    cells: tuple[str, ...] = ()
    """The columns' names. Without them, the order decides."""

    @classmethod
    def read(cls, path: PathLike) -> "Calibration":
        return read_versioned(Path(path), cls, "a calibration", FORMAT_VERSION, assumed=1)

    @property
    def only_bin(self) -> str | None:
        gains = self.counts_per_gram
        return next(iter(gains)) if isinstance(gains, dict) and len(gains) == 1 else None

    def save(self, path: PathLike) -> None:
        write_versioned(Path(path), FORMAT_VERSION, vars(self), indent=1)


def calibrate(tare: PathLike, loaded: PathLike, grams: float, bin: str | None = None) -> Calibration:
    """`tare` logs the empty bins. In `loaded` the known mass lies on each bin for a while, all at once or in turn."""
    if not 0 < grams < math.inf:
        raise EndcapError("the known mass must be above 0 grams")
    cells, empty = _whole_log(Path(tare), None)
    zero, (_, full) = np.nanmedian(empty, 1), _whole_log(Path(loaded), cells)
    gains = {}
    for name, rows in bins_of(cells, bin).items():
        rest, load = ((counts[rows] - zero[rows, None]).sum(0) for counts in (empty, full))
        rest, load = np.abs(rest[np.isfinite(rest)]), load[np.isfinite(load)]
        level = np.quantile(np.abs(load), 0.98) if len(load) else 0
        if not level > _LEAST_SIGNAL * max(1, np.median(rest)):
            raise BadFileError(loaded, f"bin {name!r} never reads clearly more than when empty; put the mass on it")
        gains[name] = round(float(np.median(load[np.abs(load) > level / 2])) / grams, 4)
    return Calibration(tuple(zero.round(1).tolist()), gains, cells)


def convert_counts(
    raw: PathLike, calibration: Calibration | PathLike, out: PathLike, bin: str | None = None
) -> list[Problem]:
    """Write a weights.csv. Each cell is cleaned before a bin's cells are added. Returns the rows left out."""
    if not isinstance(calibration, Calibration):
        calibration = Calibration.read(calibration)
    series, gains = Series(Path(raw)), calibration.counts_per_gram
    cells, columns = _columns(series, calibration.cells or None)
    if len(cells) != len(calibration.tare_counts):
        raise BadFileError(raw, f"has {len(cells)} cells, and the calibration {len(calibration.tare_counts)}")
    bins = bins_of(cells, bin or calibration.only_bin)
    by_bin = [gains.get(name, 0) if isinstance(gains, dict) else gains for name in bins]
    if not all(by_bin):
        raise BadFileError(raw, f"the calibration has no counts_per_gram for bin {list(bins)[by_bin.index(0)]!r}")
    with whole_file(Path(out)) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        file.write(csv_text([["time", *bins]]))
        for block in series.blocks(columns):
            counts = _cleaned(block.numbers) - np.array(calibration.tare_counts)[:, None]
            grams = [counts[rows].sum(0) / gain for rows, gain in zip(bins.values(), by_bin, strict=True)]
            np.savetxt(file, np.column_stack([block.times, *grams]), ["%.3f"] + ["%.1f"] * len(bins), ",", "\r\n")
    return series.warnings


def bins_of(cells: tuple[str, ...], only: str | None) -> dict[str, list[int]]:
    """`tea/1` and `tea/2` are cells of the bin `tea`, and `cell1`, `cell2` of `scale`. Any other column is a bin."""
    bins = defaultdict(list)
    for row, cell in enumerate(cells):
        bins[only or ("scale" if re.fullmatch(r"(?i)cell[ _-]?\d+", cell) else cell.rpartition("/")[0] or cell)].append(
            row
        )
    return bins


def _columns(series: Series, cells: tuple[str, ...] | None) -> tuple[tuple[str, ...], list[int]]:
    places = {series.header[column]: column for column in series.other_columns()}
    if missing := [cell for cell in cells or () if cell not in places]:
        raise BadFileError(series.path, f"no column named {missing[0]}")
    return cells or tuple(places), [places[cell] for cell in cells or places]


def _whole_log(path: Path, cells: tuple[str, ...] | None) -> tuple[tuple[str, ...], Array]:
    series = Series(path)
    cells, columns = _columns(series, cells)
    counts = _cleaned(np.hstack([block.numbers for block in series.blocks(columns)]))
    if (readings := np.isfinite(counts).sum(1)).min() < _LEAST_SAMPLES:
        raise BadFileError(path, f"{cells[readings.argmin()]} has fewer than {_LEAST_SAMPLES} usable readings")
    return cells, counts


def _cleaned(counts: Array) -> Array:
    counts = np.where(np.isin(counts, _SATURATED), np.nan, counts)
    for cell in counts:
        if (usable := np.isfinite(cell)).any():
            cell[usable] = despiked(cell[usable])
    return counts
