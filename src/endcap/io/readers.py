"""How a stage gets the photo that a result names, which need not be on this machine."""

from collections.abc import Callable
from pathlib import Path

from endcap.io.images import Picture, read_picture

Reader = Callable[[str], Picture]


def from_disk(file: str) -> Picture:
    return read_picture(Path(file))
