"""Floors on real data, and agreement with an outside scorer. Both lie in ENDCAP_SHARED, outside the repository."""

import csv
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import endcap

SHARED = Path(os.environ.get("ENDCAP_SHARED", Path(__file__).parents[2] / "shared"))
pytestmark = pytest.mark.skipif(not (SHARED / "data/shelves").is_dir(), reason="needs the real sets")


def outside_score(*arguments):
    return json.loads(subprocess.check_output([sys.executable, SHARED / "tools/score.py", *arguments]))


@pytest.mark.parametrize(
    ("name", "method", "least_f1"),
    [
        ("bologna-cereal", "detector", 0.88),
        ("bologna-cereal", "votes", 0.78),
        ("bologna-cereal", "exemplar", 0.78),
        ("us-crackers", "detector", 0.95),
        ("estonia-chips", "detector", 0.75),
        ("karelia-dairy", "detector", 0.88),
        ("belgium-drinks", "detector", 0.55),
    ],
)
def test_facings(run, tmp_path, name, method, least_f1):
    folder = SHARED / "data/shelves" / name
    assert (
        run("audit", folder / "photos", "--catalog", folder / "catalog", "--method", method, "--out", tmp_path)[0] == 0
    )
    files = folder / "truth.json", tmp_path / "audit.json"
    for kind, options in (("boxes", ["--boxes"]), ("facings", [])):
        ours, theirs = json.loads(run("evaluate", *files, *options)[1]), outside_score(kind, *files)
        assert {key: ours[key] for key in theirs} == pytest.approx(theirs, abs=1e-3)
    assert ours["f1"] >= least_f1


def test_packs_without_a_catalogue(run, tmp_path):
    folder = SHARED / "data/packs/tobacco"
    run("audit", folder / "photos", "--out", tmp_path)
    assert outside_score("boxes", folder / "truth.json", tmp_path / "audit.json")["map"] >= 0.93


def test_identify(run, tmp_path):
    folder = SHARED / "data/crops/sweden-cartons"
    run("identify", folder / "crops", "--catalog", folder / "catalog", "--out", tmp_path / "names.csv")
    assert outside_score("identify", folder / "crops", tmp_path / "names.csv")["top1"] >= 0.87


@pytest.mark.parametrize("planogram", ["us-crackers.json", "us-crackers.psa"])
def test_the_faults_of_a_real_bay(planogram):
    folder = SHARED / "data/shelves/us-crackers"
    result = endcap.audit(folder / "photos", folder / "catalog")
    found = endcap.check(result, SHARED / "data/planograms" / planogram, folder / "catalog").compliance
    faults = {
        kind: [(p.shelf, p.position) for p in found.positions if p.status == kind]
        for kind in ("empty", "wrong_product")
    }
    assert faults["empty"] == [(1, 6), (3, 1), (6, 3)]
    assert (faults["wrong_product"], found.extras) == ([(3, 8), (3, 9), (4, 1), (4, 2), (4, 3), (4, 4), (5, 2)], ())


def test_shelves(run, tmp_path):
    folder = SHARED / "data/packs/shelf-rows"
    run("audit", folder / "photos", "--out", tmp_path)
    assert outside_score("shelves", folder / "truth.json", tmp_path / "audit.json")["f1"] >= 0.92


def test_tracks(run, tmp_path):
    folder = SHARED / "data/people/pets09-s2l1"
    run("track", folder / "video.mp4", "--camera", folder / "camera.toml", "--out", tmp_path)
    assert min(outside_score("tracks", folder / "gt/gt.txt", tmp_path / "mot.txt").values()) >= 0.85


def test_people_seen_from_straight_above_are_counted():
    """Within the published error: none missed, and one false."""
    folder = SHARED / "data/people/door-counts/femb-overhead"
    truth = json.loads((folder / "truth.json").read_text())
    counted = [crossing.direction for crossing in endcap.track(folder / "video.mp4", folder / "camera.toml").crossings]
    doubtful = [event["direction"] for event in truth["optional_events"]]
    assert all(counted.count(way) >= truth[way] for way in ("in", "out"))
    assert sum(max(0, counted.count(way) - truth[way] - doubtful.count(way)) for way in ("in", "out")) <= 1


@pytest.mark.parametrize("name", ["paper", "busy", "skewed"])
def test_baskets(tmp_path, name):
    folder = SHARED / f"data/scales/simulated-{name}"
    endcap.write_baskets(
        endcap.fill_baskets(folder / "weights.csv", folder / "shelf.toml", folder / "tracks.csv"), tmp_path
    )
    scores = outside_score("baskets", folder / "truth.csv", tmp_path / "events.csv")
    assert scores.pop("exact_baskets") >= 0.85
    assert min(scores.values()) >= 0.96


def test_real_plates_give_both_picks_and_nothing_else():
    events = endcap.fill_baskets(
        SHARED / "data/scales/aifi/weights.csv.gz", SHARED / "data/scales/aifi/shelf.toml"
    ).events
    assert [(event.sku, event.units) for event in events] == [("Taco Bell Fire", 1), ("FIJI WATER .5 LTR", 1)]


@pytest.mark.parametrize("name", ["full-to-empty", "idle-empty", "idle-loaded"])
def test_a_real_hx711(name):
    folder = SHARED / "data/scales/hx711-coffee"
    events = endcap.fill_baskets(folder / name / "weights.csv", folder / "shelf.toml").events
    with (folder / name / "events.csv").open() as file:
        true = list(csv.DictReader(file))
    assert [event.grams for event in events] == pytest.approx([float(row["delta_grams"]) for row in true], abs=30)
    assert all(
        float(row["start"]) - 2.5 < e.time < float(row["end"]) + 2.5 for e, row in zip(events, true, strict=True)
    )
