"""Video, detections or stored tracks to Traffic."""

import os
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from endcap.core.arrays import Array, Pixels
from endcap.core.errors import BadFileError
from endcap.core.product import Problem
from endcap.core.progress import Pacer, Progress, silent
from endcap.core.tracks import WIDTH, Tracks
from endcap.core.traffic import Reach, Recording, Step, Traffic
from endcap.io.detections import read_detections
from endcap.io.folders import PathLike
from endcap.io.images import read_picture
from endcap.io.reaches_csv import read_reaches
from endcap.io.recording_json import read_recording
from endcap.io.tracks_csv import read_tracks
from endcap.shoppers.camera import Camera, camera_from
from endcap.shoppers.counting import count
from endcap.shoppers.follower import Follower
from endcap.shoppers.following import Following, follow, is_live_source, recording_of
from endcap.shoppers.staff import staff_among
from endcap.shoppers.wrists import wrist_reaches

_REFRESH_S, _REFRESH_SHARE = 5.0, 0.05


def track(
    source: PathLike,
    camera: Camera | PathLike | None = None,
    *,
    duration_s: float | None = None,
    on_update: Callable[[Traffic], object] | None = None,
    progress: Progress = silent,
) -> Traffic:
    """Follow the people in a video, a folder of colour or depth frames, a RealSense recording, or a live camera.

    A live source runs for `duration_s` or until interrupted, and `on_update` gets the result so far now and then.
    """
    return traffic_from(follow(source, camera, duration_s=duration_s, progress=progress), on_update)[0]


def traffic_from(
    following: Following, on_update: Callable[[Traffic], object] | None = None
) -> tuple[Traffic, dict[int, Array]]:
    """And each track's appearance, if that was asked for."""
    live, pacer = is_live_source(following.recording.source), Pacer(_REFRESH_S, _REFRESH_SHARE, _REFRESH_S)
    reaches, looks = list[Reach](), dict[int, Array]()

    with tempfile.TemporaryFile() as spill:

        def keep(step: Step) -> None:
            spill.write(step.tracks.rows.tobytes())
            reaches.extend(step.reaches)
            looks.update({parting.track: parting.look for parting in step.ended if parting.look is not None})

        def so_far() -> Traffic:
            spill.seek(0)
            tracks, recording = (
                Tracks.joined([Tracks(np.frombuffer(spill.read()).reshape(-1, WIDTH))]),
                following.recording,
            )
            tracks.times[:] += recording.start or 0
            traffic = _counted(tracks, recording, following.camera, following.scene, reaches)
            return replace(traffic, failures=following.failures)

        try:
            for step in following:
                keep(step)
                if live and on_update:
                    pacer.when_due(lambda: on_update(so_far()))
        except KeyboardInterrupt:
            if not (live and following.has_begun):
                raise
            keep(following.finish())
        return so_far(), looks


def track_detections(detections: PathLike, camera: Camera | PathLike | None) -> Traffic:
    """Follow the boxes in a MOTChallenge det.txt. The camera must give `fps`."""
    camera = camera_from(camera)
    if camera.fps is None:
        raise BadFileError(detections, "a detections file needs fps in the camera file")
    follower = Follower(camera)
    tracks = Tracks.joined(
        [*follower.through_detections(read_detections(Path(detections)), camera.fps), follower.finish().tracks]
    )
    recording = recording_of(follower, os.fspath(detections), camera.start_of(os.fspath(detections)), [])
    tracks.times[:] += recording.start or 0
    return _counted(tracks, recording, camera, None, ())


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
    reaches = read_reaches(seen) if (seen := path.with_name("reaches.csv")).exists() else ()
    traffic = _counted(tracks, recording, camera, picture, [reach for reach in reaches if reach.height_mm is not None])
    return replace(traffic, warnings=(*warnings, *traffic.warnings))


def _counted(
    tracks: Tracks, recording: Recording, camera: Camera, scene: Pixels | None, reaches: Sequence[Reach]
) -> Traffic:
    """`reaches` are a depth camera's. Those that wrists show are found again from the tracks."""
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
    staff = staff_among(reaches)
    reaches = [replace(reach, kind="refill") if reach.track in staff else reach for reach in reaches]
    return Traffic(
        recording,
        tracks,
        *count(tracks[~np.isin(tracks.ids, list(staff))], recording, camera),
        scene,
        tuple(Problem(recording.source, note) for note in notes),
        reaches=tuple(sorted([*reaches, *wrist_reaches(tracks, camera, recording.start or 0)], key=lambda r: r.time_s)),
        staff=tuple(sorted(staff)),
    )
