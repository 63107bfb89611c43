import shutil
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import pytest
from alembic import command
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext
from services import client_of, free_port, new_postgres_database, program
from sqlalchemy import inspect
from store_builders import open_gaps

from endcap import EndcapError
from endcap.store import migrating
from endcap.store.auditor import Auditor
from endcap.store.columns import metadata
from endcap.store.database import Database
from endcap.store.migrating import migrations
from endcap.store.stores import all_stores

pytest_plugins = ["services"]


def test_the_migrations_build_the_tables_that_the_code_expects(database):
    with database.reading() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []


def test_the_first_released_schema_opens_whole(tmp_path):
    with closing(sqlite3.connect(tmp_path / "endcap.sqlite")) as old:
        old.executescript((Path(__file__).parent / "formats/store-1.sql").read_text(encoding="utf-8"))
    with Database(tmp_path) as database:
        client = client_of(database)
        client.headers["authorization"] = "Bearer endcap_fixture"
        (gap,) = open_gaps(client)
        assert (gap["bay"], gap["product"], gap["first_seen"]) == ("Cereal", "Corn flakes", "2026-10-25T00:30:00Z")
        Auditor(database).drain()  # Reads the stored audit, planogram and pack shot.
        stored = client.get("/api/stores/roma/audits/1").json()
        assert [fix["text"] for fix in stored["fixes"]] == ["Refill 1 facing of Corn flakes"]
        assert not stored["audit"]["is_stale"] and [facing["sku"] for facing in stored["facings"]] == list("AAB")
        assert client.get("/stores/roma/photos/1.jpg").headers["content-type"] == "image/jpeg"
        assert client.post("/sign-in", data={"name": "rep", "password": "a long password"}).history


@pytest.fixture
def next_release(tmp_path, monkeypatch):
    """Adds a migration with the given body."""

    def release(body):
        config = migrations()
        folder = shutil.copytree(config.get_main_option("script_location"), tmp_path / "migrations")
        head = command.ScriptDirectory.from_config(config).get_current_head()
        script = f"from alembic import op\nrevision, down_revision = 'next', {head!r}\ndef upgrade():\n    {body}"
        (folder / "versions/next.py").write_text(script)
        config.set_main_option("script_location", str(folder))
        monkeypatch.setattr(migrating, "migrations", lambda: config)

    return release


def test_a_backup_that_can_be_restored_is_made_before_migrating(
    database, database_url, store, next_release, monkeypatch
):
    next_release("op.execute(\"UPDATE stores SET name = 'changed'\")")
    with Database(database.folder, database_url) as newer, newer.reading() as connection:
        assert [one.name for one in all_stores(connection)] == ["changed"]
    monkeypatch.undo()
    with pytest.raises(EndcapError, match="needs a newer Endcap"):
        Database(database.folder, database_url)

    (backup,) = (database.folder / "backups").iterdir()
    restored = new_postgres_database(database_url) if database_url else f"sqlite:///{backup}"
    if database_url:
        subprocess.run([program("pg_restore"), "--dbname", restored, backup], check=True)
    with Database(database.folder, restored) as older, older.reading() as connection:
        assert all_stores(connection) == [store]


def test_a_migration_that_fails_changes_nothing(database, database_url, next_release):
    next_release("op.execute('CREATE TABLE half (x int)'); op.execute('nonsense')")
    with pytest.raises(EndcapError, match="nonsense"):
        Database(database.folder, database_url)
    assert "half" not in inspect(database.engine).get_table_names()


@pytest.mark.parametrize("url", ["postgresql://u:hidden@127.0.0.1:{}/x", "mysql://u:hidden@127.0.0.1:{}/x", "hidden"])
def test_a_database_that_cannot_be_opened_is_named_without_its_password(run, tmp_path, url):
    status, _, messages = run("migrate", "--data", tmp_path, "--database", url.format(free_port()))
    assert status == 2 and "database" in messages and "hidden" not in messages and "unexpected" not in messages
