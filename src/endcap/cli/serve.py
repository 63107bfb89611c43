"""The store service."""

import click

COMMANDS: list[click.Command] = []
