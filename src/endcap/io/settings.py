"""TOML settings, read into strict models."""

import tomllib
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from endcap.core.errors import BadFileError
from endcap.io.folders import PathLike, name_key
from endcap.io.tables import read_text


class Settings(BaseModel):
    """A misspelt key is refused, since it would otherwise change nothing in silence."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True)


Model = TypeVar("Model", bound=Settings)


def read_settings(path: PathLike, model: type[Model]) -> Model:
    try:
        return model.model_validate(tomllib.loads(read_text(Path(path))))
    except ValidationError as error:
        fault = error.errors()[0]
        place = " ".join(str(part + 1) if isinstance(part, int) else part for part in fault["loc"])
        cause = "unknown key" if fault["type"] == "extra_forbidden" else fault["msg"].removeprefix("Value error, ")
        raise BadFileError(path, f"{place}: {cause}" if place else cause) from error
    except (ValueError, RecursionError) as error:
        raise BadFileError(path, f"not TOML: {error}") from error


def ensure_distinct(names: Iterable[str], kind: str) -> None:
    for name, count in Counter(map(name_key, names)).most_common(1):
        if count > 1:
            raise ValueError(f"{count} {kind} are called {name!r}")
