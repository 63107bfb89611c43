"""The demos."""

from pathlib import Path

import click

import endcap
from endcap.cli import options
from endcap.cli.baskets import summarise_baskets
from endcap.cli.console import progress
from endcap.cli.depth import summarise_journeys
from endcap.cli.options import PATH


@click.command()
@click.argument("what", type=click.Choice(["audit", "baskets", "shoppers"]), default="audit")
@click.option("--out", type=PATH, default="endcap-demo", help="Folder for the made-up inputs and the results.")
def demo(what: str, out: Path) -> None:
    """Try Endcap on drawn data: a shelf to audit, a smart shelf's baskets, or shoppers under depth cameras."""
    if what == "shoppers":
        store = endcap.demo_shoppers(out, progress)
        summarise_baskets(store.baskets, store.report.parent / "baskets" / "report.html")
        return summarise_journeys(store.journeys, store.report)
    if what == "baskets":
        simulated = endcap.demo_baskets(out)
        return summarise_baskets(simulated.baskets, simulated.report)
    result = endcap.demo(out, progress)
    options.summarise(result.audit, result.report)


COMMANDS = [demo]
