"""reaches.csv, as `endcap track` writes it."""

from dataclasses import fields
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from endcap.core.errors import BadFileError
from endcap.core.traffic import Reach
from endcap.io.tables import read_table

_NUMBERS = "time_s", "along", "height_mm", "confidence", "start_s", "end_s"


def read_reaches(path: Path) -> tuple[Reach, ...]:
    names, adapter, reaches = [field.name for field in fields(Reach)], TypeAdapter(Reach), []
    for row in read_table(path, dict.fromkeys(names, ()), ["wall"]):
        cells = {
            name: text and text.replace(",", ".") if name in _NUMBERS else text
            for name in names
            for text in [row.text(name)]
        }
        try:
            reaches.append(adapter.validate_python(cells))
        except ValidationError as error:
            fault = error.errors()[0]
            raise BadFileError(path, f"row {row.number}: {fault['loc'][0]}: {fault['msg']}") from error
    return tuple(sorted(reaches, key=lambda reach: reach.time_s))
