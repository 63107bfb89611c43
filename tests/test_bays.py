"""Layout, gaps, joined photos, retakes and finding, through the real networks on drawn shelves."""

import json
from collections import Counter

import cv2
import numpy as np
import pytest
from builders import family, save, save_catalog, save_plan, shelf_of, shot_of
from python_calamine import CalamineWorkbook

import endcap
from endcap.core.boxes import as_boxes, iou
from endcap.reports.pictures import discreet_photo
from endcap.shelf import joining

ROWS = [
    ["oats", "oats-", "oats", "rice", "tea", "tea", "soap", "soap"],
    ["soap", "tea", "rice*", "oats", "oats", "soap", "oats", "tea"],
    ["oats", "rice", "soap-", "soap-", "tea", "oats", "oats", "tea"],
]
PLAN = [" ".join(row).replace("-", "").replace("rice*", "rice/rice") for row in ROWS]


@pytest.fixture(scope="module")
def bay(packs):
    return shelf_of(packs, ROWS)


@pytest.fixture(scope="module")
def photo(bay, tmp_path_factory):
    return save(tmp_path_factory.mktemp("bay") / "bay.png", bay.pixels)


@pytest.fixture(scope="module")
def audited(photo, catalog):
    return endcap.audit(photo, catalog)


def order(result):
    return [[[facing.sku for facing in stack] for stack in shelf.stacks] for shelf in result.bays[0].shelves]


def seen_from_aside(pixels, far_side):
    height, width = pixels.shape[:2]
    frame = np.float32([[0, 0], [width, 0], [width, height], [0, height]])
    drop = height * (1 - far_side) / 2
    warp = cv2.getPerspectiveTransform(frame, frame + np.float32([[0, 0], [0, drop], [0, -drop], [0, 0]]))
    return cv2.warpPerspective(pixels, warp, (width, height), borderValue=(200, 200, 200))


@pytest.mark.parametrize("far_side", [1, 0.7])
def test_shelves_order_and_stacks_under_perspective(bay, catalog, tmp_path, far_side):
    result = endcap.audit(save(tmp_path / "a.png", seen_from_aside(bay.pixels, far_side)), catalog)
    assert order(result) == [[[sku.rstrip("*")] * (1 + ("*" in sku)) for sku in row if "-" not in sku] for row in ROWS]


@pytest.mark.parametrize("method", ["combined", "detector", "holes", "superpixels"])
def test_gaps_say_how_many_are_missing_and_of_what(photo, catalog, method):
    gaps = endcap.audit(photo, catalog, gaps=method).photos[0].gaps
    assert [(gap.shelf, gap.missing_facings, gap.sku) for gap in gaps] == [(1, 1, "oats"), (3, 2, None)]


def test_a_dark_pack_is_no_gap_nor_is_the_space_above_short_packs(packs, tmp_path):
    shelf = shelf_of(packs, [["oats", "rice*", "tea", "soap", "tea"], ["soap", "tea", "oats", "rice", "tea"]])
    x0, y0, x1, y1 = shelf.boxes[8].astype(int)
    shelf.pixels[y0:y1, x0:x1] //= 5
    assert not endcap.audit(save(tmp_path / "a.png", shelf.pixels)).photos[0].gaps


def test_what_a_person_hides_is_not_visible_and_they_are_blurred(bay, catalog, tmp_path):
    pixels, (x0, x1) = bay.pixels.copy(), bay.boxes[[3, 4], [0, 2]].astype(int)
    middle, half = (x0 + x1) // 2, (x1 - x0) // 2
    cv2.ellipse(pixels, (middle, len(pixels)), (half, len(pixels) - 400), 0, 0, 360, (40, 50, 90), -1)
    cv2.circle(pixels, (middle, 350), 90, (215, 165, 135), -1)
    cv2.circle(pixels, (middle - 30, 340), 9, (20, 20, 20), -1)
    result = endcap.audit(save(tmp_path / "a.png", pixels), catalog)
    found = endcap.check(result, save_plan(tmp_path / "plan.csv", *PLAN), catalog).compliance
    assert not [p for p in found.positions if p.shelf == 2 and p.status in ("empty", "wrong_product")]
    assert any(p.status == "not_visible" for p in found.positions if p.shelf == 2)
    assert discreet_photo(result.photos[0])[340, middle - 30].min() > 60


def test_millimetres_come_from_listed_heights(packs, bay, tmp_path):
    folder = save_catalog(tmp_path / "packs", packs)
    (folder / "products.csv").write_text(f"sku,height_mm\ntea,{packs['tea'].height_mm}\n")
    half = cv2.resize(bay.pixels, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    assert endcap.audit(save(tmp_path / "a.png", half), folder).bays[0].mm_per_pixel == pytest.approx(2, rel=0.06)


def save_parts(folder, pixels, windows):
    height, width = pixels.shape[:2]
    for name, (x0, y0, x1, y1) in enumerate((np.array(windows) * [width, height, width, height]).astype(int)):
        save(folder / f"{name}.png", pixels[y0:y1, x0:x1])
    return folder


def test_a_shuffled_grid_counts_as_one_photo(bay, audited, catalog, tmp_path):
    windows = [(0.35, 0.3, 1, 1), (0, 0, 0.65, 0.7), (0, 0.3, 0.65, 1), (0.35, 0, 1, 0.7)]
    result = endcap.audit(save_parts(tmp_path, bay.pixels, windows), catalog, bay=True)
    assert (result.facing_counts, order(result)) == (Counter(bay.skus), order(audited))
    assert (len(result.bays[0].gaps), result.warnings) == (2, ())


def test_many_photos_are_joined_without_trying_every_pair(bay, tmp_path, monkeypatch):
    tried, find_overlap = [], joining.find_overlap
    monkeypatch.setattr(joining, "find_overlap", lambda *pair: (tried.append(1), find_overlap(*pair))[1])
    windows = [(x, y, x + 0.55, y + 0.6) for x in (0, 0.15, 0.3, 0.45) for y in (0, 0.2, 0.4)]
    result = endcap.audit(save_parts(tmp_path, bay.pixels, windows), bay=True)
    assert (len(result.bays), len(result.facings)) == (1, len(bay.skus))
    assert len(tried) < 12 * 11 / 2


@pytest.mark.parametrize("first", range(2))
def test_a_run_of_identical_packs_counts_once_or_is_called_unclear(packs, catalog, tmp_path, first):
    shelf = shelf_of(packs, [["oats", "rice", "soap", *["tea"] * 6, "soap", "oats", "rice"]])
    left, right = shelf.boxes[[4, 6], [0, 2]] / shelf.pixels.shape[1]
    windows = [(0, 0, right + 0.003, 1), (left - 0.003, 0, 1, 1)]
    result = endcap.audit(save_parts(tmp_path, shelf.pixels, np.roll(windows, first, 0)), catalog, bay=True)
    unclear = any("overlap unclear" in warning.reason for warning in result.warnings)
    assert (len(result.facings), unclear) in [(12, False), (15, True)]


def test_a_run_of_identical_packs_that_is_cut_with_no_overlap_is_not_joined(packs, catalog, tmp_path):
    shelf = shelf_of(packs, [["oats", *["tea"] * 6, "rice", "soap", "oats"]])
    cut = shelf.boxes[6, 0] / shelf.pixels.shape[1] - 0.003
    result = endcap.audit(save_parts(tmp_path, shelf.pixels, [(0, 0, cut, 1), (cut, 0, 1, 1)]), catalog, bay=True)
    assert (len(result.bays), len(result.facings)) == (2, 10)


def test_photos_that_share_only_products_are_never_joined(packs, catalog, tmp_path):
    rows = [["oats", "rice", "tea", "soap"], ["tea", "soap", "oats", "oats"]]
    save(tmp_path / "a.png", shelf_of(packs, rows).pixels)
    save(tmp_path / "b.png", shelf_of(packs, [row[::-1] for row in rows[::-1]]).pixels)
    result = endcap.audit(tmp_path, catalog, bay=True)
    assert (len(result.bays), len(result.facings)) == (2, 16)
    assert "overlap unclear" in result.warnings[0].reason


@pytest.mark.parametrize(
    ("fault", "spoil"),
    [
        (None, lambda pixels: pixels),
        ("dark", lambda pixels: pixels // 6),
        ("blurred", lambda pixels: cv2.GaussianBlur(pixels, (0, 0), 7)),
        ("blurred", lambda pixels: cv2.blur(pixels, (35, 1))),
        ("small", lambda pixels: cv2.resize(pixels, None, fx=0.17, fy=0.17, interpolation=cv2.INTER_AREA)),
        ("oblique", lambda pixels: seen_from_aside(pixels, 0.35)),
        ("no_packs", lambda pixels: np.full_like(pixels, 180)),
    ],
)
def test_a_poor_photo_gets_advice_and_status_0(bay, tmp_path, run, fault, spoil):
    status, _, messages = run("audit", save(tmp_path / "a.png", spoil(bay.pixels)), "--out", tmp_path / "out")
    retakes = endcap.read_audit(tmp_path / "out/audit.json").photos[0].retakes
    assert (status, [retake.fault for retake in retakes]) == (0, [fault] if fault else [])
    assert all(retake.advice in messages for retake in retakes)


def test_a_planogram_from_one_photo_checks_the_next(packs, photo, catalog, tmp_path, run):
    full = save(tmp_path / "full.png", shelf_of(packs, [[sku.rstrip("-") for sku in row] for row in ROWS]).pixels)
    given = "--catalog", catalog.folder
    assert run("planogram", full, *given, "--out", tmp_path / "plan.xlsx")[0] == 0
    assert run("audit", photo, *given, "--planogram", tmp_path / "plan.xlsx", "--out", tmp_path / "out")[0] == 0
    positions = json.loads((tmp_path / "out/audit.json").read_bytes())["compliance"]["positions"]
    faults = [(p["sku"], p["shelf"], p["status"]) for p in positions if p["status"] != "ok"]
    assert (len(positions), faults) == (25, [("oats", 1, "empty"), ("soap", 3, "empty"), ("soap", 3, "empty")])
    assert "Refill 2 facings of soap" in (tmp_path / "out/report.html").read_text(encoding="utf-8")


def test_a_stored_audit_is_checked_without_its_photos(bay, catalog, tmp_path, run):
    run("audit", save(tmp_path / "a.png", bay.pixels), "--catalog", catalog.folder, "--out", tmp_path)
    (tmp_path / "a.png").unlink()
    plan = save_plan(tmp_path / "plan.csv", *PLAN)
    stored = tmp_path / "audit.json"
    status, _, messages = run("check", stored, "--planogram", plan, "--catalog", catalog.folder, "--out", tmp_path)
    assert (status, "22 of 25 checked facings right" in messages) == (0, True)
    assert endcap.read_audit(stored).compliance.position.numerator == 22


def test_the_workbook_holds_barcodes_and_formulas_as_text(packs, photo, tmp_path, run):
    folder = save_catalog(tmp_path / "packs", {"tea": packs["tea"]})
    (folder / "products.csv").write_text("sku,name,gtin\ntea,=2+1 offer,4006381333931\n")
    run("audit", photo, "--catalog", folder, "--out", tmp_path)
    header, *rows = (
        CalamineWorkbook.from_path(tmp_path / "results.xlsx")
        .get_sheet_by_name("Facings", load_merged_cells=False)
        .to_python()
    )
    named = [dict(zip(header, row, strict=True)) for row in rows if "tea" in row]
    assert {(row["name"], row["gtin"]) for row in named} == {("=2+1 offer", "04006381333931")}


@pytest.mark.parametrize("query", ["green tea", "TEAS", "4006381333931", "picture"])
def test_find_answers_in_words(packs, photo, tmp_path, run, query):
    folder = save_catalog(tmp_path / "packs", packs)
    (folder / "products.csv").write_text("sku,name,gtin\ntea,Green Tea,4006381333931\nsoap,Steak soap,\n")
    query = save(tmp_path / "wanted.jpg", shot_of(packs["tea"])) if query == "picture" else query
    status, output, _ = run("find", query, photo, "--catalog", folder, "--out", tmp_path / "found")
    assert (status, [line.split(" In ")[0] for line in output.splitlines()]) == (
        0,
        [
            "Green Tea: top shelf, fourth and fifth from the left.",
            "Green Tea: second shelf from the top, second and eighth from the left.",
            "Green Tea: third shelf from the top, third and sixth from the left.",
        ],
    )
    assert (tmp_path / "found/bay.found.jpg").exists()


def test_a_pack_picture_is_found_without_a_catalogue(packs, bay, photo, tmp_path):
    places = endcap.find(save(tmp_path / "wanted.png", shot_of(packs["soap"])), photo).places
    boxes = as_boxes([box for place in places for box in place.boxes])
    assert [bay.skus[row] for row in iou(boxes, bay.boxes).argmax(1)] == ["soap"] * 4


def test_a_logo_finds_every_product_that_carries_it(tmp_path):
    logo = np.full((110, 200, 3), 255, np.uint8)
    cv2.ellipse(logo, (100, 55), (96, 50), 0, 0, 360, (200, 20, 30), -1)
    for text, y in (("Kestrel", 55), ("& Sons 1872", 80)):
        cv2.putText(logo, text, (32, y), cv2.FONT_HERSHEY_TRIPLEX, 1.2 if y < 60 else 0.65, (255, 255, 255), 2)
    packs = {sku: family(seed)[0] for seed, sku in enumerate("ABC", start=11)}
    for sku in "AB":
        front = packs[sku].front
        small = cv2.resize(logo, None, fx=0.8 * front.shape[1] / 200, fy=0.8 * front.shape[1] / 200)
        front[15 : 15 + len(small), 12 : 12 + small.shape[1], :3] = small
    photo = save(tmp_path / "a.png", shelf_of(packs, [["C", "A", "C", "B"]]).pixels)
    places = endcap.find(save(tmp_path / "logo.png", logo), photo, save_catalog(tmp_path / "packs", packs)).places
    assert [(place.sku, place.position) for place in places] == [("A", 2), ("B", 4)]


def test_a_misspelt_name_gets_a_suggestion(audited, catalog):
    with pytest.raises(endcap.EndcapError, match="did you mean 'rice'"):
        endcap.find("ryce", audited, catalog)
