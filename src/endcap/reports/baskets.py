"""Writes what a smart shelf saw: tables, and a page with each bin's weight."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

import numpy as np

from endcap.core.baskets import BasketLine, Baskets, HotSpot, ProductInterest, ShelfEvent, Shopper, StockLine
from endcap.core.scales import BinLog
from endcap.io.folders import PathLike
from endcap.io.tables import write_records
from endcap.reports.rendering import render

_MOST_SHOPPERS, _MOST_TRACES, _MOST_MARKS = 300, 60, 300
_WIDTH, _HEIGHT = 1000, 100


@dataclass(frozen=True)
class _Trace:
    """In a drawing of _WIDTH x _HEIGHT."""

    bin: str
    low: float
    high: float
    points: str
    marks: list[tuple[float, ShelfEvent]]
    silences: list[tuple[float, float]]


def write_baskets(result: Baskets, out: PathLike) -> Path:
    """Write the tables and the report, whose path is returned."""
    folder = Path(out)
    for name, kind, records in (
        ("events", ShelfEvent, result.events),
        ("baskets", BasketLine, result.lines),
        ("stock", StockLine, result.stock),
        ("shoppers", Shopper, result.shoppers),
        ("products", ProductInterest, result.products),
        ("hot_spots", HotSpot, result.hot_spots),
    ):
        write_records(folder / f"{name}.csv", kind, records)
    by_shopper, by_bin, lines = defaultdict(list), defaultdict(list), defaultdict(list)
    for event in result.events:
        by_shopper[event.shopper].append(event)
        by_bin[event.bin].append(event)
    for line in result.lines:
        lines[line.shopper].append(line)
    logs, start, end = {log.bin: log for log in result.logs}, result.span.start, result.span.end
    shown = [spot.bin for spot in result.hot_spots if spot.bin in logs and logs[spot.bin].samples][:_MOST_TRACES]
    render(
        "baskets.html",
        folder / "report.html",
        result=result,
        kinds=Counter(event.kind for event in result.events),
        began=datetime.fromtimestamp(start, UTC) if 1e8 < start < 1e10 else None,
        histories=sorted(by_shopper.items(), key=lambda item: (item[0] is not None, item[0]))[:_MOST_SHOPPERS],
        active=len(by_shopper.keys() - {None}),
        lines=lines,
        traces=[_trace(logs[bin], by_bin[bin], start, end) for bin in shown],
        most_marks=_MOST_MARKS,
    )
    return folder / "report.html"


def _trace(log: BinLog, events: list[ShelfEvent], start: float, end: float) -> _Trace:
    def x(time: float) -> float:
        return round((time - start) / max(end - start, 1e-9) * _WIDTH, 1)

    times, grams = log.trace
    low, high = np.quantile(grams, (0.003, 0.997))
    margin = max(0.08 * (high - low), 10)
    heights = (_HEIGHT * (high + margin - grams) / (high - low + 2 * margin)).clip(0, _HEIGHT)
    points = " ".join(f"{x(time)},{y:.1f}" for time, y in zip(times.tolist(), heights.tolist(), strict=True))
    silences = [(x(span.start), x(span.end) - x(span.start)) for span in log.silences[:_MOST_MARKS]]
    return _Trace(log.bin, low, high, points, [(x(event.time), event) for event in events[:_MOST_MARKS]], silences)
