"""Downloaded models."""

from pathlib import Path

import click

from endcap.cli.console import say
from endcap.cli.options import PATH


@click.group()
def models() -> None:
    """Get the pretrained models ahead of time."""


@models.command()
@click.option("--out", type=PATH, help="Folder to fill. By default, the one where Endcap looks.")
@click.option("--training", is_flag=True, help="Also the weights that `endcap train` starts from.")
def pull(out: Path | None, training: bool) -> None:
    """Download the models that tracking needs, for this machine or for one with no internet."""
    from endcap.models.downloads import pull_models

    files = pull_models(out, training=training)
    for file in files:
        say(file, to_stdout=True)
    say(f"On a machine with no internet, set ENDCAP_MODELS to a copy of {files[0].parent}")


COMMANDS = [models]
