"""The one reader of depth frames from folders. Depth is in millimetres, and 0 where there is no reading."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

import cv2
import numpy as np

from endcap.core.arrays import Array, Pixels
from endcap.core.errors import BadFileError, nothing_readable
from endcap.core.product import Problem
from endcap.io.folders import name_key, pictures_under
from endcap.io.images import holds_depth, read_levels, read_picture
from endcap.io.video import Footage, Frame, numbered_pictures

SURVEY_FRAMES = 30
_COLOUR_FOLDERS = "colour", "color", "rgb"


@dataclass(frozen=True)
class DepthFrame(Frame):
    """Its `pixels` are aligned with the depth. Without colour they show the depth in grey."""

    depth: Callable[[], Array]
    has_colour: bool


class DepthFootage(Footage):
    focal_px: float | None = None

    def survey(self) -> list[Array]:
        """A few depth frames of one size, in which to find the floor and the empty scene."""
        raise NotImplementedError

    def __iter__(self) -> Iterator[DepthFrame]:
        raise NotImplementedError


class DepthFolder(DepthFootage):
    """16-bit pictures in the folder itself or in its `depth` folder, and perhaps a `colour` folder beside them."""

    def __init__(self, folder: Path, fps: float, unit_mm: float = 1) -> None:
        super().__init__(str(folder))
        inner = _subfolder(folder, "depth") or folder
        parent = inner.resolve().parent if name_key(inner.resolve().name) == "depth" else inner
        colours = _subfolder(parent, *_COLOUR_FOLDERS)
        self._colours = (
            {frame_number(Path(file)): Path(file) for file in pictures_under(str(colours))} if colours else {}
        )
        self.files = [file for file in numbered_pictures(inner) if name_key(file.parent.name) not in _COLOUR_FOLDERS]
        self._fps, self._unit_mm, self.expected_frames = fps, unit_mm, len(self.files)

    def survey(self) -> list[Array]:
        return self._survey

    def read(self, file: Path) -> Array:
        depth, shape = self._read_any_size(file), self._survey[0].shape
        if depth.shape != shape:
            sizes = (f"{width} x {height}" for height, width in (depth.shape, shape))
            raise BadFileError(file, "frames of mixed size: this one is {}, and most are {}".format(*sizes))
        return depth

    def __iter__(self) -> Iterator[DepthFrame]:
        for done, file in enumerate(self.files):
            number, depth = frame_number(file), partial(self.read, file)
            colour = None if number is None else self._colours.get(number)
            pixels = partial(_colour_of, colour) if colour else partial(in_grey, depth)
            yield DepthFrame(done + 1, done / self._fps, pixels, depth, colour is not None)

    @cached_property
    def _survey(self) -> list[Array]:
        frames, failures = list[Array](), list[Problem]()
        for row in np.unique(np.linspace(0, len(self.files) - 1, SURVEY_FRAMES).astype(int)) if self.files else ():
            try:
                frames.append(self._read_any_size(self.files[row]))
            except BadFileError as error:
                failures.append(error.problem)
        if not frames:
            raise nothing_readable(failures or [Problem(self.name, "only colour pictures; depth must be 16-bit PNG")])
        usual = Counter(frame.shape for frame in frames).most_common(1)[0][0]
        return [frame for frame in frames if frame.shape == usual]

    def _read_any_size(self, file: Path) -> Array:
        levels = read_levels(file)
        if levels.ndim > 2 or levels.itemsize < 2:
            kind = "a colour" if levels.ndim > 2 else "an 8-bit"
            raise BadFileError(file, f"{kind} picture, and so no depth; depth must be 16-bit PNG with one channel")
        return in_millimetres(levels, self._unit_mm)


def is_depth_folder(folder: Path) -> bool:
    with suppress(BadFileError, StopIteration):
        return bool(_subfolder(folder, "depth")) or holds_depth(Path(next(pictures_under(str(folder)))))
    return False


def frame_number(file: Path) -> int | None:
    """The last in its name."""
    return next(map(int, reversed(re.findall(r"\d+", file.stem))), None)


def in_millimetres(levels: Array, unit_mm: float) -> Array:
    """Some cameras mark a missing reading with the highest level."""
    return np.where(levels < 65535, levels, 0).astype(np.float32) * np.float32(unit_mm)


def in_grey(depth: Callable[[], Array]) -> Pixels:
    return cv2.cvtColor(255 - cv2.convertScaleAbs(depth(), alpha=0.05), cv2.COLOR_GRAY2RGB)


def _colour_of(file: Path) -> Pixels:
    return read_picture(file).pixels


def _subfolder(folder: Path, *names: str) -> Path | None:
    return next((child for child in sorted(folder.glob("*/")) if name_key(child.name) in names), None)
