"""Any camera, file or folder as a stream of Steps, in flat memory."""

import os
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any

from endcap.core.arrays import Pixels
from endcap.core.errors import BadFileError, EndcapError, nothing_readable
from endcap.core.product import Problem
from endcap.core.progress import Progress, silent
from endcap.core.tracks import Span
from endcap.core.traffic import Recording, Step
from endcap.io.depth import DepthFolder, DepthFootage, is_depth_folder
from endcap.io.folders import PathLike
from endcap.io.realsense import LIVE_PREFIX, RealSense, is_realsense
from endcap.io.streams import LiveStream, is_live, without_secrets
from endcap.io.video import Footage, FrameFolder, VideoFile
from endcap.shoppers.camera import Camera, camera_from
from endcap.shoppers.colour import ColourFollower
from endcap.shoppers.depth.following import DepthFollower
from endcap.shoppers.follower import Follower


def is_live_source(source: str) -> bool:
    return is_live(source) or source.startswith(LIVE_PREFIX)


def open_footage(source: PathLike, camera: Camera, duration_s: float | None = None) -> Footage:
    if is_live(address := os.fspath(source)):
        return LiveStream(address, duration_s)
    if "://" in address:
        raise EndcapError(f"{without_secrets(address)}: not a kind of stream that Endcap reads")
    if is_realsense(address):
        return RealSense(address)
    if not (path := Path(source)).is_dir():
        return VideoFile(path, camera.fps)
    if camera.fps is None:
        raise BadFileError(path, "a folder of frames needs fps in the camera file")
    # Only depth has a use for a focal length, so 8-bit frames beside one are depth that was saved wrongly.
    if is_depth_folder(path) or (camera.focal_px and camera.view == "overhead"):
        return DepthFolder(path, camera.fps, camera.depth_unit_mm)
    return FrameFolder(path, camera.fps)


def shown(footage: Footage, duration_s: float | None, progress: Progress, description: str) -> Iterator[Any]:
    ticks = chain(progress(range(footage.expected_frames), description), iter(int, 1))
    for frame, _ in zip(footage, ticks, strict=False):
        if duration_s is not None and frame.time_s > duration_s:
            return
        yield frame


class Following:
    """Iterate it once. After leaving the loop early, `finish` gives what was still open."""

    def __init__(
        self, footage: Footage, camera: Camera, duration_s: float | None, appearance: bool, progress: Progress
    ) -> None:
        self._footage, self.camera, self._frames = footage, camera, shown(footage, duration_s, progress, "Tracking")
        self._follower: ColourFollower | DepthFollower
        if isinstance(footage, DepthFootage):
            self.camera = camera.model_copy(update={"view": "overhead"})
            self._follower = DepthFollower(footage, self.camera, appearance)
        else:
            self._follower = ColourFollower(camera, appearance)

    def __iter__(self) -> Iterator[Step]:
        yield from self._follower.through_frames(self._frames)
        if not self.has_begun:
            raise nothing_readable(self._follower.failures)
        yield self.finish()

    def finish(self) -> Step:
        return self._follower.finish()

    def stop(self) -> None:
        """Ends a live source, from any thread."""
        self._footage.stop()

    @property
    def has_begun(self) -> bool:
        return self._follower.size_wh != (0, 0)

    @property
    def recording(self) -> Recording:
        name = self._footage.name
        stated = None if is_live_source(name) else self.camera.start_of(name)
        return recording_of(self._follower, name, stated or self._footage.start, self._footage.outages)

    @property
    def scene(self) -> Pixels | None:
        return self._follower.picture()

    @property
    def failures(self) -> tuple[Problem, ...]:
        return *self._footage.failures, *self._follower.failures


def follow(
    source: PathLike,
    camera: Camera | PathLike | None = None,
    *,
    duration_s: float | None = None,
    appearance: bool = False,
    progress: Progress = silent,
) -> Following:
    """With `appearance`, each track ends with a vector by which another camera may know the person."""
    camera = camera_from(camera)
    return Following(open_footage(source, camera, duration_s), camera, duration_s, appearance, progress)


def recording_of(follower: Follower, source: str, start: float | None, outages: list[Span]) -> Recording:
    gaps = {
        round(span.start, 3): Span(round(span.start, 3), round(span.end, 3)) for span in (*follower.outages, *outages)
    }
    duration_s = round(max([follower.time_s, *(span.end for span in gaps.values())]), 3)
    return Recording(
        source, *follower.size_wh, follower.frames, duration_s, start, tuple(gaps[at] for at in sorted(gaps))
    )
