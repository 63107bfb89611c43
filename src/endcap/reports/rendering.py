"""Fills a page's template. Whatever a user wrote is escaped."""

import base64
from functools import cache
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from endcap.io.files import whole_file


def render(template: str, path: Path, **values: object) -> None:
    with whole_file(path) as draft:
        _pages().get_template(template).stream(**values).dump(str(draft), errors="backslashreplace")


@cache
def _pages() -> Environment:
    pages = Environment(
        loader=PackageLoader("endcap.reports"), autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    pages.filters["file_name"] = lambda file: Path(file).name
    pages.filters["base64"] = lambda picture: base64.b64encode(picture).decode()
    pages.filters["clock"] = lambda s: f"{s // 3600:.0f}:{s % 3600 // 60:02.0f}:{s % 60 // 1:02.0f}"
    return pages
