"""Damaged files are read or refused in one line. Nothing else may come out of a parser."""

import json
import os
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from test_planogram_files import azure, psa

import endcap
from endcap.catalog.product_list import read_product_list
from endcap.io.coco import read_labels
from endcap.io.detections import read_detections
from endcap.io.settings import read_settings
from endcap.scales.layout import Layout

CAMERA = """fps = 10
start = 2026-10-25T09:00:00+02:00
timezone = "Europe/Rome"
[[zones]]
name = "a"
points = [[0, 0], [9, 0], [9, 9]]
[[lines]]
name = "b"
points = [[0, 5], [9, 5]]
inward = [0, 1]
"""
SHELF = 'timezone = "UTC"\n[[bins]]\nid = "a"\nunit_grams = 250\ncount = 3\nbox = [0, 0, 9, 9]\n'
LAYOUT = Layout(bins=[{"id": "a", "unit_grams": 250}])
COCO = {
    "images": [{"id": 1, "file_name": "a.jpg"}],
    "categories": [{"id": 1, "name": "tea"}],
    "annotations": [{"image_id": 1, "category_id": 1, "bbox": [0, 0, 5, 5]}],
}
STORED = Path(__file__).parent / "formats"
READERS = {
    "products.csv": (read_product_list, 'sku,gtin,price,height_cm\na,4006381333931,"1,5",12\nb,07838604,€2,9\n'),
    "plan.csv": (endcap.read_planogram, "bay,shelf,position,sku,facings,high\n1,A,1,a,2,1\n1,B,0.5,b,1,2\n"),
    "plan.psa": (endcap.read_planogram, psa()),
    "plan.json": (endcap.read_planogram, azure()),
    "wide.csv": (lambda path: endcap.fill_baskets(path, LAYOUT), "time,a\n0,500\n1,500\n2,500\n3,250\n4,250\n5,250\n"),
    "long.csv": (
        lambda path: endcap.fill_baskets(path, LAYOUT),
        "time;bin;grams\n" + "".join(f"2026-10-25T09:00:0{n}+02:00;a;{500 - 250 * (n > 2)},5\n" for n in range(6)),
    ),
    "tracks.csv": (lambda path: endcap.recount(path, None), "time,track,x0,y0,x1,y1\n0,1,0,0,9,9\n1,1,2,0,11,9\n"),
    "det.txt": (
        lambda path: endcap.track_detections(path, endcap.Camera(fps=5)),
        "".join(f"{n},-1,{n},0,20,50,0.9\n" for n in range(1, 7)),
    ),
    "camera.toml": (lambda path: read_settings(path, endcap.Camera), CAMERA),
    "shelf.toml": (lambda path: read_settings(path, Layout), SHELF),
    "labels.json": (read_labels, json.dumps(COCO)),
    "audit.json": (endcap.read_audit, (STORED / "audit-1.json").read_text(encoding="utf-8")),
}
WORDS = [
    "",
    "nan",
    "inf",
    "1e400",
    "1e300",
    "1e-300",
    "9" * 30,
    "9" * 5000,
    "99999",
    "null",
    "[" * 2000,
    "٣",
    "²",
    "../",
]
DAMAGE = st.sampled_from([*WORDS, *",;\t\n\r\"'\\-+.0:/=[]{}\0\ufeff"]).map(str.encode) | st.binary(max_size=3)


@pytest.mark.parametrize("name", READERS)
@settings(deadline=None, derandomize=True, max_examples=int(os.environ.get("ENDCAP_FUZZ", "60")))
@given(edits=st.lists(st.tuples(st.integers(0, 999), st.integers(0, 4), DAMAGE), max_size=3))
def test_a_damaged_file_is_read_or_refused(tmp_path_factory, name, edits):
    read, text = READERS[name]
    content = bytearray(text.encode())
    for place, length, damage in edits:
        start = place * len(content) // 1000
        content[start : start + length] = damage
    (path := tmp_path_factory.getbasetemp() / name).write_bytes(content)
    with suppress(*[endcap.EndcapError] * bool(edits)):
        assert read(path) is not None


@pytest.mark.parametrize(
    "row",
    [
        '1,-1,"1,000.5",20,50,120,0.9',
        "1;-1;1 000,5;20;50;120;0,9",
        "1  -1 1000.5 20 50 120 0.9",
        "1\t-1\t1000,5\t20\t50\t120\t90",
    ],
)
def test_detections_as_a_spreadsheet_saves_them(tmp_path, row):
    (tmp_path / "det.txt").write_text(f"frame,id,x,y,w,h,score\n{row}\r\n,,,\n")
    assert read_detections(tmp_path / "det.txt").tolist() == [[1, 1000.5, 20, 1050.5, 140, 0.9]]


def test_an_empty_cell_of_a_detection_shifts_no_column(tmp_path):
    (tmp_path / "det.txt").write_text("1,-1,,20,50,120,0.9,-1,-1,-1\n")
    with pytest.raises(endcap.EndcapError, match="row 1"):
        read_detections(tmp_path / "det.txt")


def test_times_and_weights_as_a_spreadsheet_saves_them(tmp_path):
    grams = ["100"] * 9 + ["150-", "(150)", "-１５０"] * 3
    (tmp_path / "a.csv").write_text(
        "time;a\n" + "".join(f"14.03.2026 13:00:{n:02};{g}\n" for n, g in enumerate(grams)), "utf-8"
    )
    (event,) = endcap.fill_baskets(tmp_path / "a.csv", LAYOUT).events
    assert (event.units, event.time) == (1, pytest.approx(1773493209, abs=1))
    (tmp_path / "a.csv").write_text("time,a\n" + "".join(f"{46095.5 + n / 86400},100\n" for n in range(9)))
    with pytest.raises(endcap.EndcapError, match="count of days"):
        endcap.fill_baskets(tmp_path / "a.csv", LAYOUT)
