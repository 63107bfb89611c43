"""Commands for smart shelves."""

import threading
from collections import Counter
from functools import partial
from pathlib import Path
from typing import Any, get_args

import click

import endcap
from endcap.cli.console import counted, finish, progress, say, stop_gently, warn_of
from endcap.cli.options import PATH, camera_option, duration_option, out_option
from endcap.core.methods import BasketMethod, Points
from endcap.io.files import ensure_writable


@click.command()
@click.option("--weights", type=PATH, required=True, help="CSV of grams over time; - reads a live stream.")
@click.option("--layout", type=PATH, required=True, help="shelf.toml, with the bins.")
@click.option("--tracks", type=PATH, help="tracks.csv from a camera that sees the shelf.")
@click.option("--video", help="A video or a stream to track, in place of --tracks.")
@camera_option
@out_option
@duration_option
@click.option("--method", type=click.Choice(get_args(BasketMethod)), default="reach", help="How shoppers are named.")
@click.option("--points", type=click.Choice(get_args(Points)), default="both", help="What pack-rmpf follows.")
def baskets(
    weights: Path,
    layout: Path,
    tracks: Path | None,
    video: str | None,
    camera: Path | None,
    out: Path,
    duration: float | None,
    **method: Any,
) -> None:
    """Tell who picked up or put back what, from load cells and a camera."""
    from endcap.io.series import Series
    from endcap.io.streams import is_live

    if tracks and video:
        raise endcap.EndcapError("give --tracks or --video, not both")
    ensure_writable(out)
    piped, seen = str(weights) == "-" or weights.is_fifo(), list["endcap.Traffic"]()
    live_video = is_live(video or "")
    stop_gently(piped or live_video)
    fill = partial(endcap.fill_baskets, weights, layout, on_update=partial(endcap.write_baskets, out=out), **method)
    if video is None:
        result = fill(tracks=tracks)
    else:
        endcap.SmartShelf(layout), piped or Series(weights)  # Bad files should fail before a long video.
        _watch(video, camera, duration, seen, in_background=piped and live_video)
        result = fill(tracks=lambda: seen[-1].tracks if seen else endcap.Tracks.joined([]))
    for traffic in seen:
        endcap.write_traffic(traffic, out / "camera", camera)
        warn_of(traffic.warnings)
    summarise_baskets(result, endcap.write_baskets(result, out))
    finish([failure for traffic in seen for failure in traffic.failures])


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
    video: str, camera: Path | None, duration: float | None, latest: list["endcap.Traffic"], in_background: bool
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
