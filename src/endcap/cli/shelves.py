"""Commands for shelf photos. Each imports its work when it runs, so that help is instant."""

import json
from collections import Counter
from dataclasses import asdict
from pathlib import Path
from typing import Any, get_args

import click

import endcap
from endcap.cli.console import counted, finish, progress, say
from endcap.core.methods import Method, Recogniser, Suppression
from endcap.io.files import ensure_writable

PATH = click.Path(path_type=Path, readable=False)
_CATALOG_HELP = "Folder of pack shots named by SKU or barcode."


def _stage_options(command: Any) -> Any:
    for option in (
        click.option(
            "--detector", type=PATH, help="A detector from `endcap train detector`, in place of the shipped one."
        ),
        click.option("--suppression", type=click.Choice(get_args(Suppression)), help="How overlaps are settled."),
        click.option("--recogniser", type=click.Choice(get_args(Recogniser)), help="How packs are named."),
        click.option("--method", type=click.Choice(get_args(Method)), default="detector", help="How packs are found."),
        click.option("--catalog", type=PATH, help=f"{_CATALOG_HELP} Without it, packs are found but not named."),
    ):
        command = option(command)
    return command


def _open(folder: Path) -> "endcap.Catalog":
    catalog = endcap.Catalog(folder, progress)
    if catalog.warnings:
        say(f"warning: {catalog.warnings[0]}")
    if len(catalog.warnings) > 1:
        say(f"warning: `endcap index` lists {len(catalog.warnings) - 1} more")
    return catalog


def _summarise(result: "endcap.Audit", report: Path) -> None:
    statuses = Counter(facing.status for facing in result.facings)
    parts = ", ".join(f"{statuses[status]} {status}" for status in ("named", "ambiguous", "unknown"))
    say(f"{counted(statuses.total(), 'facing')} in {counted(len(result.photos), 'photo')}: {parts}")
    say(f"Report: {report}")


@click.command()
@click.option("--out", type=PATH, default="endcap-demo", help="Folder for the drawn inputs and the results.")
def demo(out: Path) -> None:
    """Draw a catalogue and a shelf, and audit them."""
    result = endcap.demo(out, progress)
    _summarise(result.audit, result.report)


@click.command()
@click.argument("catalog", type=PATH)
@click.option("--json", "as_json", is_flag=True, help="Print the report as JSON.")
def index(catalog: Path, as_json: bool) -> None:
    """Index a catalogue, and report what is wrong with it."""
    report = endcap.check_catalog(endcap.Catalog(catalog, progress))
    totals = counted(report.products, "product"), counted(report.pack_shots, "pack shot")
    lines = [
        f"{', '.join(totals)}, {report.newly_indexed} newly indexed",
        *(f"no pack shot: {sku}" for sku in report.without_pack_shot),
        *(f"warning: {warning}" for warning in report.warnings),
        *(f"look-alikes: {pair.sku} and {pair.other_sku} ({pair.likeness:.2f})" for pair in report.look_alikes),
    ]
    for line in [json.dumps(asdict(report))] if as_json else lines:
        say(line, to_stdout=True)
    finish(report.failures)


@click.command()
@click.argument("photos", type=PATH, nargs=-1, required=True)
@click.option("--out", type=PATH, required=True, help="Folder for the results.")
@_stage_options
def audit(photos: tuple[Path, ...], out: Path, catalog: Path | None, **stages: Any) -> None:
    """Find and name every facing in shelf photos."""
    ensure_writable(out)
    opened = _open(catalog) if catalog else None
    result = endcap.audit(photos, opened, progress=progress, **stages)
    _summarise(result, endcap.write_results(result, out, opened, progress))
    finish(result.failures)


@click.command()
@click.argument("images", type=PATH, nargs=-1, required=True)
@click.option("--catalog", type=PATH, required=True, help=_CATALOG_HELP)
@click.option("--method", type=click.Choice(["patches"]), default="patches", expose_value=False)
@click.option("--out", type=PATH, required=True, help="CSV file to write.")
def identify(images: tuple[Path, ...], catalog: Path, out: Path) -> None:
    """Name the one pack in each image."""
    from endcap.reports.tables import write_identifications

    ensure_writable(out.parent)
    found = endcap.identify(images, _open(catalog), progress=progress)
    write_identifications(found, out)
    say(f"{counted(len(found.images), 'image')}: {out}")
    finish(found.failures)


@click.command()
@click.argument("labels", type=PATH)
@click.argument("photos_or_audit", type=PATH, nargs=-1, required=True)
@click.option("--boxes", is_flag=True, help="Judge every box, and ignore names. Photos with no catalogue imply it.")
@click.option(
    "--iou", type=click.FloatRange(0, 1, min_open=True), default=0.5, help="The overlap that counts as a hit."
)
@_stage_options
def evaluate(
    labels: Path, photos_or_audit: tuple[Path, ...], boxes: bool, iou: float, catalog: Path | None, **stages: Any
) -> None:
    """Score photos, or a stored audit.json, against COCO labels."""
    from endcap.io.coco import read_labels

    read_labels(labels)  # Bad labels should fail before a long audit.
    if [path.suffix.lower() for path in photos_or_audit] == [".json"]:
        result, failures = endcap.read_audit(photos_or_audit[0]), []
    else:
        result = endcap.audit(photos_or_audit, _open(catalog) if catalog else None, progress=progress, **stages)
        boxes, failures = boxes or not catalog, list(result.failures)
    scores = asdict(endcap.evaluate(result, labels, by_sku=not boxes, least_iou=iou))
    click.echo(json.dumps({name: value and round(value, 4) for name, value in scores.items()}))
    finish(failures)


@click.command()
@click.argument("photo", type=PATH)
@click.option("--catalog", type=PATH, required=True, help=_CATALOG_HELP)
@click.option("--out", type=PATH, required=True, help="PNG or JPEG file to write.")
def vote_image(photo: Path, catalog: Path, out: Path) -> None:
    """Save the vote image of `--method votes` as a picture."""
    from endcap.io.images import read_picture, write_picture
    from endcap.shelf.keypoints import catalog_index
    from endcap.shelf.votes.aggregation import draw_votes

    if out.suffix.lower() not in (".png", ".jpg", ".jpeg") or out.resolve() == photo.resolve():
        raise endcap.EndcapError(f"{out}: name a .png or .jpg file other than the photo")
    write_picture(out, draw_votes(read_picture(photo).pixels, catalog_index(_open(catalog), "sift", progress)))
