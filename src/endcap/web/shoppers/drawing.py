"""Lines, zones, bins and walls that are drawn on a still, as TOML. The still never leaves the browser."""

import json
import re
import tomllib
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, Field, PositiveInt

from endcap.core.errors import BadFileError, EndcapError
from endcap.io.files import write_text
from endcap.io.settings import Model, read_settings
from endcap.scales.layout import Layout
from endcap.shoppers.camera import Camera
from endcap.store.stores import bays_of
from endcap.web.access import Db, Readable
from endcap.web.pages import page

router = APIRouter(prefix="/stores/{store}/sensors", include_in_schema=False)


class _Drawing(BaseModel):
    size: tuple[PositiveInt, PositiveInt]
    camera: dict[str, Any]
    shelf: dict[str, Any]


class _Text(BaseModel):
    text: str = Field(max_length=1_000_000)


@router.get("")
def drawing_page(request: Request, store: Readable, database: Db) -> Response:
    with database.reading() as connection:
        return page(request, "shoppers/drawing.html", bays=bays_of(connection, store))


@router.post("/toml")
def drawing_as_toml(drawing: _Drawing, _: Readable) -> dict[str, object]:
    """They pass the checks that the commands make."""
    camera, shelf = _toml(drawing.camera), _toml(drawing.shelf) if drawing.shelf.get("bins") else ""
    doubts = list(_checked(camera, Camera).doubts(*drawing.size))
    if shelf:
        _checked(shelf, Layout)
    return {"camera": camera, "shelf": shelf, "doubts": doubts}


@router.post("/shapes")
def toml_as_drawing(given: _Text, _: Readable) -> dict[str, object]:
    is_shelf = re.search(r"(?m)^[ \t\[]*bins\b", text := given.text.lstrip("\ufeff"))
    _checked(text, Layout) if is_shelf else _checked(text, Camera)
    return {"shelf" if is_shelf else "camera": tomllib.loads(text)}


def _checked(text: str, model: type[Model]) -> Model:
    with TemporaryDirectory() as folder:
        write_text(path := Path(folder, "drawn.toml"), text)
        try:
            return read_settings(path, model)
        except BadFileError as error:
            raise EndcapError(error.problem.reason) from error


def _toml(tables: dict[str, Any]) -> str:
    lists = {k: v for k, v in tables.items() if isinstance(v, list) and all(isinstance(one, dict) for one in v)}
    parts = [_pairs({key: value for key, value in tables.items() if key not in lists})]
    parts += [f"[[{key}]]\n{_pairs(table)}" for key, own in lists.items() for table in own]
    return "\n".join(part for part in parts if part)


def _pairs(table: dict[str, Any]) -> str:
    return "".join(f"{key} = {_value(value)}\n" for key, value in table.items() if value is not None)


def _value(value: object) -> str:
    """JSON's text, numbers and lists are TOML's too."""
    if isinstance(value, dict):
        return f"{{ {', '.join(_pairs(value).splitlines())} }}"
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
