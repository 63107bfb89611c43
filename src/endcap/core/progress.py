"""How long work reports on itself."""

import time
from collections.abc import Callable, Iterable, Sequence
from typing import Protocol, TypeVar

Item = TypeVar("Item")


class Progress(Protocol):
    """Yields the items it is given, and may show how far along they are. `rich.progress.track` is one."""

    def __call__(self, items: Sequence[Item], description: str, /) -> Iterable[Item]: ...


def silent(items: Sequence[Item], description: str, /) -> Iterable[Item]:
    return items


class Pacer:
    """Lets a live job report at most every `interval_s`, and for at most `share` of its time."""

    def __init__(self, interval_s: float, share: float, first_after_s: float = 0) -> None:
        self._interval_s, self._share, self._due = interval_s, share, time.monotonic() + first_after_s

    def when_due(self, report: Callable[[], object]) -> None:
        if (start := time.monotonic()) >= self._due:
            report()
            self._due = start + max(self._interval_s, (time.monotonic() - start) / self._share)
