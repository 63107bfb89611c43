"""Real PostgreSQL, Mosquitto, Chromium and Endcap servers on loopback. A test file names this in `pytest_plugins`."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
import threading
import time
import uuid
from contextlib import contextmanager
from pathlib import Path

import pytest
import uvicorn
from sqlalchemy import create_engine
from starlette.testclient import TestClient

from endcap.store.database import Database
from endcap.store.stores import save_store
from endcap.web.app import create_app


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def wait_for(condition, seconds=120):
    """Its first true value."""
    end = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < end, "waited too long"
        time.sleep(0.05)
    return value


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def program(name):
    places = [os.environ["PATH"], "/usr/sbin", *map(str, sorted(Path("/usr/lib/postgresql").glob("*/bin")))]
    return shutil.which(name, path=os.pathsep.join(places)) or pytest.skip(f"needs {name}")


@contextmanager
def running(command, port, **options):
    with subprocess.Popen(list(map(str, command)), **options) as process:
        try:
            wait_for(lambda: is_listening(port) or process.poll() is not None)
            assert process.poll() is None, f"{command[0]} did not start"
            yield process
        finally:
            process.terminate()


@contextmanager
def postgres_server():
    """Yields the URL of its first database. PostgreSQL refuses to run as root."""
    user, port = "nobody" if os.geteuid() == 0 else None, free_port()
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)

        def run(name, *arguments):
            command = [Path(program(name)).resolve(), "-D", f"{folder}/data", *arguments]
            subprocess.run(command, user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL)

        run("initdb", "-U", "endcap", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync")
        run("pg_ctl", "start", "-l", f"{folder}/log", "-o", f"-h 127.0.0.1 -p {port} -k {folder}")
        try:
            yield f"postgresql://endcap@127.0.0.1:{port}/postgres"
        finally:
            run("pg_ctl", "stop", "-m", "immediate")


def new_postgres_database(server):
    name = f"test_{uuid.uuid4().hex}"
    engine = create_engine(server.replace("postgresql", "postgresql+psycopg"), isolation_level="AUTOCOMMIT")
    with engine.connect() as connection:
        connection.exec_driver_sql(f"CREATE DATABASE {name}")
    engine.dispose()
    return f"{server.rpartition('/')[0]}/{name}"


def mosquitto(port):
    """With no configuration it listens on loopback alone."""
    return running([program("mosquitto"), "-p", port], port, stderr=subprocess.DEVNULL)


def endcap_server(port, *arguments, **options):
    """`endcap serve` as a process."""
    command = [sys.executable, "-c", "from endcap.cli.main import main; main()", "serve", "--port", port, *arguments]
    return running(command, port, **options)


@contextmanager
def serving(app, port=None):
    """An app on a thread. Yields its address."""
    port = port or free_port()
    server = uvicorn.Server(uvicorn.Config(app, port=port, log_level="error", timeout_graceful_shutdown=1))
    thread = threading.Thread(target=server.run)
    thread.start()
    try:
        wait_for(lambda: server.started)
        yield f"http://127.0.0.1:{port}"
    finally:
        server.should_exit = True
        thread.join()


def client_of(database, **options):
    return TestClient(create_app(database, **options), base_url="http://127.0.0.1")


@pytest.fixture(scope="session")
def postgres():
    with postgres_server() as url:
        yield url


@pytest.fixture(params=["sqlite", "postgresql"])
def database_url(request):
    """Runs a test on both. None is the default, SQLite."""
    return new_postgres_database(request.getfixturevalue("postgres")) if request.param == "postgresql" else None


@pytest.fixture
def database(tmp_path, database_url):
    with Database(tmp_path / "data", database_url) as opened:
        yield opened


@pytest.fixture
def store(database):
    with database.writing() as connection:
        return save_store(connection, "roma", name="Via Roma", timezone="Europe/Rome")


@pytest.fixture
def client(database):
    return client_of(database)


@pytest.fixture
def broker():
    """Mosquitto's port."""
    with mosquitto(port := free_port()):
        yield port


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=program("chromium")) as chromium:
        yield chromium
