"""Commands for overhead depth cameras, and for joining cameras."""

from pathlib import Path
from typing import Any

import click

import endcap
from endcap.cli.console import counted, finish, progress, say, warn_of
from endcap.cli.options import PATH, camera_option, out_option
from endcap.cli.train import require_extra, train
from endcap.io.files import ensure_writable

_NETWORKS = {
    "heads": ("the head finder", "depth/ and masks/ folders"),
    "hands": ("the network that sees what a hand holds", "product/, empty/, neutral/ and refill/ folders of crops"),
    "looks": ("the network that knows a shopper again from above", "a folder of crops for each person"),
    "profiles": ("the network that knows a shopper again from the side", "a folder of crops for each person"),
}


@click.command()
@click.argument("depth_dir", type=PATH)
@camera_option
@click.option("--method", type=click.Choice(["network", "water-filling"]), default="network", help="How to find them.")
@click.option("--out", type=PATH, required=True, help="CSV file to write.")
def heads(depth_dir: Path, camera: Path | None, method: Any, out: Path) -> None:
    """Find the heads in each 16-bit depth frame of an overhead camera."""
    from endcap.io.tables import write_records
    from endcap.shoppers.depth.stills import Head

    ensure_writable(out.parent)
    found = endcap.heads(depth_dir, camera, method, progress)
    write_records(out, Head, found.heads)
    say(f"The camera hangs {found.camera_mm / 1000:.2f} m high, {found.tilt_degrees:.0f} degrees from straight down")
    say(f"{counted(len(found.heads), 'head')} in {counted(found.frames, 'frame')}: {out}")
    finish(found.failures)


@click.command()
@click.argument("site", type=PATH)
@out_option
def journeys(site: Path, out: Path) -> None:
    """Follow shoppers from camera to camera. SITE is a TOML file that lists the recordings."""
    ensure_writable(out)
    found = endcap.journeys(site, progress)
    summarise_journeys(found, endcap.write_journeys(found, out))
    finish([failure for traffic in found.traffic.values() for failure in traffic.failures])


def summarise_journeys(found: "endcap.SiteJourneys", report: Path) -> None:
    warn_of(warning for traffic in found.traffic.values() for warning in traffic.warnings)
    whole = sum(trip.time_in_store_s is not None for trip in found.trips)
    say(f"{counted(len(found.trips), 'trip')}, {whole} from the entrance and back; {len(found.staff)} staff left out")
    say(f"Report: {report}")


def _add_trainer(name: Any, what: str, folders: str) -> None:
    @train.command(name, help=f"Train {what} on drawn scenes, or refine it on your own labels.")
    @click.option("--out", type=PATH, required=True, help="ONNX file to write.")
    @click.option("--labels", type=PATH, help=f"Your own examples: {folders}.")
    @camera_option
    @click.option("--steps", type=click.IntRange(1), help="Batches to train on. By default, the recipe's own.")
    def trainer(out: Path, labels: Path | None, camera: Path | None, steps: int | None) -> None:
        require_extra()
        from endcap.training.overhead.recipes import train_overhead

        train_overhead(name, out, labels, camera, steps, progress)
        say(f'Use it with {name} = "{out}" under [networks] in the camera file')


for _name, _texts in _NETWORKS.items():
    _add_trainer(_name, *_texts)

COMMANDS = [heads, journeys]
