"""Options and inputs that several shelf commands share."""

from collections import Counter
from pathlib import Path
from typing import Any, get_args

import click

import endcap
from endcap.cli.console import counted, progress, say, warn_of
from endcap.core.methods import GapMethod, Method, Recogniser, Suppression

PATH = click.Path(path_type=Path, readable=False)
CATALOG_HELP = "Folder of pack shots named by SKU or barcode."
needs_catalog = click.option("--catalog", type=PATH, required=True, help=CATALOG_HELP)
planogram_name = click.option("--planogram-name", help="Which planogram, if the file holds several.")
camera_option = click.option("--camera", type=PATH, help="camera.toml, with the view, lines and zones.")
out_option = click.option("--out", type=PATH, required=True, help="Folder for the results.")
duration_option = click.option("--duration", type=click.FloatRange(0, min_open=True), help="Seconds of video to take.")
PLANOGRAM_HELP = "A CSV or XLSX position list, a .psa file or Azure's JSON."


def stage_options(command: Any) -> Any:
    for option in (
        click.option(
            "--detector", type=PATH, help="A detector from `endcap train detector`, in place of the shipped one."
        ),
        click.option("--gaps", type=click.Choice(get_args(GapMethod)), default="combined", help="How gaps are found."),
        click.option("--suppression", type=click.Choice(get_args(Suppression)), help="How overlaps are settled."),
        click.option("--recogniser", type=click.Choice(get_args(Recogniser)), help="How packs are named."),
        click.option("--method", type=click.Choice(get_args(Method)), default="detector", help="How packs are found."),
        click.option(
            "--catalog",
            type=click.Path(readable=False),
            help=f"{CATALOG_HELP} Without it, packs are found but not named.",
        ),
    ):
        command = option(command)
    return command


def open_catalog(folder: Path | str) -> "endcap.Catalog":
    catalog = endcap.Catalog(folder, progress)
    if catalog.warnings:
        say(f"warning: {catalog.warnings[0]}")
    if len(catalog.warnings) > 1:
        say(f"warning: `endcap index` lists {len(catalog.warnings) - 1} more")
    return catalog


def stored_audit(paths: tuple[Path, ...]) -> "endcap.Audit | None":
    """If an audit.json was given in place of photos."""
    return endcap.read_audit(paths[0]) if [path.suffix.lower() for path in paths] == [".json"] else None


def warn(result: "endcap.Audit") -> None:
    warn_of((*result.warnings, *(result.compliance.notes if result.compliance else ())))


def summarise(result: "endcap.Audit", report: Path | str) -> None:
    warn(result)
    statuses = Counter(facing.status for facing in result.facings)
    parts = ", ".join(f"{statuses[status]} {status}" for status in ("named", "ambiguous", "unknown"))
    gaps = counted(sum(len(bay.gaps) for bay in result.bays), "gap")
    say(f"{counted(statuses.total(), 'facing')} in {counted(len(result.photos), 'photo')}: {parts}; {gaps}")
    if (found := result.compliance) and found.verdict == "checked":
        right = f"{found.position.numerator:.0f} of {counted(int(found.position.denominator), 'checked facing')} right"
        say(f"Planogram: {right}, {len(found.positions)} planned; {len(endcap.fixes(result))} to fix")
    say(f"Report: {report}")
