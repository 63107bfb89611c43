"""Finished steps of a run, kept beside its results so that it can resume. All of them can be done again."""

import hashlib
import io
import json
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from typing import Any, TypeVar
from zipfile import BadZipFile

import numpy as np
from pydantic import TypeAdapter

from endcap.cluster.storage import Storage
from endcap.core.arrays import Array
from endcap.core.errors import BadFileError
from endcap.io.files import whole_file
from endcap.models.runtime import WEIGHTS

Value = TypeVar("Value")
FOLDER = ".progress"


def digest(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:32]


@cache
def release() -> str:
    """Another release may give other results."""
    return digest(version("endcap"), [hashlib.sha256(file.read_bytes()).digest() for file in sorted(WEIGHTS.iterdir())])


@dataclass(frozen=True)
class Journal:
    storage: Storage
    out: str

    def ensure_writable(self) -> None:
        """Fail before long work, not after it."""
        self.note("begun", "", None, {})

    def recall(self, name: str, basis: str, shape: type[Value]) -> tuple[Value, dict[str, Array]] | None:
        """None if the step was never done, was done on another basis, or has been damaged."""
        with suppress(BadFileError, BadZipFile, ValueError, KeyError, EOFError):
            arrays = dict(np.load(io.BytesIO(self.storage.read(f"{self.out}/{FOLDER}/{name}.npz"))))
            if arrays.pop("basis") == basis:
                return _adapter(shape).validate_python(json.loads(arrays.pop("value").tobytes())), arrays
        return None

    def note(self, name: str, basis: str, value: object, arrays: dict[str, Any]) -> None:
        text = np.frombuffer(json.dumps(value, default=vars).encode(), np.uint8)
        with self.storage.filling(self.out) as folder, whole_file(folder / FOLDER / f"{name}.npz") as draft:
            np.savez(draft, basis=basis, value=text, **arrays)


_adapter: Any = cache(TypeAdapter)
