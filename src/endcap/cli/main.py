"""The `endcap` command. Each command imports its work when it runs, so that help is instant."""

import os
import signal
import sys

import click

from endcap.cli import audit, baskets, bays, demo, depth, identify, models, serve, shelves, track, train, watch
from endcap.cli.console import NOTHING_DONE, say, show_logs
from endcap.core.errors import EndcapError

_MODULES = audit, baskets, bays, demo, depth, identify, models, serve, shelves, track, train, watch


@click.group(
    commands=[command for module in _MODULES for command in module.COMMANDS],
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
