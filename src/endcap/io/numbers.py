"""Numbers as they are typed in different countries."""

import math
import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

from endcap.io.tables import Cell

_DRESSED = re.compile(r"(?:[$€£¥₹₽]|[A-Z]{3})?\+?([\d.,]*\d)(?:[$€£¥₹₽]|[A-Z]{3}|kr|zł|mm)?")
_EITHER_WAY = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")


def decimal_mark(column: Iterable[Cell]) -> str | None:
    """The mark that the column's unmistakable values agree on."""
    bare = (_bare(cell) for cell in column if isinstance(cell, str))
    marks = {mark for digits in bare if digits and (mark := _own_mark(digits))}
    return marks.pop() if len(marks) == 1 else None


@lru_cache(10_000)
def read_number(cell: Cell, column_mark: str | None = None) -> float:
    """A number that is not negative. Raises ValueError with the cause."""
    if isinstance(cell, float):
        if cell < 0:
            raise ValueError(f"{cell:g} is negative")
        return cell
    if re.fullmatch(r"\d([.,]\d+)?e[+-]?\d\d?", cell, re.IGNORECASE):
        return float(cell.replace(",", "."))
    digits = _bare(cell) or ""
    mark = _own_mark(digits) or column_mark
    if mark is None and _EITHER_WAY.fullmatch(digits):
        raise ValueError(f"{cell!r} could be a decimal or thousands; write it with two decimals or none")
    mark = mark or "."
    group = "," if mark == "." else "."
    if not digits or not re.fullmatch(rf"(\d*|\d{{1,3}}([{group}]\d{{3}})+)([{mark}]\d+)?", digits):
        raise ValueError(f"{cell!r} is not a number")
    return float(digits.replace(group, "").replace(mark, "."))


def logged_number(cell: str, commas_group: bool) -> float:
    """A reading as an instrument or a spreadsheet writes it, or NaN. With both marks, the first parts thousands."""
    bare = re.sub(r"[\s'\"\0]|g$", "", unicodedata.normalize("NFKC", cell)).replace("\u2212", "-")
    bare = re.sub(r"^\((.+)\)$|^(.+)-$", r"-\1\2", bare)
    if "," in bare and "." in bare:
        bare = bare.replace(min(",.", key=bare.index), "")
    elif commas_group and re.fullmatch(r"-?[1-9]\d{0,2}(,\d{3})+", bare):
        bare = bare.replace(",", "")
    try:
        return float(bare.replace(",", "."))
    except ValueError:
        return math.nan


@lru_cache(10_000)
def _bare(text: str) -> str | None:
    match = _DRESSED.fullmatch(re.sub(r"[\s'\u2019]", "", unicodedata.normalize("NFKC", text)))
    return match[1] if match else None


@lru_cache(10_000)
def _own_mark(digits: str) -> str | None:
    marks = re.findall("[.,]", digits)
    if not marks or _EITHER_WAY.fullmatch(digits):
        return None
    last: str = marks[-1]
    return last if marks.count(last) == 1 else {".": ",", ",": "."}[last]
