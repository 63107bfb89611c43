"""A copy of a recording with its tracks drawn in and its people blurred."""

from fractions import Fraction
from pathlib import Path

import cv2
import numpy as np

from endcap.core.arrays import Pixels
from endcap.core.boxes import sizes
from endcap.core.errors import BadFileError, EndcapError
from endcap.core.pixels import stretched
from endcap.core.progress import Progress, silent
from endcap.core.tracks import Tracks
from endcap.core.traffic import Traffic
from endcap.io.files import whole_file
from endcap.io.folders import PathLike
from endcap.io.video import load_av
from endcap.reports.traffic import with_lines
from endcap.shoppers.camera import Camera, camera_from
from endcap.shoppers.following import is_live_source, open_footage, shown
from endcap.shoppers.scene import Glance, Scene

_SIDE, _TICK, _NEAR_S = 1280, Fraction(1, 1000), 0.6


def write_annotated_video(
    traffic: Traffic, path: PathLike, camera: Camera | PathLike | None = None, progress: Progress = silent
) -> None:
    """The source is read again. Whatever differs from the empty scene is blurred too, in case it is someone missed."""
    recording, camera, av = traffic.recording, camera_from(camera), load_av()
    if is_live_source(recording.source) or traffic.scene is None:
        raise EndcapError("an annotated video needs a video file or a folder of frames")
    zoom = min(1, _SIDE / max(recording.width, recording.height))
    size = [max(2, round(side * zoom / 2) * 2) for side in (recording.width, recording.height)]
    scene = None
    with whole_file(Path(path)) as draft, av.open(str(draft), "w", format="mp4") as film:
        rate = max(1, round(recording.frames / max(recording.duration_s, 0.1)))
        stream = film.add_stream("h264", rate, {"preset": "veryfast"}, width=size[0], height=size[1], time_base=_TICK)
        for frame in shown(open_footage(recording.source, camera), recording.duration_s + 0.001, progress, "Drawing"):
            try:
                pixels = stretched(frame.pixels(), *size)
            except BadFileError:
                continue
            time = frame.time_s + (recording.start or 0)
            near, scene = traffic.tracks.between(time - _NEAR_S, time + _NEAR_S), scene or Scene(pixels)
            scene.learn(glance := scene.glance(pixels), frame.time_s, near.boxes * zoom, near.boxes[:0])
            drawn = _marked(_blurred(pixels, near, glance, zoom), near[near.frames == frame.number], zoom)
            picture = av.VideoFrame.from_ndarray(with_lines(drawn, camera, zoom), format="rgb24")
            picture.pts, picture.time_base = round(frame.time_s / _TICK), _TICK
            film.mux(stream.encode(picture))
        film.mux(stream.encode())


def _blurred(pixels: Pixels, near: Tracks, glance: Glance, zoom: float) -> Pixels:
    height, width = pixels.shape[:2]
    mask = cv2.resize(cv2.dilate(glance.foreground, np.ones((9, 9))), (width, height), interpolation=cv2.INTER_NEAREST)
    for x0, y0, x1, y1 in (
        ((near.boxes + np.tile(sizes(near.boxes), 2) * [-0.1, -0.08, 0.1, 0]) * zoom).clip(0).astype(int)
    ):
        mask[y0:y1, x0:x1] = 1
    cell = max(width / 60, sizes(near.boxes).max(initial=0) * zoom / 8)
    coarse = stretched(pixels, max(1, round(width / cell)), max(1, round(height / cell)))
    return np.asarray(cv2.copyTo(stretched(coarse, width, height), mask, pixels.copy()))


def _marked(pixels: Pixels, now: Tracks, zoom: float) -> Pixels:
    for track, box, wrists in zip(now.ids.tolist(), (now.boxes * zoom).astype(int).tolist(), now.wrists, strict=True):
        cv2.rectangle(pixels, box[:2], box[2:], (40, 220, 90), 2)
        cv2.putText(
            pixels, str(track), (box[0] + 3, max(box[1] - 4, 16)), cv2.FONT_HERSHEY_SIMPLEX, 0.6, (40, 220, 90), 2
        )
        for point in (wrists[wrists[:, 2] > 0.5, :2] * zoom).astype(int).tolist():
            cv2.circle(pixels, point, 4, (255, 210, 0), -1)
    return pixels
