"""Opens a planogram file of any kind."""

from pathlib import Path

from endcap.core.compliance import Planogram
from endcap.core.errors import BadFileError
from endcap.io.folders import PathLike, name_key
from endcap.io.tables import WORKBOOK_SUFFIXES
from endcap.planogram.azure import read_azure
from endcap.planogram.position_list import read_position_list
from endcap.planogram.psa import read_psa

_READERS = {".psa": read_psa, ".json": read_azure} | dict.fromkeys(
    (".csv", ".tsv", ".txt", *WORKBOOK_SUFFIXES), read_position_list
)


def read_planogram(path: PathLike, name: str | None = None) -> Planogram:
    """A file that holds several needs the name of one."""
    if (read := _READERS.get(Path(path).suffix.lower())) is None:
        raise BadFileError(path, "not a kind of planogram that Endcap reads: use .csv, .xlsx, .psa or Azure's .json")
    plans = [plan for plan in read(Path(path)) if plan.slots]
    if not plans:
        raise BadFileError(path, "the planogram places no products")
    chosen = [plan for plan in plans if name is None or name_key(plan.name) == name_key(name)]
    if len(chosen) != 1:
        names = ", ".join(repr(plan.name) for plan in plans[:8]) + (" and more" if len(plans) > 8 else "")
        cause = f"holds {len(plans)} planograms" if name is None else f"holds {len(chosen)} planograms named {name!r}"
        raise BadFileError(path, f"{cause}; give one of these with --planogram-name: {names}")
    return chosen[0]
