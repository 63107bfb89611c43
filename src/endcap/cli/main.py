"""The `endcap` command."""

import os
import signal
import sys

import click

from endcap.cli import bays, shelves, shoppers, train
from endcap.cli.console import NOTHING_DONE, say, show_logs
from endcap.core.errors import EndcapError


@click.group(
    commands=[
        shelves.demo,
        shelves.index,
        shelves.audit,
        bays.check,
        bays.planogram,
        bays.find,
        shelves.identify,
        shelves.evaluate,
        shelves.vote_image,
        shoppers.track,
        shoppers.baskets,
        shoppers.calibrate,
        train.train,
    ],
    context_settings={"help_option_names": ["-h", "--help"], "show_default": True},
)
@click.version_option(package_name="endcap")
def endcap() -> None:
    """Open store vision on an ordinary CPU. Start with `endcap demo`."""


def main(arguments: list[str] | None = None) -> None:
    signal.signal(signal.SIGINT, lambda *_: sys.exit(130))  # Click's own status, 1, means partial results.
    show_logs()
    try:
        endcap.main(arguments, prog_name="endcap")
    except Exception as error:
        if os.environ.get("ENDCAP_DEBUG"):
            raise
        say(
            f"error: {error}"
            if isinstance(error, EndcapError)
            else f"error: unexpected {error!r}; ENDCAP_DEBUG=1 shows where"
        )
        sys.exit(NOTHING_DONE)
