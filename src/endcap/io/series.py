"""Reads a long CSV of numbers over time, a block at once."""

import csv
import math
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, tzinfo
from functools import lru_cache, partial
from itertools import chain, count
from pathlib import Path

import numpy as np

from endcap.core.arrays import Array
from endcap.core.errors import BadFileError
from endcap.core.product import Problem
from endcap.io.lines import lines_in
from endcap.io.numbers import logged_number
from endcap.io.tables import column_key
from endcap.io.times import TimeReader, counts_days, in_seconds

_TIME_COLUMNS = ("time", "times", "timestamp", "datetime", "t", "seconds", "epoch", "unixtime", "timems")
_TITLE_ROWS, _MOST_WARNINGS, _MOST_WORDS = 50, 5, 6


class NoRowsError(BadFileError):
    pass


@dataclass(frozen=True)
class Block:
    rows: Array
    """As a spreadsheet numbers them."""
    times: Array
    numbers: Array
    """Columns x rows, with NaN for an empty cell or a word. A column of labels holds their places in `labels`."""


class Series:
    """Rows that cannot be used are left out, and named in `warnings`."""

    def __init__(self, path: Path, zone: tzinfo | None = None) -> None:
        self.path, self.warnings, self.labels = path, list[Problem](), list[str]()
        self._clock, self._skipped, self._next_row = TimeReader(zone or UTC), 0, 1
        self._batches = lines_in(path)
        self._separator, self.header, self._time = self._find_header()
        self._number, self._words = lru_cache(100_000)(self._new_number), set[str]()
        self._label = lru_cache(None)(self._new_label)

    def column(self, *names: str) -> int | None:
        keys = list(map(_key, self.header))
        return next((keys.index(_key(name)) for name in names if _key(name) in keys), None)

    def other_columns(self) -> list[int]:
        return [place for place, title in enumerate(self.header) if place != self._time and title]

    def blocks(self, columns: Sequence[int], labels: int | None = None) -> Iterator[Block]:
        used = False
        for batch in self._batches:
            rows, lines = self._well_formed(batch)
            if lines and len((block := self._block(rows, lines, columns, labels)).rows):
                used = True
                yield block
        if not used:
            raise NoRowsError(self.path, self.warnings[0].reason if self.warnings else "no rows under the header")
        if self._skipped > _MOST_WARNINGS:
            self.warnings.append(Problem(str(self.path), f"{self._skipped - _MOST_WARNINGS} more rows were left out"))

    def skip(self, row: int, cause: str) -> None:
        self._skipped += 1
        if self._skipped <= _MOST_WARNINGS:
            self.warnings.append(Problem(str(self.path), f"row {row}: {cause}"))

    def _well_formed(self, lines: list[str]) -> tuple[Array, list[str]]:
        rows, wanted = np.arange(len(lines)) + self._next_row, len(self.header)
        self._next_row += len(lines)
        good = np.array([line.count(self._separator) for line in lines]) == wanted - 1
        for at in np.flatnonzero(~good).tolist():
            cells = self._cells(lines[at], self._separator)
            good[at] = len(cells) >= wanted and not any(cells[wanted:])
            if any(cells) and not good[at]:
                self.skip(rows[at], f"has {len(cells)} cells, and the header {wanted}")
        return (rows, lines) if good.all() else (rows[good], [lines[at] for at in np.flatnonzero(good)])

    def _block(self, rows: Array, lines: list[str], columns: Sequence[int], labels: int | None) -> Block:
        lines = lines if labels is not None else self._without_words(lines)
        load = partial(
            np.loadtxt,
            lines,
            delimiter=self._separator,
            usecols=[self._time, *columns],
            quotechar='"',
            comments=None,
            ndmin=2,
        )
        readers: dict[int, Callable[[str], float]] = {} if labels is None else {labels: self._label}
        table = None
        # Each way is slower than the last, and reads more.
        for more in ({}, {self._time: self._clock.read}, dict.fromkeys(columns, self._number)):
            with suppress(ValueError):
                table = load(converters=(readers := more | readers))
                break
        if table is None or len(table) != len(rows):
            raise BadFileError(self.path, f"a quotation mark in rows {rows[0]} to {rows[-1]} is never closed")
        timed = np.isfinite(table[:, 0])
        for at in np.flatnonzero(~timed).tolist():
            if any(cells := self._cells(lines[at], self._separator)) and cells != self.header:
                cause = "is not a time; write seconds, or a date like 2026-10-25T09:00:00+02:00"
                self.skip(rows[at], f"{cells[self._time]!r} {cause}")
        table = np.ascontiguousarray((table if timed.all() else table[timed]).T)
        if counts_days(table[0]):
            advice = "format the column as a date and time, or write seconds"
            raise BadFileError(self.path, f"{table[0, 0]:.5f} looks like a spreadsheet's count of days; {advice}")
        return Block(rows[timed], in_seconds(table[0]), table[1:])

    def _without_words(self, lines: list[str]) -> list[str]:
        """The error words met so far become NaN, which keeps a long log on the fast way."""
        for word in sorted(self._words, key=len, reverse=True):
            old, new = (word, "nan") if word else (self._separator * 2, f"{self._separator}nan{self._separator}")
            lines = [line.replace(old, new).replace(old, new) if old in line else line for line in lines]
        return lines

    def _new_number(self, cell: str) -> float:
        number = logged_number(cell, commas_group=self._separator == ",")
        if math.isnan(number) and len(self._words) < _MOST_WORDS and re.fullmatch(r"([A-Za-z#/_]{3,})?", cell.strip()):
            self._words.add(cell.strip())
        return number

    def _new_label(self, text: str) -> float:
        if (label := text.strip()) not in self.labels:
            self.labels.append(label)
        return self.labels.index(label)

    def _find_header(self) -> tuple[str, list[str], int]:
        for lines in self._batches:
            for done, line in zip(count(1), lines[: _TITLE_ROWS + 1 - self._next_row]):
                self._next_row += 1
                for separator in ",;\t|":
                    keys = list(map(_key, titles := self._cells(line, separator)))
                    if len(titles) > 1 and (times := [keys.index(key) for key in _TIME_COLUMNS if key in keys]):
                        self._batches = chain([lines[done:]], self._batches)
                        return separator, titles[: max(n for n, title in enumerate(titles, 1) if title)], times[0]
            if self._next_row > _TITLE_ROWS:
                break
        raise BadFileError(self.path, "no header row with a column named time")

    def _cells(self, line: str, separator: str) -> list[str]:
        with suppress(csv.Error):
            return [cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True))]
        return [line]


def _key(title: str) -> str:
    return column_key(re.sub(r"[(\[].*", "", title))
