"""Writes what a camera counted: tables, a heat map and a page."""

from collections import Counter, defaultdict
from pathlib import Path

import cv2
import numpy as np

from endcap.core.arrays import Pixels
from endcap.core.tracks import Span
from endcap.core.traffic import Crossing, Reach, Traffic, Visit
from endcap.io.folders import PathLike
from endcap.io.images import jpeg_bytes, write_picture
from endcap.io.recording_json import write_recording
from endcap.io.tables import write_records
from endcap.io.tracks_csv import write_mot, write_tracks
from endcap.reports.rendering import render
from endcap.shoppers.camera import Camera, camera_from
from endcap.shoppers.counting import WHOLE_VIEW

_SIDE, _CELL, _STOP_S = 960, 6, 3.0


def write_traffic(traffic: Traffic, out: PathLike, camera: Camera | PathLike | None = None) -> Path:
    """Write the tracks, the counts, the heat map and the report, whose path is returned."""
    folder, camera = Path(out), camera_from(camera)
    write_tracks(folder / "tracks.csv", traffic.tracks)
    write_mot(folder / "mot.txt", traffic.tracks)
    write_recording(traffic.recording, folder / "recording.json")
    write_records(folder / "crossings.csv", Crossing, traffic.crossings)
    write_records(folder / "visits.csv", Visit, traffic.visits)
    write_records(folder / "outages.csv", Span, traffic.recording.outages)
    if camera.walls or traffic.reaches:
        write_records(folder / "reaches.csv", Reach, traffic.reaches)
    else:
        (folder / "reaches.csv").unlink(missing_ok=True)
    if traffic.scene is None:
        (folder / "scene.png").unlink(missing_ok=True)
    else:
        write_picture(folder / "scene.png", traffic.scene)
    write_picture(folder / "heatmap.png", heat := heat_map(traffic, camera))

    dwells: dict[str, list[float]] = defaultdict(list, {zone.name: [] for zone in camera.zones} or {WHOLE_VIEW: []})
    for visit in traffic.visits:
        dwells[visit.zone].append(visit.dwell_s)
    render(
        "traffic.html",
        folder / "report.html",
        traffic=traffic,
        camera=camera,
        people=len(np.setdiff1d(traffic.tracks.ids, traffic.staff)),
        reaches=Counter((reach.wall, reach.kind) for reach in traffic.reaches),
        crossings=Counter((crossing.line, crossing.direction) for crossing in traffic.crossings),
        dwells={zone: np.array(seconds) for zone, seconds in dwells.items()},
        cut_off=Counter(visit.zone for visit in traffic.visits if visit.cut_off),
        median=np.median,
        stop_s=_STOP_S,
        heat=jpeg_bytes(heat),
    )
    return folder / "report.html"


def heat_map(traffic: Traffic, camera: Camera) -> Pixels:
    """Where people spent their time, over the empty scene."""
    whole = np.array([traffic.recording.width, traffic.recording.height])
    zoom = _SIDE / whole.max()
    size = (whole * zoom).round().clip(_CELL).astype(int)
    seconds = np.zeros(size[::-1] // _CELL, np.float32)
    for _, own in traffic.tracks[~np.isin(traffic.tracks.ids, traffic.staff)].one_by_one():
        x, y = (camera.anchors(own.boxes) * zoom / _CELL).clip(0, size // _CELL - 1).astype(int).T
        np.add.at(seconds, (y, x), np.diff(own.times, prepend=own.times[0]).clip(max=1))
    heat = cv2.resize(cv2.GaussianBlur(seconds, (0, 0), 2.2), size.tolist())
    heat = np.sqrt(heat / max(float(heat.max()), 1e-9))
    grey = np.full(heat.shape, 225) if traffic.scene is None else cv2.resize(traffic.scene, size.tolist()) * 0.6 + 90
    colours = cv2.applyColorMap((255 - 215 * heat).astype(np.uint8), cv2.COLORMAP_INFERNO)[..., ::-1]
    cover = (3 * heat[..., None]).clip(0, 0.85)
    return with_lines((grey[..., None] * (1 - cover) + colours * cover).astype(np.uint8), camera, zoom)


def with_lines(pixels: Pixels, camera: Camera, zoom: float) -> Pixels:
    """Zones are outlined, and each line has an arrow that points in."""
    pixels, colour = np.ascontiguousarray(pixels), (0, 110, 220)
    for shape in camera.shapes:
        points = (np.array(shape.points) * zoom).clip(-30_000, 30_000).astype(np.int32)
        cv2.polylines(pixels, [points], True, colour, 2, cv2.LINE_AA)
        corner = np.clip(np.add(points.min(0), (6, 20)), 0, np.subtract(pixels.shape[1::-1], (60, 4))).tolist()
        cv2.putText(pixels, shape.name, corner, cv2.FONT_HERSHEY_SIMPLEX, 0.6, colour, 2, cv2.LINE_AA)
    for line in camera.lines:
        tail, tip = (
            (np.mean(line.points, 0) * zoom + np.outer((0, 30), line.normal)).clip(-30_000, 30_000).astype(int).tolist()
        )
        cv2.arrowedLine(pixels, tail, tip, colour, 2, cv2.LINE_AA, tipLength=0.35)
    return pixels
