"""JSON read into dataclasses, with one line to say what does not fit."""

import json
from pathlib import Path
from typing import TypeVar

from endcap.core.errors import BadFileError

Value = TypeVar("Value")


def read_json(path: Path, shape: type[Value], expected: str) -> Value:
    from pydantic import TypeAdapter, ValidationError  # Slow to import, and an audit only writes JSON.

    try:
        return TypeAdapter(shape).validate_python(json.loads(path.read_bytes()))
    except OSError as error:
        raise BadFileError(path, error.strerror or "cannot be read") from error
    except ValidationError as error:
        fault = error.errors()[0]
        raise BadFileError(path, f"not {expected}: {'.'.join(map(str, fault['loc']))}: {fault['msg']}") from error
    except ValueError as error:
        raise BadFileError(path, f"not JSON: {error}") from error
