"""Commands for shelf photos. Each imports its work when it runs, so that help is instant."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

import endcap
from endcap.cli import options
from endcap.cli.console import counted, finish, progress, say
from endcap.cli.options import PATH
from endcap.cli.shoppers import summarise_baskets
from endcap.io.files import ensure_writable


@click.command()
@click.argument("what", type=click.Choice(["audit", "baskets"]), default="audit")
@click.option("--out", type=PATH, default="endcap-demo", help="Folder for the made-up inputs and the results.")
def demo(what: str, out: Path) -> None:
    """Draw a catalogue and a shelf and audit them, or simulate a smart shelf and fill its baskets."""
    if what == "baskets":
        simulated = endcap.demo_baskets(out)
        return summarise_baskets(simulated.baskets, simulated.report)
    result = endcap.demo(out, progress)
    options.summarise(result.audit, result.report)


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


@click.command()
@click.argument("labels", type=PATH)
@click.argument("photos_or_audit", type=PATH, nargs=-1, required=True)
@click.option("--boxes", is_flag=True, help="Judge every box, and ignore names. Photos with no catalogue imply it.")
@click.option(
    "--iou", type=click.FloatRange(0, 1, min_open=True), default=0.5, help="The overlap that counts as a hit."
)
@options.stage_options
def evaluate(
    labels: Path, photos_or_audit: tuple[Path, ...], boxes: bool, iou: float, catalog: Path | None, **stages: Any
) -> None:
    """Score photos, or a stored audit.json, against COCO labels."""
    from endcap.io.coco import read_labels

    read_labels(labels)  # Bad labels should fail before a long audit.
    result, failures = options.stored_audit(photos_or_audit), []
    if result is None:
        result = endcap.audit(
            photos_or_audit, options.open_catalog(catalog) if catalog else None, progress=progress, **stages
        )
        boxes, failures = boxes or not catalog, list(result.failures)
    scores = asdict(endcap.evaluate(result, labels, by_sku=not boxes, least_iou=iou))
    click.echo(json.dumps({name: value and round(value, 4) for name, value in scores.items()}))
    finish(failures)


@click.command()
@click.argument("photo", type=PATH)
@options.needs_catalog
@click.option("--out", type=PATH, required=True, help="PNG or JPEG file to write.")
def vote_image(photo: Path, catalog: Path, out: Path) -> None:
    """Save the vote image of `--method votes` as a picture."""
    from endcap.io.images import read_picture, write_picture
    from endcap.shelf.keypoints import catalog_index
    from endcap.shelf.votes.aggregation import draw_votes

    if out.suffix.lower() not in (".png", ".jpg", ".jpeg") or out.resolve() == photo.resolve():
        raise endcap.EndcapError(f"{out}: name a .png or .jpg file other than the photo")
    write_picture(
        out, draw_votes(read_picture(photo).pixels, catalog_index(options.open_catalog(catalog), "sift", progress))
    )
