"""The analyst's figures, against counts worked out in each test."""

import csv
import io
import random
import statistics
import tomllib
from datetime import UTC, date, datetime, timedelta

import numpy as np
import pytest
from services import serving
from shopper_parts import API, DAY, MIDNIGHT, NINE, act, crossing, post, report, trip, visit, watching

from endcap.io.images import write_picture
from endcap.store.schema import gaps, products
from endcap.store.shoppers.estimates import across_days, difference, proportion
from endcap.store.shoppers.reports import ROW_TYPES
from endcap.store.shoppers.retention import expire
from endcap.store.stores import save_bay, save_store
from endcap.web.app import create_app

pytest_plugins = ["services"]
sqlite_only = pytest.mark.parametrize("database_url", [None])
PAGES = ["footfall", "live", "sensors", "sensors/rules", "shoppers", "shoppers/funnel?place=<i>"]
PAGES += [f"shoppers/{name}" for name in ("funnel", "shelf", "heat", "paths", "gaps", "till", "compare", "data")]


def test_the_day_on_which_the_clocks_go_back_has_25_hours(store, client):
    midnight = datetime(2026, 10, 24, 22, tzinfo=UTC).timestamp()
    post(client, [crossing(midnight + 1800 + 3600 * hour) for hour in range(-1, 26)])
    hours = report(client, "hours", first="2026-10-25", last="2026-10-25")
    assert [hour["entered"] for hour in hours] == [1] * 25
    assert [hour["hour"] for hour in hours[2:4]] == ["2026-10-25T02:00:00+02:00", "2026-10-25T02:00:00+01:00"]
    assert report(client, "days", first="2026-10-25", last="2026-10-25")[0]["entered"] == 25


@sqlite_only
def test_hours_follow_a_zone_that_is_not_whole_hours_from_utc(database, client):
    with database.writing() as connection:
        nine = (
            save_store(connection, "roma", timezone="Asia/Kathmandu").start_of(date(2025, 10, 20)).timestamp() + 32_400
        )
    post(client, [crossing(nine - 1), crossing(nine), crossing(nine + 3599)])
    assert [hour["entered"] for hour in report(client, "hours")[8:11]] == [1, 2, None]


def test_an_outage_is_no_data_and_coverage_follows_the_opening_hours(store, client):
    post(client, [watching(NINE, 1), watching(NINE + 1800, 1), crossing(NINE + 9), crossing(NINE, line="aisle 3")])
    post(client, [watching(NINE + 3 * 3600, 0.5)])
    hours = report(client, "hours")[9:13]
    assert [(hour["entered"], hour["coverage"]) for hour in hours] == [(1, 1), (0, 0.5), (None, 0), (0, 0.5)]
    client.put(f"{API}/rules", json={"opens": "09:00", "closes": "13:00", "entrances": ["door"]})
    assert report(client, "days") == [{"day": DAY, "entered": 1, "left": 0, "coverage": 0.5}]


def twenty_shoppers():
    """Ten pass the tea: six stop, four touch, three pick up, and two keep. One more refills it."""
    told = [watching(), *(crossing(NINE + n) for n in range(20))]
    told += [visit(f"s{n}", "Tea", dwell_s=dwell) for n, dwell in enumerate([30, 20, 10, 8, 2, 4, 1, 1, 1, 1])]
    told += [
        visit("s4", "Tea", NINE + 100, 2),
        visit("staff", "Tea", dwell_s=300),
        act("staff", "refill", "Tea", units=-9),
    ]
    told += [act("s0", "pick_up", "Tea", units=2, height="top"), act("s0", "put_back", "Tea", units=-1, height="top")]
    told += [act("s1", "pick_up", "Tea", sku="b", height="middle"), act("s3", "touch", "Tea", units=0)]
    return [*told, act("s2", "pick_up", "Tea", height="middle"), act("s2", "put_back", "Jam", NINE + 9, units=-1)]


def test_attraction_attention_action_and_the_funnel(store, client):
    post(client, twenty_shoppers())
    tea = report(client, "categories")[0]
    values = {name: cell["value"] for name, cell in tea.items() if isinstance(cell, dict)}
    shares = {"attraction": 0.5, "stopped": 0.6, "interacted": 0.4, "bought": 0.2, "browsed": 0.2}
    assert values == pytest.approx(shares | {"attention_s": 8})
    assert (tea["attraction"]["low"], tea["attraction"]["high"]) == pytest.approx((0.2993, 0.7007), abs=1e-4)
    assert (tea["attention_s"]["high"], tea["median_s"]) == pytest.approx((15.0, 4), abs=0.1)
    steps = "passed", "stopped", "touched", "picked_up", "put_back", "kept", "units_taken", "units_returned"
    assert [report(client, "bays")[0][step] for step in steps] == [10, 6, 4, 3, 1, 2, 4, 1]
    by_sku = {row["sku"]: [row[step] for step in steps] for row in report(client, "products", place="Tea")}
    assert by_sku == {"a": [10, 6, 3, 2, 1, 1, 3, 1], "b": [10, 6, 1, 1, 0, 1, 1, 0]}
    assert {row["height"]: row["units_taken"] for row in report(client, "heights")}["top"] == 2


@sqlite_only
def test_small_groups_are_withheld_in_pages_and_files(store, client):
    post(client, [*twenty_shoppers(), visit("s0", "Jam", NINE + 50, 77), trip("s0", NINE, 500)])
    jam = report(client, "categories", place="Jam")[0]
    assert (jam["withheld"], jam["passed"], jam["attention_s"], jam["median_s"]) == (True, None, None, None)
    assert "77" not in client.get(f"{API}/categories.csv?first={DAY}&last={DAY}&place=Jam").text
    assert report(client, "paths") == [] and report(client, "trips")[0]["mean_s"] is None
    assert all(row["withheld"] for row in report(client, "time-bands"))
    client.put(f"{API}/rules", json={"least_group": 1})
    assert [(row["origin"], row["destination"]) for row in report(client, "paths")] == [("Tea", "Jam")]
    assert [(row["actions"], row["shoppers"]) for row in report(client, "handling")] == [(1, 3), (2, 1)]


@sqlite_only
def test_what_a_sensor_cannot_know_is_not_zero(store, client):
    passers = [visit(f"s{n}", zone) for n in range(6) for zone in ("Camera", "Plain")]
    post(client, [*passers, act(None, "pick_up", "Scales"), act("s0", "touch", "Plain", sku=None, units=None)])
    found = {
        row["zone"]: (row["passed"], row["touched"], row["kept"], row["units_taken"]) for row in report(client, "bays")
    }
    assert found == {"Camera": (6, None, None, None), "Scales": (None, None, None, 1), "Plain": (6, 1, None, None)}


@sqlite_only
def test_a_day_with_a_dead_door_camera_does_not_inflate_attraction(store, client):
    tuesday = [visit(f"t{n}", "Tea", NINE + 86_400) for n in range(30)]
    half = [watching(MIDNIGHT + 86_400, zones=["Tea"]), watching(MIDNIGHT + 86_400, 10, lines=["door"])]
    post(client, [*twenty_shoppers(), *tuesday, *half, crossing(NINE + 86_400)])
    tea = report(client, "categories", last="2025-10-21")[0]
    assert (tea["passed"], tea["attraction"]["value"]) == (40, 0.5)
    assert (tea["entrance_coverage"], tea["shelf_coverage"]) == pytest.approx((34 / 48, 0.5), abs=1e-3)
    client.put(f"{API}/rules", json={"closed_on": [1]})
    assert report(client, "categories", last="2025-10-21")[0]["attraction"]["value"] == 0.5


def test_any_period_adds_up_its_days(store, client):
    dice = random.Random(0)
    stays = [(dice.randrange(300), dice.lognormvariate(6, 0.6)) for _ in range(900)]
    post(client, [trip(f"s{n}", NINE + 86_400 * day, length, n % 4 == 0) for n, (day, length) in enumerate(stays)])
    for first, last in [(0, 299), *(sorted(dice.sample(range(0, 300, 7), 2)) for _ in range(6))]:
        own = [length for day, length in stays if first <= day <= last]
        (row,) = report(
            client, "trips", **{k: date(2025, 10, 20) + timedelta(v) for k, v in (("first", first), ("last", last))}
        )
        assert (row["shoppers"], row["mean_s"]["value"]) == pytest.approx((len(own), statistics.mean(own)))
        assert row["median_s"] == pytest.approx(statistics.median(own), rel=0.1)


def test_the_shoppers_who_passed_a_gap(database, store, client):
    since = datetime.fromtimestamp(NINE + 400, UTC)
    with database.writing() as connection:
        for name in ("tea", "Bay 7", "Unwatched"):
            place = {"store_id": store.id, "bay_id": save_bay(connection, store, name).id, "section": 0, "shelf": 1}
            times = {"first_seen": since, "last_seen": since, "closed_at": since + timedelta(hours=2)}
            connection.execute(gaps.insert().values(**place, **times, position=1))
    post(
        client, [watching(NINE, 1), *(visit(f"s{at}", "Tea", NINE + at) for at in (10, 20, 399, 401, 3000, 7599, 7601))]
    )
    client.put(f"{API}/rules", json={"zones": {"Bay 7": "Jam"}})
    found = {row["bay"]: (row["passed"], row["camera_coverage"]) for row in report(client, "gaps")}
    assert found == {"tea": (3, 0.444444), "Bay 7": (0, 0.444444), "Unwatched": (None, None)}
    expire(database, now=4e9)
    assert report(client, "gaps", place="tea")[0]["passed"] == 4  # The ends are now shared out by time.


@sqlite_only
def test_before_and_after_with_and_without_a_control(store, client):
    told = [watching(hours=8 * 24)]
    for day in range(8):
        told += [crossing(NINE + 86_400 * day) for _ in range(100)]
        for zone, usual in (("Tea", 30), ("Jam", 50)):
            told += [visit(None, zone, NINE + 86_400 * day) for _ in range(usual + 20 * (day > 3) + day % 2)]
    post(client, told)
    after = {"first": "2025-10-24", "last": "2025-10-27", "place": "Tea"}
    a, _, change = report(client, "compare", **after)
    assert (a["first"], a["days"], a["figure"]["value"], a["coverage"]) == (DAY, 4, 0.305, 1)
    assert 0.1 < change["figure"]["low"] < change["figure"]["value"] == pytest.approx(0.2)
    controlled = report(client, "compare", **after, control_place="Jam")[-1]["figure"]
    assert controlled["low"] < 0 < controlled["high"]
    assert report(client, "compare", **after, a_place="Jam")[-1]["figure"]["value"] == pytest.approx(-0.2)
    assert client.get(f"{API}/compare?a_store=elsewhere").status_code == 404


def test_intervals_hold_when_days_differ():
    random, people = np.random.default_rng(0), np.full(7, 800.0)

    def week():
        some = random.binomial(800, random.normal(0.3, 0.04, 7)).astype(float)
        return across_days(proportion(some.sum(), people.sum()), some, people)

    changes = [difference([(-1, week()), (1, week())]) for _ in range(400)]
    assert 0.94 < np.mean([change.low < 0 < change.high for change in changes]) < 0.995


def upload(client, text, **form):
    return client.post(f"{API}/till", files={"file": ("sales.csv", text.encode("cp1252"))}, data=form)


def test_takes_against_the_till(database, store, client):
    with database.writing() as connection:
        connection.execute(products.insert().values(sku="b", gtin="00036000291452", listed=True))
    post(client, [*twenty_shoppers(), act(None, "pick_up", "Tea", NINE + 86_400, units=9)])
    upload(client, f"date,sku,units\n{DAY},a,50\n{DAY},gone,1\n")
    lines = "Till 3\nDate;EAN;Qty\n20.10.2025 09:15;A;3,0\n\n20.10.2025 18:00;a;-1\n20.10.25;36000291452;1\nTotal;;3\n"
    assert upload(client, lines).json() == {"first": DAY, "last": DAY, "days": 1, "products": 3}
    found = {row["sku"]: (row["units_kept"], row["units_sold"]) for row in report(client, "till", last="2025-10-21")}
    assert found == {"a": (1, 2), "b": (1, 1)}


@sqlite_only
def test_a_doubtful_till_export_is_refused_with_its_cause(store, client):
    for text, cause in (
        ("date,sku,units\n03/04/2025,a,1\n", "row 2: '03/04/2025' could have the day or the month first"),
        ("date,sku,units\n2025-04-03,a,1\n2025-04-03,4.00638E+12,1\n", "row 3: 4.00638E+12"),
        ("date,sku,units\n2025-04-03,a,many\n", "not a number"),
        ("date,sku\n2025-04-03,a\n", "units or quantity"),
        ("", "no header row"),
    ):
        assert cause in (detail := upload(client, text).json()["detail"]) and detail.startswith("sales.csv")
    assert upload(client, "date,sku,units\n03/04/2025,a,1\n", day_first="true").json()["first"] == "2025-04-03"
    assert upload(client, "date,sku,units\n03/04/2025,a,1\n3/25/2025,a,1\n").json()["first"] == "2025-03-04"


def test_every_page_and_file_works_empty_and_full_and_keeps_text_as_text(store, client):
    parquet = pytest.importorskip("pyarrow.parquet")
    period, hostile = {"first": DAY, "last": DAY}, "=<script>x</script>"
    seen = {"type": "presence", "id": "p", "source": hostile, "time": NINE, "until": NINE + 9, "people": 9}
    seen |= {"cells": [[1, 2, 30]], "size": [640, 480], "outlines": {hostile: [[0, 0], [9, 9]]}}
    odd = [event for n in range(6) for event in (visit(f"s{n}", hostile, NINE + 60), trip(f"s{n}", NINE, 99, True))]
    for told in ([], [*twenty_shoppers(), *odd, seen, act("s0", "pick_up", hostile, sku=hostile)]):
        post(client, told)
        for page in PAGES:
            answer = client.get(f"/stores/roma/{page}{'&' if '?' in page else '?'}first={DAY}&last={DAY}")
            assert answer.status_code == 200 and "<script>x" not in answer.text, page
        dictionary = list(csv.DictReader(io.StringIO(client.get(f"{API}/dictionary.csv").text)))
        assert all(row["meaning"] for row in dictionary)
        for name in ROW_TYPES:
            header, *rows = csv.reader(io.StringIO(client.get(f"{API}/{name}.csv", params=period).text))
            table = parquet.read_table(io.BytesIO(client.get(f"{API}/{name}.parquet", params=period).content))
            assert header == table.column_names == [row["column"] for row in dictionary if row["table"] == name]
            assert len(rows) == len(table) and not any(cell.startswith("=") for row in rows for cell in row)
    assert [(cell["column"], cell["row"], cell["seconds"]) for cell in report(client, "heat")] == [(1, 2, 30)]
    for query in ("first=2025-10-21&last=2025-10-20", "first=0001-01-01", "first=2001-01-01&last=2025-01-01"):
        assert client.get(f"{API}/days?{query}").status_code == 400


@sqlite_only
def test_shapes_drawn_in_a_browser_come_back_as_toml(database, store, browser, tmp_path):
    write_picture(tmp_path / "still.png", np.full((1000, 2000, 3), 120, np.uint8))
    (tmp_path / "old.toml").write_text('fps = 10\n[[lines]]\nname = "a \\"b\\""\npoints = [[900, 0], [900, 999]]\n')
    with serving(create_app(database)) as address, browser.new_page() as page:
        page.goto(f"{address}/stores/roma/sensors")
        page.set_input_files("#still", tmp_path / "still.png")
        page.set_input_files("#files", tmp_path / "old.toml")
        page.click("text=Flip")
        corners = [(200, 200), (800, 200), (800, 600)]
        for kind, points in (("zones", [*corners, corners[0]]), ("walls", corners[:2]), ("bins", corners[::-2])):
            page.click(f"[data-kind={kind}]")
            zoom = page.locator("#sheet").bounding_box()["width"] / 2000
            for x, y in points:
                page.click("#sheet svg", position={"x": x * zoom, "y": y * zoom})
        page.get_by_label("Unit, g").fill("50")
        page.wait_for_selector("#shelf pre:has-text('unit_grams = 50')")
        with page.expect_download() as download:
            page.click("#camera a")
        camera, shelf = tomllib.loads(download.value.path().read_text()), tomllib.loads(page.inner_text("#shelf pre"))
        page.get_by_label("Unit, g").fill("-1")
        page.wait_for_selector("#faults:has-text('unit_grams')")
    assert (camera["fps"], camera["lines"][0]["name"], camera["lines"][0]["inward"]) == (10, 'a "b"', [1, 0])
    assert np.allclose(camera["zones"][0]["points"], corners, atol=4)
    assert np.allclose(camera["walls"][0]["points"], corners[:2], atol=4)
    assert np.allclose(shelf["bins"][0]["box"], [200, 200, 800, 600], atol=4)
