"""Live sensors."""

import click

COMMANDS: list[click.Command] = []
