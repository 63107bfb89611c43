"""Naming single packs."""

from pathlib import Path
from typing import get_args

import click

import endcap
from endcap.cli import options
from endcap.cli.console import counted, finish, progress, say
from endcap.cli.options import PATH
from endcap.core.methods import IdentifyMethod
from endcap.io.files import ensure_writable


@click.command()
@click.argument("images", type=PATH, nargs=-1, required=True)
@options.needs_catalog
@click.option(
    "--method",
    type=click.Choice(get_args(IdentifyMethod)),
    default="patches",
    help="`parts` needs `endcap train parts` first.",
)
@click.option("--out", type=PATH, required=True, help="CSV file to write.")
def identify(images: tuple[Path, ...], catalog: Path, method: IdentifyMethod, out: Path) -> None:
    """Name the one pack in each image."""
    from endcap.io.tables import write_csv
    from endcap.reports.tables import identifications

    ensure_writable(out.parent)
    found = endcap.identify(images, options.open_catalog(catalog), method=method, progress=progress)
    table = identifications(found)
    write_csv(out, table.header, table.rows)
    say(f"{counted(len(found.images), 'image')}: {out}")
    finish(found.failures)


COMMANDS = [identify]
