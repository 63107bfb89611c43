"""Commands that work on an audit: planograms and shopping assistance."""

import json
from dataclasses import asdict
from pathlib import Path

import click

import endcap
from endcap.cli import options
from endcap.cli.console import counted, finish, progress, say
from endcap.cli.options import PATH
from endcap.io.files import ensure_writable


@click.command()
@click.argument("audit_json", type=PATH)
@click.option("--planogram", type=PATH, required=True, help=options.PLANOGRAM_HELP)
@options.planogram_name
@options.needs_catalog
@click.option("--out", type=PATH, required=True, help="Folder for the results.")
def check(audit_json: Path, planogram: Path, planogram_name: str | None, catalog: Path, out: Path) -> None:
    """Check a stored audit against a planogram."""
    ensure_writable(out)
    opened = options.open_catalog(catalog)
    result = endcap.check(endcap.read_audit(audit_json), endcap.read_planogram(planogram, planogram_name), opened)
    options.summarise(result, endcap.write_results(result, out, opened, progress))


@click.command()
@click.argument("photos_or_audit", type=PATH, nargs=-1, required=True)
@click.option("--catalog", type=PATH, help=f"{options.CATALOG_HELP} Photos need it.")
@click.option("--out", type=PATH, required=True, help="CSV or XLSX file to write.")
def planogram(photos_or_audit: tuple[Path, ...], catalog: Path | None, out: Path) -> None:
    """Write a planogram from photos of a correct bay."""
    ensure_writable(out.parent)
    if (result := options.stored_audit(photos_or_audit)) is None:
        if catalog is None:
            raise endcap.EndcapError("a planogram from photos needs --catalog")
        result = endcap.audit(photos_or_audit, options.open_catalog(catalog), bay=True, progress=progress)
    options.warn(result)
    if unnamed := endcap.write_planogram(result, out):
        say(f"warning: {counted(unnamed, 'facing')} had no sure name; fill in the rows called 'unnamed pack'")
    say(f"Planogram: {out}")
    finish(result.failures)


@click.command()
@click.argument("query")
@click.argument("photos_or_audit", type=PATH, nargs=-1, required=True)
@click.option("--catalog", type=PATH, help=f"{options.CATALOG_HELP} Only a picture can be found without it.")
@click.option("--out", type=PATH, default="endcap-found", help="Folder for the marked photos.")
@click.option("--json", "as_json", is_flag=True, help="Print the places as JSON.")
def find(query: str, photos_or_audit: tuple[Path, ...], catalog: Path | None, out: Path, as_json: bool) -> None:
    """Say where a product is. QUERY is a name, a barcode, or a picture of a pack or a logo."""
    photos = options.stored_audit(photos_or_audit) or photos_or_audit
    finds = endcap.find(query, photos, options.open_catalog(catalog) if catalog else None, progress=progress)
    options.warn(finds.audit)
    lines = [f"{place.words} In {place.file}." for place in finds.places] or [
        f"Not found in {counted(len(finds.audit.photos), 'photo')}."
    ]
    for line in [json.dumps([asdict(place) for place in finds.places])] if as_json else lines:
        say(line, to_stdout=True)
    if marked := endcap.write_finds(finds, out):
        say(f"Marked in {counted(len(marked), 'photo')}: {out}")
    finish(finds.failures)


COMMANDS = [check, planogram, find]
