"""The demos."""

from pathlib import Path

import click

import endcap
from endcap.cli import options
from endcap.cli.baskets import summarise_baskets
from endcap.cli.console import progress
from endcap.cli.options import PATH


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


COMMANDS = [demo]
