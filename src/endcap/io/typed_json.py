"""JSON read into dataclasses, with one line to say what does not fit."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from endcap.core.errors import BadFileError
from endcap.io.files import read_bytes, whole_text, write_text

Value = TypeVar("Value")


_MOST_BYTES = 2_000_000_000


def read_json(
    path: Path, shape: type[Value], expected: str, tidy: Callable[[dict[str, Any]], object] | None = None
) -> Value:
    """`tidy` is given each object as it is read."""
    return _as(shape, _parsed(path, tidy), path, expected)


@dataclass
class _Header:
    format_version: int | None = None


def read_versioned(path: Path, shape: type[Value], expected: str, newest: int, assumed: int | None = None) -> Value:
    """`assumed` is the version of a file that states none, for a kind that people also write themselves."""
    parsed = _parsed(path)
    if (version := _as(_Header, parsed, path, expected).format_version or assumed) is None:
        raise BadFileError(path, f"not {expected}: it has no format_version")
    if version > newest:
        raise BadFileError(path, f"format version {version} needs a newer Endcap")
    return _as(shape, parsed, path, expected)


def _parsed(path: Path, tidy: Callable[[dict[str, Any]], object] | None = None) -> object:
    try:
        return json.loads(read_bytes(path, _MOST_BYTES), object_hook=tidy)
    except (ValueError, RecursionError) as error:
        raise BadFileError(path, f"not JSON: {error}") from error


def _as(shape: type[Value], parsed: object, path: Path, expected: str) -> Value:
    from pydantic import TypeAdapter, ValidationError  # Slow to import, and an audit only writes JSON.

    try:
        return TypeAdapter(shape).validate_python(parsed)
    except ValidationError as error:
        fault = error.errors()[0]
        raise BadFileError(path, f"not {expected}: {'.'.join(map(str, fault['loc']))}: {fault['msg']}") from error


def write_versioned(path: Path, version: int, members: dict[str, Any], indent: int | None = None) -> None:
    encode = json.JSONEncoder(ensure_ascii=False, default=vars, indent=indent).encode
    if indent:
        return write_text(path, encode({"format_version": version, **members}))
    with whole_text(path) as file:
        file.write(f'{{"format_version": {version}')
        for name, value in members.items():
            file.write(f", {encode(name)}: ")
            if isinstance(value, Sequence) and not isinstance(value, str) and value:  # It need not fit in memory.
                file.writelines(f"{', ' if done else '['}{encode(item)}" for done, item in enumerate(value))
                file.write("]")
            else:
                file.write(encode(value))
        file.write("}")
