"""A sequence that is kept in a temporary file."""

import pickle
import tempfile
import weakref
from array import array
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import islice
from typing import Any, TypeVar

Item = TypeVar("Item")


class Spool(Sequence[Item]):
    """It takes 8 bytes of memory for each `run` of items. One thread may read it at a time."""

    def __init__(self, items: Iterable[Item], run: int = 1) -> None:
        file, starts, rest = tempfile.TemporaryFile(), array("q"), iter(items)  # noqa: SIM115
        weakref.finalize(self, file.close)
        self._run, self._count = run, 0
        while some := list(islice(rest, run)):
            starts.append(file.tell())
            pickle.dump(some, file)
            self._count += len(some)

        def load(number: int) -> Any:
            file.seek(starts[number])
            return pickle.load(file)

        self._load = lru_cache(2)(load)

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, at: Any) -> Any:
        if isinstance(rows := range(self._count)[at], range):
            return [self[row] for row in rows]
        return self._load(rows // self._run)[rows % self._run]
