"""How long work reports on itself."""

from collections.abc import Iterable, Sequence
from typing import Protocol, TypeVar

Item = TypeVar("Item")


class Progress(Protocol):
    """Yields the items it is given, and may show how far along they are. `rich.progress.track` is one."""

    def __call__(self, items: Sequence[Item], description: str, /) -> Iterable[Item]: ...


def silent(items: Sequence[Item], description: str, /) -> Iterable[Item]:
    return items
