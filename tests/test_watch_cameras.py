"""Cameras under `endcap watch`."""

import io
import logging
import threading
from collections import Counter
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest
from services import free_port, wait_for
from shopper_parts import NINE, post, report
from test_video import blobs, crossing, film, mock_camera  # noqa: F401
from test_watch import waiting_in

from endcap.core.tracks import Tracks
from endcap.core.traffic import Parting, Recording, Step
from endcap.edge.buffer import Buffer
from endcap.edge.camera import LiveCamera
from endcap.edge.checks import check_sensors
from endcap.edge.shoppers import Shoppers
from endcap.edge.watcher import watch
from endcap.shoppers.as_events import CameraEvents
from endcap.shoppers.journeys import JourneyRules
from endcap.synthetic.shopping import DOOR, SIZE_WH, Shopping

pytest_plugins = ["services"]
NOBODY = Tracks.joined([])


def door_toml(folder, source):
    (folder / "door.toml").write_text('[[lines]]\nname = "door"\npoints = [[160, 0], [160, 240]]\ninward = [1, 0]\n')
    camera = f'[[cameras]]\nname = "door"\nsource = "{source}"\ncamera = "door.toml"\n'
    (folder / "store.toml").write_text(f'server = "http://127.0.0.1:{free_port()}"\nstore = "roma"\n{camera}')
    return folder / "store.toml"


def buffered(folder, kind):
    with closing(Buffer(folder / "store.buffer", 10)) as buffer:
        return [event for event in waiting_in(buffer) if event["type"] == kind]


@pytest.mark.usefixtures("blobs")
def test_a_camera_that_drops_is_not_covered_meanwhile_and_its_password_is_nowhere(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr("endcap.io.streams.TIMEOUT_S", 2)
    clip = film(io.BytesIO(), np.arange(0, 2, 0.1), lambda moment: crossing(4 * moment), "mpegts").getvalue()
    stop = threading.Event()
    with mock_camera(clip, None, clip) as address, caplog.at_level(logging.INFO, "endcap"):
        watcher = threading.Thread(target=watch, args=[door_toml(tmp_path, address)], kwargs={"stop": stop})
        watcher.start()
        try:
            wait_for(lambda: caplog.text.count("reconnecting") == 2)
            stop.wait(1)
        finally:
            stop.set()
            watcher.join()
    covered = buffered(tmp_path, "coverage")
    assert 1.5 < sum(event["until"] - event["time"] for event in covered) < 4.5
    assert covered[-1]["until"] - covered[0]["time"] > 4.5
    assert "hunter2" not in caplog.text and b"hunter2" not in (tmp_path / "store.buffer").read_bytes()


@pytest.mark.usefixtures("blobs")
def test_a_walk_test_that_is_played_twice_counts_once(tmp_path):
    film(tmp_path / "walk.mp4", np.arange(0, 2.5, 0.1), lambda moment: crossing(4 * moment))
    config = door_toml(tmp_path, "walk.mp4")
    found = check_sensors(config, tmp_path / "stills")
    assert [one.ok for one in found] == [False, True, True] and "320 x 240 at 10 frames" in found[1].text
    assert (tmp_path / "stills" / "door.png").exists()
    assert 0 < watch(config) < watch(config)
    first, again = buffered(tmp_path, "crossing")
    assert first == again and first["direction"] == "in"


@pytest.mark.parametrize("database_url", [None])
def test_three_cameras_make_one_shopper_of_each_trip(store, client, tmp_path):
    bays = {bay: [f"{bay}{n}" for n in range(6)] for bay in ("Tea", "Jam", "Oats")}
    shopping, shoppers = (
        Shopping(bays, tmp_path, seed=1),
        Shoppers(JourneyRules(entrances=[f"{DOOR}/door"], appearance=True)),
    )
    cameras = {
        name: LiveCamera(CameraEvents(name, own, name, NINE), shoppers) for name, own in shopping.cameras.items()
    }
    trips = [list(shopping.trip(NINE + 1000 * n, dict.fromkeys(bays, 0.9))) for n in range(30)]
    recording, told = Recording("", *SIZE_WH, 0, 1e6, NINE), []
    for walk in (walk for walks in trips for walk in walks):
        reaches = tuple(replace(reach, time_s=reach.time_s - NINE) for reach in walk.reaches)
        time_s, ended = walk.rows.times[-1] - NINE, (Parting(int(walk.rows.ids[0]), walk.look),)
        for step in (Step(time_s, walk.rows, NOBODY, reaches, ()), Step(time_s, NOBODY, NOBODY, (), ended)):
            told += cameras[walk.camera].news(step, lambda: recording)
    post(client, [event.model_dump() for event in told])
    assert report(client, "trips")[0]["shoppers"] == report(client, "days")[0]["entered"] == 30
    buyers = Counter(sku for walks in trips for sku in {sku for walk in walks for sku in walk.bought})
    assert {row["sku"]: row["kept"] for row in report(client, "products") if row["kept"]} == buyers
    assert sum(row["shoppers"] or 0 for row in report(client, "handling")) > 10
    assert ("Tea", "Jam") in [(row["origin"], row["destination"]) for row in report(client, "paths")]
