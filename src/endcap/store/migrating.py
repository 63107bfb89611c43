"""Brings a database to this release's schema, after a backup."""

import logging
import os
import shutil
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import Connection

from endcap.core.errors import EndcapError
from endcap.io.files import whole_file
from endcap.store.columns import now

if TYPE_CHECKING:
    from endcap.store.database import Database

_log = logging.getLogger(__name__)


def migrate(database: "Database", backup: bool) -> None:
    """All of it or none. Of several processes that open a database at once, one migrates and the others wait."""
    config = migrations()
    known = [script.revision for script in ScriptDirectory.from_config(config).walk_revisions()]
    with database.reading() as connection:
        if _version(connection) == known[0]:
            return
    with database.writing(alone=True) as connection:
        if (version := _version(connection)) and version not in known:
            raise EndcapError(f"the database {database} has schema {version}, which needs a newer Endcap")
        if version and version != known[0] and backup:
            name = f"schema-{version}-{now():%Y%m%dT%H%M%SZ}.{'sqlite' if database.is_sqlite else 'dump'}"
            _log.info("Backed up to %s before migrating", back_up(database, database.folder / "backups" / name))
        config.attributes["connection"] = connection
        command.upgrade(config, "head")


def back_up(database: "Database", path: Path) -> Path:
    """A consistent copy, made while the server runs: a SQLite file, or an archive for `pg_restore`."""
    with whole_file(path) as draft:
        draft.touch(0o600)
        if database.is_sqlite:
            with closing(sqlite3.connect(str(database.url.database))) as source, closing(sqlite3.connect(draft)) as to:
                source.backup(to)
        else:
            _dump(database, draft)
    return path


def migrations() -> Config:
    config = Config()
    config.set_main_option("script_location", str(Path(__file__).with_name("migrations")).replace("%", "%%"))
    return config


def _version(connection: Connection) -> str | None:
    return MigrationContext.configure(connection).get_current_revision()


def _dump(database: "Database", path: Path) -> None:
    advice = "or make a backup yourself and run `endcap migrate --no-backup`"
    if shutil.which("pg_dump") is None:
        raise EndcapError(f"a backup needs pg_dump: install PostgreSQL's client, {advice}")
    url = database.url
    # A command's arguments can be read by every user of the machine.
    password = url.password or url.query.get("password")
    bare = url._replace(drivername="postgresql", password=None).difference_update_query(["password"])
    done = subprocess.run(
        ["pg_dump", "--format=custom", "--no-password", f"--file={path}", f"--dbname={bare}"],
        env=os.environ | ({"PGPASSWORD": str(password)} if password else {}),
        capture_output=True,
        text=True,
    )
    if done.returncode:
        raise EndcapError(f"the backup failed ({' '.join(done.stderr.split())}); put that right, {advice}")
