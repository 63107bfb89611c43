"""`endcap watch`, with a real broker and a real server."""

import json
import logging
import sqlite3
import subprocess
import threading
import time
from contextlib import closing, contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import numpy as np
import pytest
from live_parts import ENDCAP, Cells, shelf_toml, store_toml
from services import free_port, serving, wait_for
from shopper_parts import API

import endcap
from endcap.core.errors import EndcapError
from endcap.core.events import CrossingEvent
from endcap.core.tracks import Tracks
from endcap.edge.buffer import Buffer
from endcap.edge.checks import check_sensors
from endcap.edge.load_cells import DurableShelf, LoadCells
from endcap.edge.payloads import Payloads
from endcap.edge.sender import send_all
from endcap.edge.sensors import read_sensors
from endcap.edge.shelf import LiveShelf, Memory
from endcap.edge.shoppers import Shoppers
from endcap.edge.view import View
from endcap.edge.watcher import watch
from endcap.io.mqtt import Message
from endcap.io.settings import read_settings
from endcap.io.tracks_csv import read_tracks
from endcap.scales.as_events import ShelfEvents
from endcap.scales.calibration import Calibration
from endcap.scales.layout import Layout
from endcap.synthetic.smart_shelf import BINS, random_visits, simulate
from endcap.web.app import create_app

pytest_plugins = ["services"]
sqlite_only = pytest.mark.parametrize("database_url", [None])
START = 1_760_000_000


def final(events):
    """As the server would have them."""
    latest = {event["id"]: event for event in sorted(events, key=lambda event: event["revision"])}
    return sorted((event for event in latest.values() if event["type"] == "shelf"), key=lambda event: event["time"])


def waiting_in(buffer):
    return [json.loads(body) for _, body in buffer.oldest(10**6)]


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    simulate(folder := tmp_path_factory.mktemp("shelf"), random_visits(8, seed=3))
    weights = np.loadtxt(folder / "weights.csv", delimiter=",", skiprows=1)
    return folder, weights, endcap.fill_baskets(folder / "weights.csv", folder / "shelf.toml", folder / "tracks.csv")


def test_a_live_shelf_tells_each_take_soon_and_ends_where_the_recording_does(recorded):
    folder, weights, whole = recorded
    layout, tracks = read_settings(folder / "shelf.toml", Layout), read_tracks(folder / "tracks.csv", None)[0]
    tracks.times[:] += START
    view, told, first_told = View(Shoppers()), [], {}
    view.since = 0
    shelf = LiveShelf(layout, ShelfEvents("shelf", layout, "run"), Memory(), view)
    for step, rows in enumerate(np.array_split(weights, len(weights) // 5)):
        shelf.add((bin, START + row[0], grams) for row in rows for bin, grams in zip(BINS, row[1:], strict=True))
        now = START + rows[-1, 0]
        view.add(tracks.between(START + rows[0, 0] - 0.05, now + 0.05), Tracks.joined([]), now)
        for event in shelf.news(heartbeat=step % 20 == 0):
            told.append(event.model_dump())
            first_told.setdefault(event.id, now)
    found = final(told)
    assert [(e["kind"], e["sku"], e["units"]) for e in found] == [(e.kind, e.sku, e.units) for e in whole.events]
    assert len({(e["shopper"], truth.shopper) for e, truth in zip(found, whole.events, strict=True)}) == 8
    assert max(first_told[event["id"]] - event["time"] for event in found) < 2
    stock = {event["bin"]: event["count"] for event in told if event["type"] == "stock"}
    assert stock == {line.bin: line.count for line in whole.stock if not line.misplaced}


def test_restarts_at_any_moment_lose_and_double_nothing(recorded, tmp_path):
    folder, weights, whole = recorded
    config = store_toml(tmp_path, 1, 1)
    (tmp_path / "shelf.toml").write_text((folder / "shelf.toml").read_text())
    cells, random = read_sensors(config).shelves["tea"], np.random.default_rng(0)
    samples = [{"time": START + row[0], **dict(zip(BINS, row[1:], strict=True))} for row in weights.tolist()]
    with closing(Buffer(tmp_path / "buffer", 10)) as buffer:
        shelf = DurableShelf(cells, buffer, View(Shoppers()))
        for at in range(0, len(samples), 4):
            again = 3 * (random.random() < 0.1)  # The broker repeats what was not acknowledged.
            shelf.note([Message("shop/tea", json.dumps(samples[max(0, at - again) : at + 4]).encode(), 2e9, 0, 1)])
            if random.random() < 0.15:
                shelf = DurableShelf(cells, buffer, View(Shoppers()))
            shelf.look(last=at % 100 == 0)
        told = waiting_in(buffer)
    assert [(e["bin"], e["units"]) for e in final(told)] == [(e.bin, e.units) for e in whole.events]
    stock = {event["bin"]: event.get("count") for event in told if event["type"] == "stock"}
    assert stock == {line.bin: line.count for line in whole.stock if not line.misplaced}


def test_hours_of_weighing_leave_memory_and_disk_flat_and_a_dead_bin_uncovered(tmp_path):
    cells, random, sizes = read_sensors(store_toml(tmp_path, 1, 1)).shelves["tea"], np.random.default_rng(0), []
    with closing(Buffer(tmp_path / "buffer", 10)) as buffer:
        shelf = DurableShelf(cells, buffer, View(Shoppers()))
        for minute in range(120):
            grams = random.normal(0, 1, (120, 2)) + 50_000 - [100 * minute, 300 * (minute > 100)]
            grams[:, 1] *= np.nan if 60 <= minute <= 100 else 1
            samples = [
                {"time": START + 60 * minute + n / 2, "B0": a, "B1": b} for n, (a, b) in enumerate(grams.tolist())
            ]
            shelf.note([Message("shop/tea", json.dumps(samples).encode(), 2e9, 0, 1)])
            shelf.look(last=True)
            sizes.append((len(buffer.state("tea")), len(buffer.readings("tea"))))
        told = waiting_in(buffer)
    assert np.all(np.array(sizes[-1]) < 1.3 * np.array(sizes[30]))
    assert sum(event["units"] for event in final(told)) == 119 + 3
    covered = [event for event in told if event["type"] == "coverage"]
    minutes = [sum(e["until"] - e["time"] for e in covered if sku in e["shelves"]["tea"]) / 60 for sku in ("P0", "P1")]
    assert minutes == pytest.approx([120, 79], abs=0.1)
    states = [(e["sensor"], e.get("count")) for e in told if e["type"] == "stock" and e["bin"] == "B1"]
    assert states == [("ok", 500), ("no_data", None), ("ok", 497)]


@pytest.mark.parametrize(
    ("topic", "payload", "readings"),
    [
        ("s/B0/g", b"12,5", [("B0", 2e9, 12.5)]),
        ("s/b1/g", b'{"Time": 1760000000500, "grams": 7}', [("B1", START + 0.5, 7)]),
        (
            "s/x/g",
            b'[{"time": "2025-10-09T08:53:20Z", "B0": 1, "B1": "ERR"}]',
            [("B0", START, 1), ("B1", START, np.nan)],
        ),
        ("s/x/g", b'{"time": 5123, "bin": "B1", "weight": 3}', [("B1", 2e9, 3)]),
        ("s/B0/g", b"[1, 2]", [("B0", 2e9 - 1, 1), ("B0", 2e9, 2)]),
        ("s/B0/g", b"\xff{", [("B0", 2e9, np.nan)]),
        ("s/status/g", b"online", []),
    ],
)
def test_the_shapes_of_a_message(tmp_path, topic, payload, readings):
    payloads = Payloads("tea", "s/{bin}/g", read_settings(shelf_toml(tmp_path, 2), Layout), None)
    np.testing.assert_equal(list(payloads.readings(Message(topic, payload, 2e9, 0, 0))), readings)


def test_raw_counts_are_cleaned_cell_by_cell(tmp_path):
    calibration = Calibration((1000, -500), 10, ("B0/left", "B0/right"))
    payloads = Payloads("tea", "s", read_settings(shelf_toml(tmp_path, 1), Layout), calibration)
    counts = [{"B0/left": left, "B0/right": right} for left, right in [(2000, 0)] * 3 + [(-1, 0), (2000, 8388607)]]
    assert {grams for _, _, grams in payloads.readings(Message("s", json.dumps(counts).encode(), 2e9, 0, 0))} == {150}


def live(client):
    return client.get("/api/stores/roma/live").json()


@sqlite_only
def test_takes_outlast_a_killed_watcher_and_an_absent_server(database, store, client, broker, tmp_path):
    config, log = store_toml(tmp_path, port := free_port(), broker), tmp_path / "log"

    @contextmanager
    def watching():
        with log.open("a") as file, subprocess.Popen([*ENDCAP, "watch", config], stderr=file) as process:
            try:
                yield process
            finally:
                process.kill()

    def stock():
        return [bin["count"] for bin in live(client)["stock"]]

    with Cells(broker) as cells, watching() as first:
        with serving(create_app(database), port):
            wait_for(lambda: stock() == [500, 500] and live(client)["sensors"])
            time.sleep(1)
            cells.take(0)
            assert wait_for(lambda: live(client)["baskets"])[0]["units"] == {"P0": 1}
            assert "× 1" in client.get("/stores/roma/live").text
        cells.take(1)
        wait_for(lambda: "events wait on disk\n" in log.read_text().partition("\n")[2])
        first.kill()
        cells.take(0)
        with watching() as second, serving(create_app(database), port):
            wait_for(lambda: stock() == [498, 499])
            second.terminate()
            assert second.wait() == 0
    assert live(client)["baskets"][0]["units"] == {"P0": 2, "P1": 1}
    assert client.get(f"{API}/events.csv").text.count("pick_up") == 3
    assert "hunter2" not in log.read_text()


@sqlite_only
def test_the_check_names_each_fault_and_no_password(database, store, broker, tmp_path):
    camera = '[[cameras]]\nname = "door"\nsource = "store.toml"\n'
    with serving(create_app(database), port := free_port()), Cells(broker, bins=2):
        found = check_sensors(store_toml(tmp_path, port, broker, bins=3, more=camera))
    assert [(one.part, one.ok) for one in found] == [("server", True), ("door", False), ("tea", True), ("tea", False)]
    assert found[-1].text == "no readings for B2" and "hunter2" not in repr(found)


def test_what_dies_is_started_again_and_its_error_shows_no_password(tmp_path, monkeypatch, caplog):
    stop, runs = threading.Event(), []

    def run(cells, *_):
        runs.append(1)
        if len(runs) == 2:
            return stop.set()
        raise OSError(f"cannot open {cells.feed.broker}, with hunter2")

    monkeypatch.setattr(LoadCells, "run", run)
    with caplog.at_level(logging.WARNING, "endcap"):
        assert watch(store_toml(tmp_path, free_port(), free_port()), stop=stop) == 0
    assert len(runs) == 2 and "starting again" in caplog.text and "hunter2" not in caplog.text


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("topic =", "topik =", "topic"),
        ("hunter2", "${NO_SUCH_THING}", "the environment has no NO_SUCH_THING"),
        ("mqtt://scales:hunter2", "mqtt://scales:hunter2/x", "must be like mqtt://"),
        ('topic = "shop/tea"', 'topic = "a"\ncamera = "door"', "not listed"),
        ('topic = "shop/tea"', 'topic = "a"\n[journeys]\nentrances = ["door/door"]', "is no camera"),
        ("[[shelves]]", '[[cameras]]\nname = "a"\nsource = "admin:hunter2@camera/1"\n[[shelves]]', "no stream"),
        ("shelf.toml", "gone.toml", "gone.toml"),
    ],
)
def test_a_mistake_in_the_settings_is_named(tmp_path, old, new, cause):
    config = store_toml(tmp_path, 1, 1)
    config.write_text(config.read_text().replace(old, new))
    with pytest.raises(EndcapError, match=cause) as raised:
        read_sensors(config)
    assert "hunter2" not in str(raised.value)


def test_events_stay_on_disk_unless_the_answer_is_a_receipt(tmp_path):
    class Portal(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["content-length"]))
            self.send_response(200)
            self.end_headers()
            self.wfile.write(b"<h1>Welcome to our wifi</h1>")

    with HTTPServer(("127.0.0.1", 0), Portal) as portal, closing(Buffer(tmp_path / "buffer", 1)) as buffer:
        threading.Thread(target=portal.handle_request).start()
        buffer.put([CrossingEvent(id="1", time=START, source="door", line="door", direction="in")])
        with pytest.raises(EndcapError, match="Welcome"):
            send_all(read_sensors(store_toml(tmp_path, portal.server_port, 1)).site, buffer)
        assert len(buffer) == 1
        with pytest.raises(EndcapError, match="another watcher"):
            Buffer(tmp_path / "buffer", 1)


def test_a_buffer_of_version_1_still_opens(tmp_path):
    with closing(sqlite3.connect(tmp_path / "old")) as old:
        old.executescript((Path(__file__).parent / "formats" / "watch-buffer-1.sql").read_text())
    with closing(Buffer(tmp_path / "old", 1)) as buffer:
        DurableShelf(read_sensors(store_toml(tmp_path, 1, 1)).shelves["tea"], buffer, View(Shoppers())).look(last=True)
        told = waiting_in(buffer)
    assert [(event["bin"], event["units"]) for event in final(told)] == [("B0", 1)]
    assert [event["count"] for event in told if event["type"] == "stock" and event["bin"] == "B0"][-1] == 499
