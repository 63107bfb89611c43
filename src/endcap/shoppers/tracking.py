"""Video, detections or stored tracks to Traffic."""

import os
import tempfile
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path

import numpy as np

from endcap.core.arrays import Pixels
from endcap.core.errors import BadFileError, EndcapError, nothing_readable
from endcap.core.product import Problem
from endcap.core.progress import Pacer, Progress, silent
from endcap.core.tracks import WIDTH, Span, Tracks
from endcap.core.traffic import Recording, Traffic
from endcap.io.detections import read_detections
from endcap.io.folders import PathLike
from endcap.io.images import read_picture
from endcap.io.recording_json import read_recording
from endcap.io.streams import LiveStream, is_live, without_secrets
from endcap.io.tracks_csv import read_tracks
from endcap.io.video import Footage, Frame, FrameFolder, VideoFile
from endcap.models.people import person_network, pose_network
from endcap.shoppers.camera import Camera, camera_from
from endcap.shoppers.counting import count
from endcap.shoppers.following import Follower

_REFRESH_S, _REFRESH_SHARE = 5.0, 0.05


def open_footage(source: PathLike, camera: Camera, duration_s: float | None = None) -> Footage:
    if is_live(address := os.fspath(source)):
        return LiveStream(address, duration_s)
    if "://" in address:
        raise EndcapError(f"{without_secrets(address)}: not a kind of stream that Endcap reads")
    return (FrameFolder if Path(source).is_dir() else VideoFile)(Path(source), camera.fps)


def track(
    source: PathLike,
    camera: Camera | PathLike | None = None,
    *,
    duration_s: float | None = None,
    on_update: Callable[[Traffic], object] | None = None,
    progress: Progress = silent,
) -> Traffic:
    """Follow the people in a video, a folder of frames, a stream's URL or `webcam:0`.

    A live source runs for `duration_s` or until interrupted, and `on_update` gets the result so far now and then.
    """
    camera = camera_from(camera)
    footage, follower = open_footage(source, camera, duration_s), Follower(camera)
    live, pacer = isinstance(footage, LiveStream), Pacer(_REFRESH_S, _REFRESH_SHARE, first_after_s=_REFRESH_S)
    person_network().ready(), pose_network().ready()

    with tempfile.TemporaryFile() as spill:

        def so_far() -> Traffic:
            spill.seek(0)
            tracks = Tracks.joined([Tracks(np.frombuffer(spill.read()).reshape(-1, WIDTH))])
            start = footage.start if live else camera.start_of(footage.name)
            traffic = _traffic(tracks, follower, footage.name, start, camera, footage.outages)
            return replace(traffic, failures=(*footage.failures, *follower.failures))

        try:
            for part in follower.through_frames(shown(footage, duration_s, progress, "Tracking")):
                spill.write(part.rows.tobytes())
                if live and on_update:
                    pacer.when_due(lambda: on_update(so_far()))
        except KeyboardInterrupt:
            if not live or follower.scene is None:
                raise
        if follower.scene is None:
            raise nothing_readable(follower.failures)
        spill.write(follower.finish().rows.tobytes())
        return so_far()


def track_detections(detections: PathLike, camera: Camera | PathLike | None) -> Traffic:
    """Follow the boxes in a MOTChallenge det.txt. The camera must give `fps`."""
    camera = camera_from(camera)
    if camera.fps is None:
        raise BadFileError(detections, "a detections file needs fps in the camera file")
    follower = Follower(camera)
    tracks = Tracks.joined(
        [*follower.through_detections(read_detections(Path(detections)), camera.fps), follower.finish()]
    )
    return _traffic(tracks, follower, os.fspath(detections), camera.start_of(os.fspath(detections)), camera, [])


def recount(tracks_csv: PathLike, camera: Camera | PathLike | None) -> Traffic:
    """Count stored tracks again, for other lines or zones. No video is read."""
    camera, path = camera_from(camera), Path(tracks_csv)
    tracks, warnings = read_tracks(path, camera.timezone)
    stored, scene = path.with_name("recording.json"), path.with_name("scene.png")
    if stored.exists():
        recording = read_recording(stored)
    else:
        start = camera.start_of("") or float(tracks.times[0]) if len(tracks) and tracks.times[0] > 1e8 else None
        width, height = np.ceil(tracks.boxes[:, 2:].max(0, initial=0)).astype(int).tolist()
        duration_s = float(tracks.times.max(initial=0)) - (start or 0)
        recording = Recording(str(path), width, height, len(np.unique(tracks.times)), duration_s, start)
    if np.isnan(tracks.frames).any():
        tracks.frames[:] = np.unique(tracks.times, return_inverse=True)[1] + 1
    picture = read_picture(scene).pixels[..., 0] if stored.exists() and scene.exists() else None
    traffic = _counted(tracks, recording, camera, picture)
    return replace(traffic, warnings=(*warnings, *traffic.warnings))


def shown(footage: Footage, duration_s: float | None, progress: Progress, description: str) -> Iterator[Frame]:
    ticks = chain(progress(range(footage.expected_frames), description), iter(int, 1))
    for frame, _ in zip(footage, ticks, strict=False):
        if duration_s is not None and frame.time_s > duration_s:
            return
        yield frame


def _traffic(
    tracks: Tracks, follower: Follower, source: str, start: float | None, camera: Camera, outages: Iterable[Span]
) -> Traffic:
    tracks.times[:] += start or 0
    gaps = {
        round(span.start, 3): Span(round(span.start, 3), round(span.end, 3)) for span in (*follower.outages, *outages)
    }
    duration_s = round(max([follower.time_s, *(span.end for span in gaps.values())]), 3)
    recording = Recording(
        source, *follower.size_wh, follower.frames, duration_s, start, tuple(gaps[at] for at in sorted(gaps))
    )
    return _counted(tracks, recording, camera, follower.scene.picture() if follower.scene else None)


def _counted(tracks: Tracks, recording: Recording, camera: Camera, scene: Pixels | None) -> Traffic:
    if scene is None:  # With no picture its size is a guess, and the lines and zones are part of that.
        points = np.reshape([point for shape in camera.shapes for point in shape.points], (-1, 2))
        width, height = (
            np.maximum(np.ceil(points.max(0, initial=8)), (recording.width, recording.height)).astype(int).tolist()
        )
        doubts = camera.doubts(width, height, exact=False)
        recording = replace(recording, width=width, height=height)
    else:
        doubts = camera.doubts(recording.width, recording.height)
    lost = sum(span.end - span.start for span in recording.outages)
    notes = [*doubts, *[f"no data for {lost:.0f} s, in which nobody could be counted"] * bool(recording.outages)]
    return Traffic(
        recording,
        tracks,
        *count(tracks, recording, camera),
        scene,
        tuple(Problem(recording.source, note) for note in notes),
    )
