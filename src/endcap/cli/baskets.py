"""Commands for smart shelves."""

import threading
from collections import Counter
from functools import partial
from pathlib import Path
from typing import Any, get_args

import click

import endcap
from endcap.cli import chain
from endcap.cli.console import counted, finish, progress, say, stop_gently, warn_of
from endcap.cli.options import PATH, camera_option, duration_option, out_option
from endcap.core.methods import BasketMethod, Points
from endcap.io.files import ensure_writable


@click.command()
@click.option("--weights", type=PATH, help="CSV of grams over time; - reads a live stream.")
@click.option("--layout", type=PATH, help="shelf.toml, with the bins.")
@click.option("--tracks", type=PATH, help="tracks.csv from a camera that sees the shelf.")
@click.option("--video", help="A video, a stream or a depth recording to track, in place of --tracks.")
@camera_option
@out_option
@duration_option
@click.option("--method", type=click.Choice(get_args(BasketMethod)), default="reach", help="How shoppers are named.")
@click.option("--points", type=click.Choice(get_args(Points)), default="both", help="What pack-rmpf follows.")
@chain.database_options
def baskets(
    weights: Path | None,
    layout: Path | None,
    tracks: Path | None,
    video: str | None,
    camera: Path | None,
    out: Path,
    duration: float | None,
    database: str | None,
    store: str | None,
    **method: Any,
) -> None:
    """Tell who picked up or put back what, from load cells, a camera's virtual walls, or both."""
    from endcap.shoppers.camera import camera_from
    from endcap.shoppers.following import is_live_source

    view = camera_from(camera)
    if tracks and video:
        raise endcap.EndcapError("give --tracks or --video, not both")
    if bool(weights) != bool(layout) or not (weights or (view.walls and (tracks or video))):
        raise endcap.EndcapError("give --weights and --layout, or --video or --tracks with a --camera that has walls")
    ensure_writable(out)
    piped, live_video = str(weights) == "-" or bool(weights and weights.is_fifo()), is_live_source(video or "")
    stop_gently(piped or live_video)
    shelf, seen = endcap.SmartShelf(layout) if layout else None, list["endcap.Traffic"]()
    _check_files(None if piped else weights, view)
    with chain.opened_database(database, store) as opened:
        if video:
            _watch(video, view, duration, seen, in_background=piped and live_video and not view.walls)
        if view.walls and (video or tracks):
            seen = seen or [endcap.recount(tracks or "", view)]
            cells = (weights, layout) if weights and layout else None
            result = endcap.fused_baskets(seen[0], view, *cells) if cells else endcap.wall_baskets(seen[0], view)
        else:
            people = (lambda: seen[-1].tracks if seen else endcap.Tracks.joined([])) if video else tracks
            write = partial(endcap.write_baskets, out=out)
            result = endcap.fill_baskets(weights or "", layout or "", people, on_update=write, **method)
        for traffic in seen if video else ():
            endcap.write_traffic(traffic, out / "camera", view)
            warn_of(set(traffic.warnings) - set(result.warnings))
        summarise_baskets(result, endcap.write_baskets(result, out))
        if store:
            name, camera_name = (file.stem if file else None for file in (layout, camera))
            bins, filmed = shelf.layout if shelf else None, seen[0] if seen else None
            endcap.record_baskets(opened, store, result, bins, name, filmed, view, camera_name)
    finish([failure for traffic in seen for failure in traffic.failures])


def _check_files(weights: Path | None, camera: "endcap.Camera") -> None:
    """Bad files should fail before a long video."""
    from endcap.baskets.places import Places
    from endcap.io.series import Series

    Places(camera), weights and Series(weights)


@click.command()
@click.argument("raw", type=PATH, required=False)
@click.option("--tare", type=PATH, help="CSV of raw counts from the empty bins.")
@click.option("--loaded", type=PATH, help="CSV of raw counts with the known mass on each bin, at once or in turn.")
@click.option("--grams", type=float, help="The known mass.")
@click.option("--calibration", type=PATH, help="A stored calibration, in place of those three.")
@click.option("--bin", help="All the columns are cells of this one bin.")
@click.option("--out", type=PATH, required=True, help="With RAW, the weights.csv to write; without, the calibration.")
def calibrate(
    raw: Path | None,
    tare: Path | None,
    loaded: Path | None,
    grams: float | None,
    calibration: Path | None,
    bin: str | None,
    out: Path,
) -> None:
    """Find each bin's zero and scale, and turn RAW HX711 counts into grams."""
    if out.resolve() in [path.resolve() for path in (raw, tare, loaded, calibration) if path]:
        raise endcap.EndcapError(f"{out}: --out must not be one of the inputs")
    found = endcap.calibrate(tare, loaded, grams, bin) if tare and loaded and grams is not None else None
    if raw and (source := found or calibration):
        warn_of(endcap.convert_counts(raw, source, out, bin))
    elif found:
        found.save(out)
    else:
        raise endcap.EndcapError("give --tare, --loaded and --grams, or RAW with a --calibration")
    say(f"Wrote {out}")


def summarise_baskets(result: "endcap.Baskets", report: Path) -> None:
    warn_of(result.warnings)
    kinds, named = Counter(event.kind for event in result.events), [e.shopper for e in result.events if e.shopper]
    moves = ", ".join(counted(kinds[kind], kind.replace("_", "-")) for kind in ("pick_up", "put_back", "refill"))
    say(f"{moves}; {len(named)} of {counted(len(result.events), 'event')} by {counted(len(set(named)), 'shopper')}")
    say(f"Report: {report}")


def _watch(
    video: str, camera: "endcap.Camera", duration: float | None, latest: list["endcap.Traffic"], in_background: bool
) -> None:
    def keep(traffic: "endcap.Traffic") -> None:
        latest[:] = [traffic]

    def run() -> None:
        try:
            keep(endcap.track(video, camera, duration_s=duration, on_update=keep, progress=progress))
        except endcap.EndcapError as error:
            if not in_background:
                raise
            say(f"warning: {error}; going on without the camera")

    if in_background:
        threading.Thread(target=run, daemon=True).start()
    else:
        run()


COMMANDS = [baskets, calibrate]
