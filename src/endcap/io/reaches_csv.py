"""reaches.csv, as `endcap track` writes it."""

from dataclasses import fields
from pathlib import Path

from pydantic import ConfigDict, TypeAdapter, ValidationError

from endcap.core.errors import BadFileError
from endcap.core.traffic import Reach
from endcap.io.tables import read_table

_WORDS = "wall", "kind"


def read_reaches(path: Path) -> tuple[Reach, ...]:
    names = [field.name for field in fields(Reach)]
    rows = read_table(path, dict.fromkeys(names, ()), ["wall"])
    texts = ({name: row.text(name) for name in names} for row in rows)
    cells = [
        {name: text.replace(",", ".") if text and name not in _WORDS else text for name, text in own.items()}
        for own in texts
    ]
    try:
        reaches = TypeAdapter(list[Reach], config=ConfigDict(allow_inf_nan=False)).validate_python(cells)
    except ValidationError as error:
        fault = error.errors()[0]
        raise BadFileError(
            path, f"row {rows[int(fault['loc'][0])].number}: {fault['loc'][1]}: {fault['msg']}"
        ) from error
    return tuple(sorted(reaches, key=lambda reach: reach.time_s))
