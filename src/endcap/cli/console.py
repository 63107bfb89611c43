"""Messages, progress and exit statuses, all on standard error."""

import logging
import signal
import sys
from collections.abc import Iterable, Sequence

import click

from endcap.core.product import Problem
from endcap.core.progress import Item

SOME_FAILED, NOTHING_DONE = 1, 2


def say(message: object, to_stdout: bool = False) -> None:
    """One line. A file's name cannot send commands to the terminal."""
    click.echo("".join(c if c.isprintable() else ascii(c)[1:-1] for c in str(message)), err=not to_stdout)


class _Sayer(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(f"{'warning: ' * (record.levelno >= logging.WARNING)}{record.getMessage()}")


def show_logs() -> None:
    log = logging.getLogger("endcap")
    log.handlers, log.level = [_Sayer()], logging.INFO


def warn_of(problems: Iterable[Problem]) -> None:
    for problem in problems:
        say(f"warning: {problem}")


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def progress(items: Sequence[Item], description: str, /) -> Iterable[Item]:
    if len(items) < 2 or not (sys.stderr.isatty() or len(items) >= 50):
        return items
    if not sys.stderr.isatty():
        return _logged(items, description)
    from rich.console import Console
    from rich.progress import track

    return track(items, description, console=Console(stderr=True), transient=True)


def _logged(items: Sequence[Item], description: str) -> Iterable[Item]:
    for done, item in enumerate(items):
        if done % (len(items) // 10) == 0:
            say(f"{description}: {100 * done // len(items)}%")
        yield item


def finish(failures: Sequence[Problem]) -> None:
    for failure in failures:
        say(f"error: {failure}")
    if failures:
        sys.exit(SOME_FAILED)


def stop_gently(live: bool) -> None:
    """Ctrl-C or a service manager ends a live run, which then writes its results."""
    for stop in (signal.SIGINT, signal.SIGTERM) if live else ():
        signal.signal(stop, signal.default_int_handler)
