"""Counting and following shoppers."""

from collections import Counter
from functools import partial
from pathlib import Path
from typing import Any

import click

import endcap
from endcap.cli import chain
from endcap.cli.console import counted, finish, progress, say, stop_gently, warn_of
from endcap.cli.options import PATH, camera_option, duration_option
from endcap.io.files import ensure_writable
from endcap.io.folders import holds_videos, is_bucket


@click.command()
@click.argument("sources", nargs=-1)
@click.option("--detections", type=PATH, help="A MOTChallenge det.txt, in place of a source.")
@click.option("--tracks", type=PATH, help="A stored tracks.csv to count again, in place of a source.")
@camera_option
@chain.out_option
@duration_option
@click.option("--annotate", is_flag=True, help="Also write annotated.mp4, with people blurred.")
@chain.cluster_option
@chain.database_options
def track(
    sources: tuple[str, ...],
    detections: Path | None,
    tracks: Path | None,
    camera: Path | None,
    out: str,
    duration: float | None,
    annotate: bool,
    cluster: str | None,
    database: str | None,
    store: str | None,
) -> None:
    """Count and follow shoppers.

    A source is a video, a folder of colour or depth frames, a RealSense recording, a stream's URL, webcam:0 or
    realsense:. Recordings may be many, in a folder or at an s3:// address.
    """
    from endcap.shoppers.camera import camera_from
    from endcap.shoppers.following import is_live_source

    if [sources or None, detections, tracks].count(None) != 2:
        raise endcap.EndcapError("give one of a video, --detections and --tracks")
    if annotate and (detections or any(map(is_live_source, sources))):
        raise endcap.EndcapError("--annotate needs a video file or a folder of frames")
    spread = cluster or len(sources) > 1 or any(map(is_bucket, (*sources, out))) or any(map(holds_videos, sources))
    if spread and not sources:
        raise endcap.EndcapError("--detections and --tracks are counted on this machine, into a folder")
    view = camera_from(camera)
    with chain.opened_database(database, store) as opened:
        record = partial(_record, opened, store, view, camera.stem if camera else None)
        if spread:
            from endcap.cluster.track import track_on_cluster

            settings: dict[str, Any] = {"duration_s": duration, "annotate": annotate, "on_traffic": record}
            run = track_on_cluster(sources, out, view, cluster=cluster or "local", progress=progress, **settings)
            for one in run.recordings:
                _summarise(one.traffic, view, f"{one.report}{' (done before)' * one.was_done}")
            return finish(run.failures)
        ensure_writable(Path(out))
        write = partial(endcap.write_traffic, out=out, camera=view)
        if sources:
            stop_gently(is_live_source(sources[0]))
            traffic = endcap.track(sources[0], view, duration_s=duration, on_update=write, progress=progress)
        else:
            traffic = endcap.recount(tracks, view) if tracks else endcap.track_detections(detections or "", view)
        report = write(traffic)
        if annotate:
            endcap.write_annotated_video(traffic, Path(out, "annotated.mp4"), view, progress)
        _summarise(traffic, view, str(report))
        record(traffic)
    finish(traffic.failures)


def _record(
    database: Any, store: str | None, view: "endcap.Camera", name: str | None, traffic: "endcap.Traffic"
) -> None:
    if store:
        from endcap.store.shoppers.recordings import record_traffic

        record_traffic(database, store, traffic, view, name)


def _summarise(traffic: "endcap.Traffic", view: "endcap.Camera", report: str) -> None:
    warn_of(traffic.warnings)
    crossings = Counter((crossing.line, crossing.direction) for crossing in traffic.crossings)
    lines = [f"{line.name}: {crossings[line.name, 'in']} in, {crossings[line.name, 'out']} out" for line in view.lines]
    say("; ".join([f"{counted(len(traffic.visits), 'visit')} in {counted(traffic.recording.frames, 'frame')}", *lines]))
    say(f"Report: {report}")


COMMANDS = [track]
