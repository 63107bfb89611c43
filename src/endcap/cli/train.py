"""Commands that train networks."""

import shlex
from importlib.util import find_spec
from pathlib import Path

import click

from endcap.cli.console import finish, progress, say
from endcap.cli.options import PATH, needs_catalog, open_catalog
from endcap.core.errors import EndcapError

_out = click.option("--out", type=PATH, required=True, help="ONNX file to write.")
_steps = click.option("--steps", type=click.IntRange(1), help="Batches to train on. By default, the recipe's own.")
_fonts = click.option("--fonts", type=PATH, help="Folder of fonts to print the drawn packs in.")


@click.group()
def train() -> None:
    """Train a network. Run the same command again to resume."""


def require_extra(*also: str) -> None:
    if not all(map(find_spec, ("torch", "onnx", "huggingface_hub", "safetensors", *also))):
        raise EndcapError('training needs the train extra: pip install ".[train]"')


@train.command()
@needs_catalog
@_steps
def fcn(catalog: Path, steps: int | None) -> None:
    """Train `audit --method fcn` on your pack shots."""
    require_extra("sklearn")
    from endcap.training.catalog_recipes import train_fcn

    opened = open_catalog(catalog)
    say(f"Wrote {train_fcn(opened, steps, progress).folder}")
    say(f"Use it with: endcap audit --method fcn --catalog {shlex.quote(str(catalog))}")
    finish(opened.failures)


@train.command()
@needs_catalog
@_steps
def parts(catalog: Path, steps: int | None) -> None:
    """Train `identify --method parts` and `audit --recogniser parts` on your pack shots."""
    require_extra("sklearn")
    from endcap.training.catalog_recipes import train_parts

    opened = open_catalog(catalog)
    say(f"Wrote {train_parts(opened, steps, progress).folder}")
    say(f"Use it with: endcap identify --method parts --catalog {shlex.quote(str(catalog))}")
    finish(opened.failures)


@train.command()
@_out
@click.option("--labels", type=PATH, help="Your own COCO labels: fine-tune the shipped detector on them.")
@click.option("--photos", type=PATH, help="Folder of the labelled photos. By default, the labels' folder.")
@_steps
@_fonts
def detector(out: Path, labels: Path | None, photos: Path | None, steps: int | None, fonts: Path | None) -> None:
    """Train the pack detector on drawn shelves, or fine-tune it on yours."""
    require_extra()
    from endcap.training.recipes import fine_tune_detector, train_detector

    if labels:
        fine_tune_detector(labels, photos or labels.parent, out, steps, fonts, progress)
    elif photos:
        raise EndcapError("--photos needs --labels")
    else:
        train_detector(out, steps, fonts, progress)
    say(f"Use it with: endcap audit --detector {out}")


@train.command()
@_out
@_steps
@_fonts
def features(out: Path, steps: int | None, fonts: Path | None) -> None:
    """Train the recogniser's features on drawn packs."""
    require_extra()
    from endcap.training.recipes import train_features

    train_features(out, steps, fonts, progress)
    say(f"Wrote {out}")


@train.command()
@_out
@_steps
@_fonts
def verifier(out: Path, steps: int | None, fonts: Path | None) -> None:
    """Train the network that tells a product from its sisters."""
    require_extra()
    from endcap.training.recipes import train_verifier

    train_verifier(out, steps, fonts, progress)
    say(f"Wrote {out}")


@train.command()
@click.option("--out", type=PATH, required=True, help="NPZ file to write.")
@_steps
@_fonts
def superpixels(out: Path, steps: int | None, fonts: Path | None) -> None:
    """Train the gap finder of `--gaps superpixels` on drawn shelves."""
    require_extra()
    from endcap.training.recipes import train_superpixels

    train_superpixels(out, steps, fonts, progress)
    say(f"Wrote {out}")


COMMANDS = [train]
