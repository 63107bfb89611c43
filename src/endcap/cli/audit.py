"""The shelf audit."""

from pathlib import Path
from typing import Any

import click

import endcap
from endcap.cli import options
from endcap.cli.console import finish, progress
from endcap.cli.options import PATH
from endcap.io.files import ensure_writable


@click.command()
@click.argument("photos", type=PATH, nargs=-1, required=True)
@click.option("--out", type=PATH, required=True, help="Folder for the results.")
@click.option("--planogram", type=PATH, help=options.PLANOGRAM_HELP)
@options.planogram_name
@click.option("--bay", is_flag=True, help="The photos overlap and show one bay: count each facing once.")
@options.stage_options
def audit(
    photos: tuple[Path, ...],
    out: Path,
    catalog: Path | None,
    planogram: Path | None,
    planogram_name: str | None,
    **stages: Any,
) -> None:
    """Name every facing in shelf photos, find the gaps and check the planogram."""
    if planogram and not catalog:
        raise endcap.EndcapError("--planogram needs --catalog")
    plan = endcap.read_planogram(planogram, planogram_name) if planogram else None
    ensure_writable(out)
    opened = options.open_catalog(catalog) if catalog else None
    result = endcap.audit(photos, opened, progress=progress, **stages)
    result = endcap.check(result, plan, opened) if plan and opened else result
    options.summarise(result, endcap.write_results(result, out, opened, progress))
    finish(result.failures)


COMMANDS = [audit]
