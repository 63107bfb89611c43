"""RealSense cameras and their recordings."""

import logging
import re
import threading
import time
from collections.abc import Iterator
from contextlib import closing, suppress
from functools import partial
from importlib import import_module
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from endcap.core.arrays import Array
from endcap.core.errors import BadFileError, EndcapError
from endcap.io.depth import SURVEY_FRAMES, DepthFootage, DepthFrame, in_grey, in_millimetres

LIVE_PREFIX = "realsense:"
_SILENCE_MS, _RETRY_S, _SURVEY_STRIDE = 3000, 2.0, 3
_log = logging.getLogger(__name__)


def is_realsense(source: str) -> bool:
    return source.startswith(LIVE_PREFIX) or bool(re.search(r"(?i)\.(bag|db3)$", source))


class RealSense(DepthFootage):
    """A recording waits for its reader and loses no frame. A camera that falls silent is opened again."""

    def __init__(self, source: str) -> None:
        super().__init__(source)
        self._live, self._stopped = source.startswith(LIVE_PREFIX), threading.Event()
        if not (self._live or Path(source).is_file()):
            raise BadFileError(source, "No such file or directory")
        try:
            self._rs: Any = import_module("pyrealsense2")
        except ImportError as error:
            raise EndcapError(f'RealSense needs the realsense extra: pip install ".[realsense]" ({error})') from error

    def stop(self) -> None:
        self._stopped.set()

    def survey(self) -> list[Array]:
        with closing(self._frames()) as frames:
            depths = [depth for _, depth, _ in islice(frames, 0, SURVEY_FRAMES * _SURVEY_STRIDE, _SURVEY_STRIDE)]
        if not depths:
            raise BadFileError(self.name, "gives no depth frames")
        return depths

    def __iter__(self) -> Iterator[DepthFrame]:
        number, first = 0, None
        while True:
            try:
                for moment, depth, colour in self._frames():
                    number, first = number + 1, moment if first is None else first
                    self.start = first if first > 1e9 else None  # Some recordings count from the camera's start.
                    pixels = partial(in_grey, depth.view) if colour is None else colour.view
                    yield DepthFrame(number, moment - first, pixels, depth.view, colour is not None)
            except BadFileError as error:
                if not self._live:
                    raise
                _log.warning("%s; reconnecting", error)
            if not self._live or self._stopped.wait(_RETRY_S):
                return

    def _frames(self) -> Any:
        """Seconds, depth, and the colour aligned with it."""
        rs, pipeline, settings = self._rs, self._rs.pipeline(), self._rs.config()
        try:
            if not self._live:
                settings.enable_device_from_file(self.name, repeat_playback=False)
            elif serial := self.name.removeprefix(LIVE_PREFIX):
                settings.enable_device(serial)
            device, align = pipeline.start(settings).get_device(), rs.align(rs.stream.depth)
            if not self._live:
                device.as_playback().set_real_time(False)
            while not self._stopped.is_set() and (waited := pipeline.try_wait_for_frames(_SILENCE_MS))[0]:
                if depth := waited[1].get_depth_frame():
                    self.focal_px = depth.profile.as_video_stream_profile().intrinsics.fx
                    colour = align.process(waited[1]).get_color_frame() if waited[1].get_color_frame() else None
                    yield (
                        time.time() if self._live else depth.timestamp / 1000,
                        in_millimetres(np.asarray(depth.data), 1000 * depth.get_units()),
                        self._in_rgb(colour),
                    )
        except RuntimeError as error:
            raise BadFileError(self.name, f"RealSense cannot read it ({str(error).splitlines()[0]})") from error
        finally:
            with suppress(RuntimeError):
                pipeline.stop()

    def _in_rgb(self, colour: Any) -> Array | None:
        formats = self._rs.format
        orders = {formats.rgb8: [0, 1, 2], formats.rgba8: [0, 1, 2], formats.bgr8: [2, 1, 0], formats.bgra8: [2, 1, 0]}
        order = orders.get(colour.profile.format()) if colour else None
        return np.asarray(colour.data).take(order, 2) if order else None
