"""Counting and following shoppers."""

from collections import Counter
from functools import partial
from pathlib import Path

import click

import endcap
from endcap.cli.console import counted, finish, progress, say, stop_gently, warn_of
from endcap.cli.options import PATH, camera_option, duration_option, out_option
from endcap.io.files import ensure_writable


@click.command()
@click.argument("source", required=False)
@click.option("--detections", type=PATH, help="A MOTChallenge det.txt, in place of SOURCE.")
@click.option("--tracks", type=PATH, help="A stored tracks.csv to count again, in place of SOURCE.")
@camera_option
@out_option
@duration_option
@click.option("--annotate", is_flag=True, help="Also write annotated.mp4, with people blurred.")
def track(
    source: str | None,
    detections: Path | None,
    tracks: Path | None,
    camera: Path | None,
    out: Path,
    duration: float | None,
    annotate: bool,
) -> None:
    """Count and follow shoppers. SOURCE is a video, a folder of frames, a stream's URL or webcam:0."""
    from endcap.io.streams import is_live
    from endcap.shoppers.camera import camera_from

    if [source, detections, tracks].count(None) != 2:
        raise endcap.EndcapError("give one of a video, --detections and --tracks")
    if annotate and (detections or is_live(source or "")):
        raise endcap.EndcapError("--annotate needs a video file or a folder of frames")
    view = camera_from(camera)
    ensure_writable(out)
    write = partial(endcap.write_traffic, out=out, camera=view)
    if source is not None:
        stop_gently(is_live(source))
        traffic = endcap.track(source, view, duration_s=duration, on_update=write, progress=progress)
    else:
        traffic = endcap.recount(tracks, view) if tracks else endcap.track_detections(detections or "", view)
    report = write(traffic)
    if annotate:
        endcap.write_annotated_video(traffic, out / "annotated.mp4", view, progress)
    warn_of(traffic.warnings)
    crossings = Counter((crossing.line, crossing.direction) for crossing in traffic.crossings)
    lines = [f"{line.name}: {crossings[line.name, 'in']} in, {crossings[line.name, 'out']} out" for line in view.lines]
    say("; ".join([f"{counted(len(traffic.visits), 'visit')} in {counted(traffic.recording.frames, 'frame')}", *lines]))
    say(f"Report: {report}")
    finish(traffic.failures)


COMMANDS = [track]
