"""The one reader of frames from files and folders. Time comes from the frames, never from the clock."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from endcap.core.arrays import Pixels
from endcap.core.errors import BadFileError, EndcapError
from endcap.core.product import Problem
from endcap.core.tracks import Span
from endcap.io.folders import find_pictures
from endcap.io.images import read_picture


@dataclass(frozen=True)
class Frame:
    number: int
    time_s: float
    pixels: Callable[[], Pixels]
    """Most frames are never looked at."""


class Footage:
    """Frames in order, and what went wrong among them."""

    def __init__(self, name: str) -> None:
        self.name, self.failures, self.outages = name, list[Problem](), list[Span]()
        self.start: float | None = None
        self.expected_frames = 0

    def __iter__(self) -> Iterator[Frame]:
        raise NotImplementedError

    def stop(self) -> None:
        """Ends a live source, from any thread."""


class FrameFolder(Footage):
    def __init__(self, folder: Path, fps: float) -> None:
        super().__init__(str(folder))
        self._files = numbered_pictures(folder)
        self._fps, self.expected_frames = fps, len(self._files)

    def __iter__(self) -> Iterator[Frame]:
        for done, file in enumerate(self._files):
            yield Frame(done + 1, done / self._fps, partial(lambda path: read_picture(path).pixels, file))


class VideoFile(Footage):
    def __init__(self, path: Path, fps: float | None) -> None:
        super().__init__(str(path))
        self._av, self._fps = load_av(), fps
        try:
            # The path is made absolute, so that no file name is taken for a protocol.
            self._container = self._av.open(str(path.resolve(strict=True)), options={"protocol_whitelist": "file"})
            self._stream = self._container.streams.video[0]
        except (OSError, self._av.FFmpegError, IndexError) as error:
            reason = error.strerror if isinstance(error, OSError) else "not a video, or cut off before its index"
            raise BadFileError(path, str(reason)) from error
        self.expected_frames = self._stream.frames

    def __iter__(self) -> Iterator[Frame]:
        step, number, time, origin = 1 / float(self._fps or self._stream.average_rate or 25), 0, 0.0, None
        promised = float((self._stream.duration or 0) * self._stream.time_base) or (self._container.duration or 0) / 1e6
        with self._container:
            for number, frame in enumerate(self._decoded(), start=1):
                last, time = time, time + step * (number > 1)
                if frame.time is not None:
                    # Joined recordings restart their clock.
                    origin = frame.time - time if origin is None or frame.time - origin <= last else origin
                    time = frame.time - origin
                yield Frame(number, time, partial(pixels_of, frame))
        if not number:
            raise BadFileError(self.name, "no frame of it can be decoded")
        if promised > time + 2 and (self.failures or not 0 < self.expected_frames <= number + 1):
            self.failures[:] = [Problem(self.name, f"cut off after frame {number}, at {time:.1f} of {promised:.1f} s")]
            self.outages.append(Span(time, promised))

    def _decoded(self) -> Iterator[Any]:
        done = 0
        with suppress(self._av.FFmpegError):
            for packet in self._container.demux(self._stream):
                try:
                    frames = packet.decode()
                except self._av.FFmpegError:
                    frames = []
                    self.failures[:] = self.failures or [Problem(self.name, f"damaged after frame {done}")]
                done += len(frames)
                yield from frames


def numbered_pictures(folder: Path) -> list[Path]:
    """With 9 before 10."""
    return sorted(find_pictures(folder), key=lambda file: re.sub(r"\d+", lambda n: n[0].zfill(20), str(file)))


def pixels_of(frame: Any) -> Pixels:
    """Upright, as a player would show it."""
    return np.ascontiguousarray(np.rot90(frame.to_ndarray(format="rgb24"), round(frame.rotation / 90)))


def load_av() -> Any:
    try:
        return import_module("av")
    except ImportError as error:
        raise EndcapError('video needs the video extra: pip install ".[video]"') from error
