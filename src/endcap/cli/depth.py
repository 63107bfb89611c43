"""Commands for depth cameras."""

import click

COMMANDS: list[click.Command] = []
