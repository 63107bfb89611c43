"""The store service, its accounts and its backups."""

import signal
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from endcap.cli.console import progress, say
from endcap.cli.options import PATH
from endcap.core.errors import EndcapError

if TYPE_CHECKING:
    from endcap.store.accounts import Role
    from endcap.store.database import Database

_SERVER = "alembic", "fastapi", "paho", "prometheus_client", "psycopg", "python_multipart", "sqlalchemy", "uvicorn"


def _from_environment(name: str, help: str, **options: Any) -> Callable[[Any], Any]:
    """An address may hold a password, which other users of the machine could read in a command's arguments."""
    variable = f"ENDCAP_{name.upper().replace('-', '_')}"
    return click.option(f"--{name}", envvar=variable, show_envvar=True, help=help, **options)


_data = _from_environment("data", "Folder for the store's data; ./endcap-data by default.", type=PATH)
_database = _from_environment("database", "postgresql://... By default, SQLite in the data folder.", metavar="URL")
_read = click.option("--read", multiple=True, metavar="STORE", help="A store that it may read; '*' for all.")
_write = click.option("--write", multiple=True, metavar="STORE", help="A store that it may also change; '*' for all.")


def require_server() -> None:
    if not all(map(find_spec, _SERVER)):
        raise EndcapError('the store needs the server extra: pip install ".[server]"')


def _open(data: Path | None, database: str | None, **options: bool) -> "Database":
    require_server()
    from endcap.store.database import DEFAULT_DATA, Database

    return Database(data or DEFAULT_DATA, database, **options)


@click.command()
@click.option("--port", type=click.IntRange(0, 65535), default=8000)
@_data
@_database
@click.option("--demo", is_flag=True, help="Fill two drawn stores first, by default in ./endcap-demo-data.")
@click.option("--host", default="127.0.0.1", help="The address to listen on. Any but loopback needs sign-in.")
@click.option("--allow-host", "allow_hosts", multiple=True, metavar="NAME", help="A name that the server goes by.")
@click.option("--certificate", type=PATH, help="PEM file, to serve HTTPS.")
@click.option("--key", type=PATH, help="The certificate's private key, if it is in a file of its own.")
@_from_environment("webhook", "Where to post alerts of gaps.", metavar="URL")
@_from_environment("webhook-secret", "Signs each alert.")
@_from_environment("mqtt", "A broker to publish alerts on: mqtt://host/topic.", metavar="URL")
def serve(data: Path | None, database: str | None, demo: bool, **settings: Any) -> None:
    """Run the web app and its API."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with _open(data or (Path("endcap-demo-data") if demo else None), database) as opened:
        from endcap.web.service import serve as run

        if not demo:
            return run(opened, **settings)
        from endcap.synthetic.store_demo import demo_running

        with demo_running(opened, progress):
            run(opened, **settings)


@click.command()
@click.argument("name")
@_read
@_write
@_data
@_database
@click.password_option(envvar="ENDCAP_PASSWORD", show_envvar=True, help="Asked for if not given.")
def user(name: str, read: tuple[str, ...], write: tuple[str, ...], password: str, **place: Any) -> None:
    """Add someone who signs in, or set their password and roles anew."""
    with _open(**place) as opened:
        from endcap.store.accounts import add_user

        add_user(opened, name, password, _roles(read, write))
        say(f"{name} can sign in to {opened}; everyone now has to")


@click.command()
@click.argument("name")
@_read
@_write
@_data
@_database
def token(name: str, read: tuple[str, ...], write: tuple[str, ...], **place: Any) -> None:
    """Print a new token for a program. It replaces any of that name, and cannot be shown again."""
    with _open(**place) as opened:
        from endcap.store.accounts import add_token

        say(add_token(opened, name, _roles(read, write)), to_stdout=True)


@click.command()
@click.option("--remove", metavar="NAME", help="Remove this user or token first.")
@_data
@_database
def accounts(remove: str | None, **place: Any) -> None:
    """List the users and tokens."""
    with _open(**place) as opened:
        from endcap.store.accounts import all_accounts, remove_account

        if remove:
            remove_account(opened, remove)
        for account in all_accounts(opened):
            roles = ", ".join(f"{role} {store}" for store, role in account.roles.items())
            say(f"{account.name} ({account.kind}): {roles}", to_stdout=True)


@click.command()
@click.argument("file", type=PATH)
@_data
@_database
def backup(file: Path, **place: Any) -> None:
    """Copy the store's database to a new file. The server may be running."""
    if file.exists():
        raise EndcapError(f"{file} exists; name a new file")
    with _open(**place, must_exist=True) as opened:
        from endcap.store.migrating import back_up

        say(f"Backed up {opened} to {back_up(opened, file)}")


@click.command()
@click.option("--backup/--no-backup", default=True, help="Whether to back it up first.")
@_data
@_database
def migrate(**options: Any) -> None:
    """Bring the store's database up to this release. Every command that opens it does so too."""
    with _open(**options) as opened:
        say(f"{opened} is up to date")


def _roles(read: tuple[str, ...], write: tuple[str, ...]) -> dict[str, "Role"]:
    if not read and not write:
        raise EndcapError("give the stores with --read or --write; '*' is all of them")
    roles: dict[str, Role] = dict.fromkeys(read, "read")
    return roles | dict.fromkeys(write, "write")


COMMANDS = [serve, user, token, accounts, backup, migrate]
