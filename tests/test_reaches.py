import csv
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import endcap
from endcap.baskets.places import Places
from endcap.baskets.walls import wall_events
from endcap.cli.main import main
from endcap.core.tracks import Tracks
from endcap.core.traffic import Reach
from endcap.io.reaches_csv import read_reaches
from endcap.io.tables import write_csv
from endcap.shoppers.camera import Camera, Wall
from endcap.shoppers.wrists import wrist_reaches

FORMATS = Path(__file__).parent / "formats"
TOLD = [
    ("pick_up", "Muesli", 1),
    ("pick_up", "Raisins", 1),
    ("pick_up", "Coffee", 2),
    ("put_back", "Coffee", 2),
    ("touch", "Flakes", 3),
    ("pick_up", "Bran", 3),
    ("refill", "Muesli", None),
    ("refill", "Flakes", None),
]


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    return endcap.demo_shoppers(tmp_path_factory.mktemp("store"))


def camera_with(tmp_path, text, **wall):
    (tmp_path / "plan.csv").write_text(text)
    return Camera(walls=(Wall(name="w", points=((0, 0), (9, 0)), planogram=tmp_path / "plan.csv", **wall),))


def reach(kind, along, height_mm, track=1):
    return Reach(0, "w", track, kind, along, height_mm, 0.9, 0, 1)


def test_the_drawn_store_gives_its_events_baskets_and_trips(store):
    assert [(event.kind, event.sku, event.shopper) for event in store.baskets.events] == TOLD
    assert [(line.shopper, line.sku) for line in store.baskets.lines if line.units] == [
        (1, "Muesli"),
        (1, "Raisins"),
        (3, "Bran"),
    ]
    assert [trip.path for trip in store.journeys.trips] == ["door > breakfast > door"] * 3
    assert all(10 < trip.time_in_store_s < 25 for trip in store.journeys.trips)


def test_staff_stay_out_of_shopper_figures_also_when_counted_again(store):
    folder, aisle = store.report.parent, store.journeys.traffic["aisle"]
    again = endcap.recount(folder / "cameras/aisle/tracks.csv", store.journeys.cameras["aisle"])
    assert (aisle.staff, len(store.journeys.staff)) == ((4,), 1)
    assert {visit.track for visit in aisle.visits} == {one.shopper for one in store.baskets.shoppers} == {1, 2, 3}
    assert (again.reaches, again.staff, len(again.visits)) == (aisle.reaches, aisle.staff, len(aisle.visits))
    assert not list(folder.rglob("*.jpg"))


def test_load_cells_say_how_many_and_the_camera_says_who(store, tmp_path):
    """Muesli and coffee are weighed, on a clock that is 40 s slow. The first shopper takes two at once."""
    events, inputs = store.baskets.events, store.report.parent.parent / "depth-store"
    times = np.arange(events[0].time - 60, events[-1].time - 20, 0.1)
    moves = {"m": [(0, -1000), (6, 500)], "c": [(2, -250), (3, 250)]}
    grams = [5000 + sum(change * (times > events[n].time - 40) for n, change in own) for own in moves.values()]
    noise = np.random.default_rng(0).normal(0, 1, (2, len(times)))
    write_csv(tmp_path / "weights.csv", ["time", *moves], np.column_stack([times, *(grams + noise)]).round(2).tolist())
    bins = '[[bins]]\nid = "{}"\nsku = "{}"\nunit_grams = {}\n'
    (tmp_path / "shelf.toml").write_text(bins.format("m", "Muesli", 500) + bins.format("c", "Coffee", 250))
    with pytest.raises(SystemExit) as ended:
        main(
            f"baskets --weights {tmp_path}/weights.csv --layout {tmp_path}/shelf.toml --camera {inputs}/aisle.toml "
            f"--tracks {store.report.parent}/cameras/aisle/tracks.csv --out {tmp_path}".split()
        )
    with (tmp_path / "events.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert ended.value.code == 0
    assert [(row["kind"], row["sku"], int(row["shopper"] or 0) or None) for row in rows] == TOLD
    assert [(row["bin"], row["units"]) for row in rows[:3]] == [("m", "2"), ("breakfast/3/3", "1"), ("c", "1")]


def test_a_point_becomes_a_sku_by_facings_and_boards(tmp_path):
    plan = "shelf_from_top,position,sku,facings_wide\n1,1,a,3\n1,2,b,1\n2,1,c,1\n"
    places = Places(camera_with(tmp_path, plan, shelves_mm=(400, 1300)))
    spots = (0.7, 1400), (0.8, 1400), (0.8, 1200), (0.1, 150), (0.1, None)
    assert [places.at("w", *spot).sku for spot in spots] == ["a", "b", "c", "c", None]
    with pytest.raises(endcap.EndcapError, match="has 2 shelves, and wall 'w' gives 1"):
        Places(camera_with(tmp_path, plan, shelves_mm=(400,)))
    with pytest.raises(endcap.EndcapError, match="from which end"):
        Places(camera_with(tmp_path, plan.replace("_from_top", "")))


def test_a_point_becomes_a_sku_by_the_latest_audit(tmp_path):
    (tmp_path / "monday").mkdir()
    (tmp_path / "monday/audit.json").write_bytes((FORMATS / "audit-1-bay.json").read_bytes())
    (bay,) = endcap.read_audit(tmp_path / "monday/audit.json").bays
    places = Places(Camera(walls=(Wall(name="w", points=((0, 0), (9, 0)), planogram=tmp_path),)))
    assert places.at("w", 0, 1790).sku == bay.shelves[0].facings[0].sku
    assert places.at("w", 1, 220).sku == bay.shelves[-1].stacks[-1][0].sku


def test_what_is_put_back_elsewhere_is_what_was_held(tmp_path):
    places = Places(camera_with(tmp_path, "shelf_from_top,position,sku\n1,1,a\n1,2,b\n1,3,c\n"))
    take_a, take_b, leave = reach("pick_up", 0.1, 900), reach("pick_up", 0.5, 900), reach("put_back", 0.9, 900)
    assert wall_events([take_a, leave], places)[-1].sku == "a"
    assert wall_events([take_a, take_b, leave], places)[-1].sku is None
    unseen = wall_events([replace(take_a, kind="unknown")], places)[0]
    assert (unseen.kind, unseen.units) == ("touch", None)


@pytest.mark.parametrize("points", [((0, 100), (400, 100)), ((400, 100), (0, 100))])
def test_wrists_show_a_reach_but_not_a_hand_that_hangs_over_the_line(points):
    times = np.arange(0, 8, 0.1)

    def person(track, wrist_y):
        return np.column_stack(
            [
                times,
                *np.tile([track, 50, 120, 150, 220, 100], (80, 1)).T,
                wrist_y,
                *np.tile([0.9, 0, 0, 0, 1], (80, 1)).T,
            ]
        )

    rows = np.vstack([person(1, np.interp(times, (2, 3, 4, 5), (150, 70, 70, 150))), person(2, 99 + np.sin(9 * times))])
    camera = Camera(view="overhead", walls=(Wall(name="w", points=points),))
    (found,) = wrist_reaches(Tracks.joined([Tracks(rows)]), camera)
    assert (found.track, found.kind, found.along, found.height_mm) == (1, "unknown", 0.25, None)
    assert 2.5 < found.start_s < found.end_s < 4.5


def test_stored_reaches_open_as_a_spreadsheet_saves_them(tmp_path):
    stored = read_reaches(FORMATS / "reaches-1.csv")
    assert stored == (
        Reach(7.5, "w", 1, "pick_up", 0.4, 1210, 0.98, 7, 8),
        Reach(9, "w", None, "unknown", 0, None, 0.6, 8.5, 9.5),
    )
    (tmp_path / "r.csv").write_text((FORMATS / "reaches-1.csv").read_text().replace(",", ";").replace(".", ","))
    assert read_reaches(tmp_path / "r.csv") == stored
    (tmp_path / "r.csv").write_text((FORMATS / "reaches-1.csv").read_text().replace("9.0", "nan"))
    with pytest.raises(endcap.EndcapError, match="row 3: time_s"):
        read_reaches(tmp_path / "r.csv")


def test_a_camera_without_colour_is_still_joined_by_place_when_appearance_is_on(store):
    site = store.report.parent.parent / "depth-store/site.toml"
    site.write_text(site.read_text().replace("[journeys]", "[journeys]\nappearance = true"))
    assert endcap.journeys(site).trips == store.journeys.trips
