from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from io import BytesIO

import numpy as np
import pytest
from builders import audit_of
from hypothesis import given, settings
from hypothesis import strategies as st
from python_calamine import CalamineWorkbook
from sqlalchemy import func, select
from store_builders import ago, closed_gaps, open_gaps, visit, with_photo

from endcap.core.boxes import as_boxes
from endcap.core.planes import bounds
from endcap.core.product import Product
from endcap.store import schema
from endcap.store.recording import record_audit
from endcap.store.registration import Packs, register
from endcap.store.retention import expire

pytest_plugins = ["services"]
pytestmark = pytest.mark.usefixtures("store")
sqlite_only = pytest.mark.parametrize("database_url", [None])
FULL = "A A B B C C", "D D E E F F"


def test_a_gap_keeps_its_first_time_until_it_is_seen_refilled(database, client):
    visit(database, *FULL, at=ago(hours=9))
    visit(database, "A A _ B C C", FULL[1], at=(first := ago(hours=8)))
    visit(database, "A A _:2 C C", FULL[1], at=ago(hours=5))
    (gap,) = open_gaps(client)
    assert (gap["sku"], gap["shelf"], gap["facings"]) == ("B", 1, 2)
    assert datetime.fromisoformat(gap["first_seen"]) == first

    visit(database, *FULL, at=ago(hours=2))
    assert open_gaps(client) == []
    assert [(one["id"], one["outcome"]) for one in closed_gaps(client)] == [(gap["id"], "refilled")]
    periods = client.get("/api/stores/roma/trend?days=3").json()
    assert [round(p["median_refill_s"] / 3600) for p in periods if p["gaps_refilled"]] == [6]
    assert periods[0]["audits"] == 0 and periods[0]["gaps_opened"] is None


@sqlite_only
@pytest.mark.parametrize("plan", [None, FULL])
@pytest.mark.parametrize(
    "later", [("A A ~:2 C C", FULL[1]), (FULL[1],)], ids=["behind a trolley", "out of the picture"]
)
def test_a_gap_that_cannot_be_seen_stays_open_and_is_the_same_when_seen_again(database, client, plan, later):
    visit(database, "A A _:2 C C", FULL[1], plan=plan)
    (gap,) = open_gaps(client)
    visit(database, *later, plan=plan)
    assert [(one["id"], one["is_unseen"]) for one in open_gaps(client)] == [(gap["id"], True)]
    visit(database, "A A _:2 C C", FULL[1], plan=plan)
    assert [(one["id"], one["is_unseen"]) for one in open_gaps(client)] == [(gap["id"], False)]
    visit(database, *FULL, plan=plan)
    assert open_gaps(client) == []


@sqlite_only
def test_a_gap_is_the_same_in_a_photo_framed_otherwise(database, client):
    visit(database, *FULL, "G G _ H H I")
    (gap,) = open_gaps(client)
    visit(database, "X Y Z D D E E F F", "U V W G G _ H H I")
    assert [one["id"] for one in open_gaps(client)] == [gap["id"]]


@sqlite_only
def test_two_gaps_that_grow_into_one_keep_the_older(database, client):
    visit(database, "A _ B B C C", FULL[1])
    (older,) = open_gaps(client)
    visit(database, "A _ B _ C C", FULL[1])
    visit(database, "A _:3 C C", FULL[1])
    assert [one["id"] for one in open_gaps(client)] == [older["id"]]
    assert [one["outcome"] for one in closed_gaps(client)] == ["merged"]


def test_deleting_an_audit_of_the_wrong_bay_takes_its_gaps_back(database, client):
    visit(database, "A A _:2 C C", "D D E E _ F", "? ? G G H H")
    before = [(gap["id"], gap["first_seen"]) for gap in open_gaps(client)]
    wrong = visit(database, "A A B B C C", "_ D E E _ F", "? ? G G H H")
    assert client.delete(f"/api/stores/roma/audits/{wrong}").status_code == 204
    assert [(gap["id"], gap["first_seen"]) for gap in open_gaps(client)] == before
    assert [audit["is_latest"] for audit in client.get("/api/stores/roma/audits").json()] == [True]
    assert client.get("/stores/roma/photos/2.jpg").status_code == 404
    client.post("/stores/roma/settings/bays/1/delete")
    assert open_gaps(client) == client.get("/api/stores/roma/bays").json() == []


def test_a_late_photo_changes_no_gap(database, client):
    visit(database, *FULL)
    visit(database, "A A _:2 C C", FULL[1], at=ago(hours=1))
    assert open_gaps(client) == []


def test_gaps_come_in_walking_order(database, client):
    visit(database, "A _ B B", bay="Tea")
    visit(database, "A A _ B", "C _ D D", bay="Cereal")
    assert [(gap["bay"], gap["shelf"]) for gap in open_gaps(client)] == [("Tea", 1), ("Cereal", 1), ("Cereal", 2)]
    client.put("/api/stores/roma/bays/Tea", json={"walk_order": 9, "aisle": "4"})
    assert [gap["aisle"] for gap in open_gaps(client)] == [None, None, "4"]


def test_ticking_a_refill_closes_its_gap_and_can_be_taken_back(database, client):
    audit = visit(database, "A A _:2 C C", "D D E E F A", plan=FULL, at=ago(hours=2))
    refill, swap = client.get(f"/api/stores/roma/audits/{audit}").json()["fixes"]
    for fix in (refill, swap):
        client.put(f"/api/stores/roma/fixes/{fix['id']}", json={"done": True})
    assert open_gaps(client) == [] and client.get("/api/stores/roma/audits").json()[0]["to_fix"] == 0
    client.put(f"/api/stores/roma/fixes/{refill['id']}", json={"done": False})
    assert [gap["id"] for gap in open_gaps(client)] == [refill["gap_id"]]

    client.put(f"/api/stores/roma/gaps/{refill['gap_id']}", json={"done": True})
    visit(database, "A A _:2 C C", FULL[1], plan=FULL, at=ago(hours=1))
    assert open_gaps(client) == [], "the photo is older than the tick"
    visit(database, "A A _:2 C C", FULL[1], plan=FULL)
    assert len(open_gaps(client)) == 1


def test_recording_an_audit_again_or_at_once_changes_nothing(database, client, tmp_path):
    audit = with_photo(audit_of("A _ B B"), tmp_path / "Tea")
    place = database.folder if database.is_sqlite else database.url.render_as_string()
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda _: record_audit(audit, place, store="Roma")[0], range(4)))
    assert [result.bay for result in results if result.is_new] == ["Tea"]
    assert len({result.id for result in results}) == len(open_gaps(client)) == 1
    assert str(tmp_path) not in client.get(f"/api/stores/roma/audits/{results[0].id}").text


def test_days_are_the_stores_and_ratios_are_summed(database, client, store):
    midnight = store.start_of(store.day_of() - timedelta(2))
    visit(database, "A A _:2 C C", FULL[1], plan=FULL, at=midnight + timedelta(minutes=10))
    visit(database, "A A B", plan=["A A B"], bay="Tea", at=midnight + timedelta(minutes=20))

    def by_day():
        return [tuple(p["compliance"].values()) for p in client.get("/api/stores/roma/trend?days=4").json()[:2]]

    assert by_day() == [(0, 0, None), (13, 15, 0.8667)]
    client.put("/api/stores/roma", json={"timezone": "Europe/London"})
    assert (13, 15, 0.8667) in [tuple(p["compliance"].values()) for p in client.get("/api/stores/roma/trend").json()]
    with database.reading() as connection:
        assert set(connection.scalars(select(schema.audits.c.day))) == {midnight.date() - timedelta(1)}


@sqlite_only
def test_both_passes_of_the_repeated_hour_are_kept_in_order(database, client):
    visit(database, *FULL, at=datetime(2025, 10, 26, 1, 10, tzinfo=UTC))
    visit(database, "A _ B B C C", FULL[1], at=datetime(2025, 10, 26, 0, 40, tzinfo=UTC))
    text = client.get("/stores/roma/audits").text
    assert "26 Oct 2025 02:10" in text and "26 Oct 2025 02:40" in text
    assert open_gaps(client) == []


BRANDED = [
    Product("A", "Oat rings", None, "=Acme", "Cereal"),
    Product("B", "Corn flakes", "04006381333931", "Bolt", "Cereal"),
]


def test_share_counts_a_bay_once_a_week_with_unknown_packs_and_leads_to_its_crops(database, client):
    visit(database, "A A A A B", products=BRANDED)
    visit(database, "A A B ?", products=BRANDED)
    shares = client.get("/api/stores/roma/share").json()
    assert {s["brand"]: s["facings"]["value"] for s in shares} == {"=Acme": 0.5, "Bolt": 0.25, "": 0.25}

    book = CalamineWorkbook.from_filelike(BytesIO(client.get("/stores/roma/export.xlsx").content))
    assert book.get_sheet_by_name("Share", load_merged_cells=False).to_python()[1][2:7] == [
        "Cereal",
        "=Acme",
        2,
        4,
        0.5,
    ]
    crops = client.get(
        "/stores/roma/share/crops", params={"week": shares[0]["week"], "category": "Cereal", "brand": "=Acme"}
    )
    assert crops.text.count("/audits/facings/") == 2 and "50.0%" in client.get("/stores/roma/share").text


def test_where_is(database, client):
    visit(database, "B B B", products=BRANDED)
    visit(database, "A A A", "A B B", products=BRANDED)
    for query in ("corn", "4006381333931", "bolt flake"):
        (place,) = client.get("/api/stores/roma/find", params={"q": query}).json()
        assert (place["bay"], place["words"]) == ("Cereal", "second shelf from the top, second and third from the left")
    assert "did you mean" in client.get("/stores/roma/find?q=flaks").text


def test_retention_follows_the_stores_settings_and_keeps_each_bays_latest(database, client):
    for days, top in ((400, "A _ B B C C"), (300, FULL[0]), (200, FULL[0])):
        audit = visit(database, top, FULL[1], at=ago(days=days))

    def kept():
        expire(database)
        with database.reading() as connection:
            tables = schema.audits, schema.pictures, schema.gaps
            return [connection.scalar(select(func.count()).select_from(table)) for table in tables]

    assert kept() == [3, 3, 1], "old photos that have only just been stored"
    with database.writing() as connection:
        connection.execute(schema.audits.update().values(received_at=ago(days=91)))
    assert kept() == [3, 1, 1]
    assert "no longer kept" in client.get("/stores/roma/audits/1").text
    client.put("/api/stores/roma", json={"history_days": 100})
    assert kept() == [1, 1, 0]
    assert client.get(f"/api/stores/roma/audits/{audit}").json()["photos"][0]["is_kept"]


@sqlite_only
def test_registration_finds_any_zoom_and_shift_among_runs_of_one_product(database):
    @settings(max_examples=40, derandomize=True, deadline=None, database=None)
    @given(st.floats(0.4, 2.5), st.floats(-900, 900), st.integers(0, 99))
    def check(zoom, shift, seed):
        random = np.random.default_rng(seed)
        labels = np.repeat(np.arange(12), 4)
        boxes = as_boxes([[x * 100, y * 250, x * 100 + 95, y * 250 + 200] for y in range(3) for x in range(16)])
        seen = random.random(48) < 0.8
        moved = (boxes + random.normal(0, 3, boxes.shape)) * zoom + shift
        matrix = register(Packs(labels.tolist(), boxes), Packs(labels[seen].tolist(), moved[seen]))
        assert np.abs(bounds(matrix, boxes) - moved).max() < 25 * zoom

    check()
