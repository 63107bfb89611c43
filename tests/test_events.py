"""The intake: every event counts once, in any order, and single shoppers are forgotten."""

import random
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest
from services import client_of
from shopper_parts import API, DAY, NINE, act, crossing, post, report, trip, visit, watching
from sqlalchemy import func, select

import endcap
from endcap.core.errors import EndcapError
from endcap.core.events import Batch
from endcap.core.tracks import Tracks
from endcap.shoppers.camera import Camera, Zone
from endcap.store.accounts import add_token
from endcap.store.database import Database
from endcap.store.shoppers.ingest import add_events
from endcap.store.shoppers.recordings import record_baskets, record_traffic
from endcap.store.shoppers.retention import expire
from endcap.store.shoppers.schema import events, tallies
from endcap.store.stores import get_store, save_store
from endcap.synthetic.smart_shelf import random_visits, simulate

pytest_plugins = ["services"]
sqlite_only = pytest.mark.parametrize("database_url", [None])
FORMATS = Path(__file__).parent / "formats"
REPORTS = "hours", "categories", "bays", "products", "heights", "time-bands", "handling", "paths", "trips"


def a_morning(seed):
    dice, told = random.Random(seed), [watching()]
    for n in range(30):
        who, at = f"s{n}", NINE + 60 * n
        told += [crossing(at, shopper=who), trip(who, at, dice.randint(60, 900), dice.random() < 0.5)]
        for step, zone in enumerate(dice.choices(["Tea", "Jam"], k=3)):
            told.append(visit(who, zone, at + 10 * step, dice.randint(1, 9)))
            kinds = dice.choices(["pick_up", "put_back", "touch", "refill"], [6, 3, 2, 1], k=dice.randrange(3))
            told += [act(who, kind, zone, at + 10 * step + 1, dice.choice("ab")) for kind in kinds]
    return told


def everything(client, store="roma"):
    return {name: report(client, name, store=store) for name in REPORTS}


def test_order_retries_and_corrections_leave_the_same_figures(database, store, client):
    with database.writing() as connection:
        save_store(connection, "other", timezone="Europe/Rome")
    truth, dice = a_morning(1), random.Random(2)
    assert post(client, truth, "other") == {"stored": len(truth), "repeated": 0}

    actions = [event for event in truth if event["type"] == "shelf"]
    guesses = [event | {"kind": "pick_up", "shopper": f"s{dice.randrange(30)}"} for event in actions]
    ghosts = [act(f"s{n}", "pick_up", "Tea") for n in range(10)]
    withdrawals = [{"type": "withdrawal", "id": e["id"], "revision": 1, "time": NINE, "source": "x"} for e in ghosts]
    sent = 2 * [*(event | {"revision": 1} for event in truth), *guesses, *ghosts, *withdrawals]
    dice.shuffle(sent)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda start: post(client, sent[start : start + 40]), range(0, len(sent), 40)))
    assert everything(client) == everything(client, "other")
    assert post(client, sent)["stored"] == 0


def test_shoppers_expire_while_sums_stay_and_a_late_retry_still_counts_once(database, store, client):
    post(client, told := a_morning(3))
    before = everything(client)
    assert expire(database) == 0
    assert expire(database, now=time.time() + 23.5 * 3600) == len(told)
    with database.reading() as connection:
        assert connection.scalar(select(func.count()).select_from(events)) == 0
    assert client.get(f"{API}/events.csv?first={DAY}&last={DAY}").text.count("\n") == 1
    assert post(client, told[1:]) == {"stored": 0, "repeated": len(told) - 1}
    assert everything(client) == before


@sqlite_only
def test_a_key_that_is_used_again_tomorrow_or_for_everybody_is_not_one_shopper(store, client):
    post(client, [visit("7", "Tea", NINE + 86_400 * day) for day in range(6)])
    assert report(client, "bays", last="2025-10-30")[0]["passed"] == 6
    for _ in range(2):
        post(client, [visit("unknown", "Jam", NINE + n) for n in range(300)])
    assert report(client, "bays", place="Jam")[0]["passed"] == 1 + 100


def test_sums_go_with_the_stores_history(database, store, client):
    post(client, [visit("a", "Tea", time.time() - 400 * 86_400), visit("b", "Jam", time.time())])
    with database.writing() as connection:
        save_store(connection, "roma", history_days=30)
    expire(database)
    with database.reading() as connection:
        assert set(connection.scalars(select(tallies.c.place))) == {"Jam"}


@sqlite_only
@pytest.mark.parametrize(
    ("fault", "named"),
    [
        ({"time": 12.5}, "time"),
        ({"time": "2026-10-25T09:00:00"}, "offset"),
        ({"line": "a\0b"}, "line"),
        ({"direction": "up"}, "direction"),
        ({"lien": "door"}, "lien"),
        ({"type": "sneeze"}, "sneeze"),
    ],
)
def test_a_bad_event_is_named_and_nothing_of_its_batch_is_kept(store, client, fault, named):
    answer = client.post("/api/stores/roma/events", json={"events": [crossing(NINE), crossing(NINE) | fault]})
    assert answer.status_code == 422
    assert "events.1" in answer.text and named in answer.text
    assert report(client, "days")[0]["entered"] is None


@sqlite_only
def test_only_a_writer_may_report(database, store, client):
    for role, status in (("read", 403), ("write", 200)):
        headers = {"authorization": f"Bearer {add_token(database, role, {'roma': role})}"}
        assert client.post("/api/stores/roma/events", json={"events": []}, headers=headers).status_code == status


def test_events_of_version_1_are_still_read(store, client):
    body = (FORMATS / "events-1.json").read_text()
    answer = client.post("/api/stores/roma/events", content=body, headers={"content-type": "application/json"})
    assert answer.json() == {"stored": 8, "repeated": 0}
    assert report(client, "bays")[0]["units_taken"] == 2
    assert 'endcap_events_total{outcome="stored"} 8' in client.get("/metrics").text


def test_shoppers_in_the_first_released_schema_open_whole(tmp_path):
    with closing(sqlite3.connect(tmp_path / "endcap.sqlite")) as old:
        for name in ("store-1.sql", "store-1-shoppers.sql"):
            old.executescript((FORMATS / name).read_text(encoding="utf-8"))
    with Database(tmp_path) as database:
        (client := client_of(database)).headers["authorization"] = "Bearer endcap_fixture"
        with database.writing() as connection:
            again = Batch.model_validate_json((FORMATS / "events-1.json").read_text()).events
            assert add_events(connection, get_store(connection, "roma"), again).stored == 0
        assert report(client, "categories")[0]["attraction"]["value"] == 1
        assert (report(client, "till")[0]["difference"], report(client, "heat")[0]["seconds"]) == (0, 12.5)


@pytest.fixture(scope="module")
def filmed(tmp_path_factory):
    """A shelf's files, moved to a real day."""
    simulate(folder := tmp_path_factory.mktemp("shelf"), random_visits(12))
    for name in ("weights.csv", "tracks.csv"):
        header, *rows = (folder / name).read_text().splitlines()
        rows = [f"{NINE + float(row.partition(',')[0]):.3f},{row.partition(',')[2]}" for row in rows]
        (folder / name).write_text("\n".join([header, *rows]))
    return folder


def zone_to(x):
    return Camera(zones=(Zone(name="Tea", category="Hot", points=((0, 0), (x, 0), (x, 900), (0, 900))),))


def test_a_recording_counts_once_and_a_new_zone_takes_the_old_ones_place(database, store, client, filmed):
    def record(camera):
        return record_traffic(database, "roma", endcap.recount(filmed / "tracks.csv", camera), camera, "aisle")

    assert record(zone_to(1280)).stored > 12
    whole = report(client, "categories")
    assert (whole[0]["category"], whole[0]["passed"]) == ("Hot", 12)
    assert record(zone_to(1280)).stored == 0
    record(zone_to(5))
    assert report(client, "categories")[0]["passed"] == 0
    record(zone_to(1280))
    assert report(client, "categories")[0]["attention_s"] == pytest.approx(whole[0]["attention_s"])
    expire(database, now=time.time() + 86_400)
    record(zone_to(700))
    assert report(client, "categories")[0]["passed"] == 12


@sqlite_only
def test_baskets_join_the_visits_of_their_video(database, store, client, filmed):
    traffic, layout = (
        endcap.recount(filmed / "tracks.csv", zone_to(1280)),
        endcap.SmartShelf(filmed / "shelf.toml").layout,
    )
    baskets = endcap.fill_baskets(filmed / "weights.csv", filmed / "shelf.toml", traffic.tracks)
    for _ in range(2):
        record_baskets(database, "roma", baskets, layout, "shelf", traffic, zone_to(1280), "aisle")
    (bay,) = report(client, "bays")
    assert (bay["zone"], bay["passed"]) == ("Tea", 12)
    assert bay["kept"] == len({line.shopper for line in baskets.lines if line.units > 0}) > 5
    assert bay["units_taken"] == sum(line.picked_up for line in baskets.lines)
    assert sum(row["shoppers"] or 0 for row in report(client, "time-bands")) > 0


@sqlite_only
def test_a_recording_with_no_date_is_refused(database, filmed, tmp_path):
    traffic = endcap.recount(filmed / "tracks.csv", None)
    undated = replace(traffic, recording=replace(traffic.recording, start=None), tracks=Tracks.joined([]))
    with pytest.raises(EndcapError, match="set start"):
        record_traffic(database, "roma", undated, Camera())
    simulate(tmp_path, random_visits(2))
    baskets = endcap.fill_baskets(tmp_path / "weights.csv", tmp_path / "shelf.toml")
    with pytest.raises(EndcapError, match="Unix times"):
        record_baskets(database, "roma", baskets, endcap.SmartShelf(tmp_path / "shelf.toml").layout)
