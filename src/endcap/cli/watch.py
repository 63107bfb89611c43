"""Live sensors."""

from pathlib import Path

import click

from endcap.cli.console import counted, finish, say, stop_gently
from endcap.cli.options import PATH
from endcap.core.product import Problem


@click.command()
@click.argument("config", type=PATH)
@click.option("--check", is_flag=True, help="Try each source and the server, and stop.")
@click.option("--stills", type=PATH, help="Check, and save a frame from each camera in this folder, to draw on.")
@click.option("--duration", type=click.FloatRange(0, min_open=True), help="Stop after this many seconds.")
def watch(config: Path, check: bool, stills: Path | None, duration: float | None) -> None:
    """Run the cameras and load cells of a store.toml, and send their events to the server."""
    from endcap.edge import checks, watcher

    if check or stills:
        findings = checks.check_sensors(config, stills)
        for finding in findings:
            if finding.ok:
                say(f"{finding.part}: {finding.text}")
        return finish([Problem(finding.part, finding.text) for finding in findings if not finding.ok])
    stop_gently(live=True)
    waiting = watcher.watch(config, duration_s=duration)
    say(
        f"Stopped, with {counted(waiting, 'event')} on disk for the next run" if waiting else "Stopped; all events sent"
    )


COMMANDS = [watch]
