"""Naming single packs."""

from pathlib import Path

import click

import endcap
from endcap.cli import options
from endcap.cli.console import counted, finish, progress, say
from endcap.cli.options import PATH
from endcap.io.files import ensure_writable


@click.command()
@click.argument("images", type=PATH, nargs=-1, required=True)
@options.needs_catalog
@click.option("--method", type=click.Choice(["patches"]), default="patches", expose_value=False)
@click.option("--out", type=PATH, required=True, help="CSV file to write.")
def identify(images: tuple[Path, ...], catalog: Path, out: Path) -> None:
    """Name the one pack in each image."""
    from endcap.io.tables import write_csv
    from endcap.reports.tables import identifications

    ensure_writable(out.parent)
    found = endcap.identify(images, options.open_catalog(catalog), progress=progress)
    table = identifications(found)
    write_csv(out, table.header, table.rows)
    say(f"{counted(len(found.images), 'image')}: {out}")
    finish(found.failures)


COMMANDS = [identify]
