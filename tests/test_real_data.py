"""Floors on real photos, and agreement with an outside scorer. Both lie in ENDCAP_SHARED, outside the repository."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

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
        ("estonia-chips", "detector", 0.70),
        ("karelia-dairy", "detector", 0.88),
        ("belgium-drinks", "detector", 0.53),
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
