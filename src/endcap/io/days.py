"""Dates as tills and spreadsheets write them."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import date, datetime, timedelta, tzinfo

from endcap.io.tables import Cell

_NUMBERS = re.compile(r"(\d{1,4})([./ -])(\d\d?)\2(\d{1,4})(?!\d)")
_WITH_WORDS = ("%d %b %Y", "%d %B %Y", "%d %b %y", "%b %d %Y", "%B %d %Y")


def day_comes_first(column: Iterable[Cell]) -> bool | None:
    """What the column's unmistakable dates agree on. Dots are only written with the day first."""
    found = (match for cell in column if (match := _NUMBERS.match(str(cell))) and len(match[1]) < 4)
    votes = {int(m[3]) <= 12 for m in found if int(m[1]) > 12 or int(m[3]) > 12 or m[2] == "."}
    return votes.pop() if len(votes) == 1 else None


def read_day(cell: Cell, zone: tzinfo, day_first: bool | None) -> date:
    """A time with an offset is moved to `zone` first. Raises ValueError with the cause."""
    text = f"{cell:.15g}" if isinstance(cell, float) else cell
    if re.fullmatch(r"[3-7]\d{4}([.,]\d+)?", text):  # A spreadsheet's own count of days.
        return date(1899, 12, 30) + timedelta(int(text[:5]))
    with suppress(ValueError, OverflowError):
        moment = datetime.fromisoformat(text.replace(" UTC", "Z"))
        return (moment.astimezone(zone) if moment.tzinfo else moment).date()
    if match := _NUMBERS.match(text):
        a, b, c = (int(match[n]) for n in (1, 3, 4))
        if len(match[1]) < 4 and day_first is None and a != b:
            raise ValueError(f"{text!r} could have the day or the month first; say which, or write 2026-10-25")
        year, month, day = (a, b, c) if len(match[1]) == 4 else (c, b, a) if day_first else (c, a, b)
        with suppress(ValueError):
            return date(year + 2000 * (year < 100), month, day)
    for layout in _WITH_WORDS:
        with suppress(ValueError):
            return datetime.strptime(" ".join(re.findall(r"\w+", text)[:3]), layout).date()
    raise ValueError(f"{text!r} is not a date; write it like 2026-10-25")
