"""Commands that check a catalogue or a method."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

import endcap
from endcap.cli import options
from endcap.cli.console import counted, finish, progress, say
from endcap.cli.options import PATH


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


COMMANDS = [index, evaluate, vote_image]
