"""weights.csv, with a column per bin or a row per reading."""

import re
from collections.abc import Iterator

import numpy as np

from endcap.core.arrays import Array
from endcap.core.errors import BadFileError
from endcap.core.graphs import rows_by_value
from endcap.core.product import Problem
from endcap.io.folders import name_key
from endcap.io.series import Series
from endcap.scales.layout import Layout
from endcap.scales.weighing import OutOfOrderError, Scales

_Readings = dict[str, tuple[Array, Array, Array]]
"""By bin: row numbers, times and grams."""


def pour(series: Series, layout: Layout, scales: Scales) -> Iterator[None]:
    """Give the readings to the scales, pausing after each block. A bin that the layout lacks gets a warning."""
    ids, strangers = {name_key(bin.id): bin.id for bin in layout.bins}, set[str]()
    for readings in _by_name(series):
        for name, (rows, times, grams) in readings.items():
            if bin := ids.get(name_key(name)):
                try:
                    scales.add(bin, times, grams)
                except OutOfOrderError as error:
                    raise BadFileError(series.path, f"row {rows[times.argmin()]}: {error}") from error
            elif name not in strangers:
                if not strangers:
                    place = f"row {rows[0]}" if series.labels else "the header"
                    series.warnings.append(Problem(str(series.path), f"{place}: bin {name!r} is not in the layout"))
                strangers.add(name)
        yield
    if scales.span is None:
        raise BadFileError(series.path, f"none of its bins, such as {min(strangers, default='')!r}, is in the layout")
    if len(strangers) > 1:
        listed = ", ".join(sorted(strangers)[:8]) + (", ..." if len(strangers) > 8 else "")
        series.warnings.append(Problem(str(series.path), f"{len(strangers)} such bins were left out: {listed}"))


def _by_name(series: Series) -> Iterator[_Readings]:
    bins, grams = series.column("bin", "bin id", "plate"), series.column("grams", "g", "weight", "weight g")
    if bins is not None and grams is not None:
        for block in series.blocks([bins, grams], labels=bins):
            groups = rows_by_value(block.numbers[0].astype(np.min_scalar_type(len(series.labels))))
            yield {
                series.labels[n]: (block.rows[at], block.times[at], block.numbers[1, at]) for n, at in groups.items()
            }
        return
    columns = series.other_columns()
    names = [re.sub(r"\s*[(\[](g|grams)[)\]]$", "", series.header[column]) for column in columns]
    if len(set(map(name_key, names))) < len(names):
        raise BadFileError(series.path, "the header names a bin twice")
    for block in series.blocks(columns):
        yield {name: (block.rows, block.times, column) for name, column in zip(names, block.numbers, strict=True)}
