"""Finding and naming packs on drawn shelves."""

import shutil

import numpy as np
import pytest
from builders import family, save, save_catalog, shelf_of, shot_of

import endcap
from endcap.core.boxes import around, as_boxes, iou
from endcap.models.detector import EDGES, run_detector, shipped_detector
from endcap.shelf import detection
from endcap.synthetic.bays import packs_from, tidy_bay
from endcap.synthetic.packs import resized


@pytest.fixture
def audited(tmp_path):
    def audited(shelf, catalog=None, **stages):
        return shelf.read_by(endcap.audit(save(tmp_path / "shelf.png", shelf.pixels), catalog, **stages).facings)

    return audited


@pytest.mark.parametrize(
    "stages",
    [
        {},
        {"suppression": "greedy"},
        {"method": "exemplar"},
        {"method": "votes"},
        {"method": "votes", "recogniser": "patches"},
    ],
    ids=str,
)
def test_each_method_names_every_facing(shelf, catalog, audited, stages):
    assert [facing.sku for facing in audited(shelf, catalog, **stages)] == shelf.skus


def test_votes_give_the_rotated_frame(packs, catalog, tmp_path):
    pixels = np.full((900, 900, 3), 90, np.uint8)
    lying = np.rot90(packs["oats"].front[..., :3])
    pixels[300 : 300 + lying.shape[0], 200 : 200 + lying.shape[1]] = lying
    (facing,) = endcap.audit(save(tmp_path / "a.png", pixels), catalog, method="votes").facings
    assert facing.frame[0] == pytest.approx((200, 300 + lying.shape[0]), abs=8)
    assert around(np.array(facing.frame)) == pytest.approx(facing.box, abs=1)


def test_stacked_packs_count_one_each(packs, catalog, audited):
    shelf = shelf_of(packs, [["tea*", "tea*", "oats", "rice*"]])
    assert [facing.sku for facing in audited(shelf, catalog)] == shelf.skus


def test_without_a_catalogue_every_pack_is_found_and_grouped_by_look(shelf, audited):
    facings = audited(shelf)
    assert {(facing.sku, facing.status) for facing in facings} == {(None, "unknown")}
    groups = {(sku, facing.group) for sku, facing in zip(shelf.skus, facings, strict=True)}
    assert len(groups) == len({group for _, group in groups}) == 4
    assert ("tea", 1) in groups


def test_one_answer_names_a_whole_group(packs, shelf, tmp_path):
    folder = save_catalog(tmp_path / "packs", {"oats": packs["oats"]})
    photo = save(tmp_path / "a.png", shelf.pixels)
    endcap.write_results(endcap.audit(photo, folder), tmp_path / "out")
    shutil.copy(tmp_path / "out/unknown/group-1.sample.jpg", folder / "tea.jpg")
    assert endcap.audit(photo, folder).facing_counts == {"tea": 3, "oats": 2}


@pytest.mark.parametrize(("seed", "shape"), [(21, "box"), (24, "box"), (25, "box"), (27, "box"), (24, "carton")])
def test_a_sister_flavour_is_unknown_until_it_is_enrolled(tmp_path, audited, seed, shape):
    sisters = dict(zip("AB", family(seed, 2, shape), strict=True))
    folder = save_catalog(tmp_path / "packs", {"A": sisters["A"]})
    assert {facing.status for facing in audited(shelf_of(sisters, [["B", "B", "B"]]), folder)} == {"unknown"}
    both = shelf_of(sisters, [["A", "A", "B", "B"]])
    assert [facing.sku for facing in audited(both, folder)] == ["A", "A", None, None]
    assert [facing.sku for facing in audited(both, save_catalog(folder, sisters))] == both.skus


@pytest.mark.parametrize("seed", [20, 22, 23, 26])
def test_listed_sisters_that_differ_in_one_word_are_right_or_ambiguous(tmp_path, audited, seed):
    sisters = dict(zip("AB", family(seed, 2), strict=True))
    shelf = shelf_of(sisters, [["A", "A", "B", "A", "B", "B"]])
    facings = audited(shelf, save_catalog(tmp_path / "packs", sisters))
    for sku, facing in zip(shelf.skus, facings, strict=True):
        assert facing.sku == sku or set(facing.candidates) == {"A", "B"}


@pytest.fixture
def two_sizes(packs, tmp_path):
    stock = {"small": resized(packs["tea"], 0.72), "large": packs["tea"], "oats": packs["oats"]}
    folder = save_catalog(tmp_path / "packs", stock | {"small": packs["tea"]})
    return stock, folder


def test_packs_that_cannot_be_told_apart_are_ambiguous(two_sizes, audited):
    stock, folder = two_sizes
    facing = audited(shelf_of(stock, [["small", "oats"]]), folder)[0]
    assert (facing.sku, facing.status, set(facing.candidates)) == (None, "ambiguous", {"small", "large"})


@pytest.mark.parametrize(
    ("row", "expected"),
    [
        (["small", "small", "oats"], ["small", "small", "oats"]),
        (["oats", "large"], ["oats", "large"]),
        (["small", "small", "large", "large"], ["small", "small", "large", "large"]),
        (["large", "large", "large"], [None, None, None]),
    ],
)
def test_listed_heights_settle_the_size_when_the_shelf_gives_a_scale(two_sizes, audited, row, expected):
    stock, folder = two_sizes
    (folder / "products.csv").write_text(
        "sku,height_mm\n" + "".join(f"{sku},{p.height_mm:.0f}\n" for sku, p in stock.items())
    )
    assert [facing.sku for facing in audited(shelf_of(stock, [row]), folder)] == expected


def test_a_bay_of_400_facings_gives_all_400(packs, audited):
    shelf = shelf_of(packs, [[sku for sku in packs for _ in range(5)] * 2] * 10, px_per_mm=0.5)
    assert len(audited(shelf)) == 400


def test_a_pack_sliding_over_a_tile_seam_is_always_one_facing(packs, monkeypatch):
    monkeypatch.setattr(detection, "_TILE", 300)
    shelf = shelf_of(packs, [["oats", "tea", "oats"]], px_per_mm=0.4)
    for left in range(90, 270, 10):
        pixels = np.pad(shelf.pixels, ((60, 60), (left, 600 - left - shelf.pixels.shape[1]), (0, 0)), "edge")
        found = detection.at_one_scale(pixels, shipped_detector()).packs
        overlaps = iou(shelf.boxes + np.array([left, 60, left, 60]), found.boxes[found.scores > 0.5])
        assert (overlaps > 0.7).sum(1).tolist() == (overlaps > 0.2).sum(1).tolist() == [1, 1, 1]


@pytest.mark.parametrize("px_per_mm", [0.25, 6])
def test_packs_of_any_size_are_found(packs, audited, px_per_mm):
    assert len(audited(shelf_of(packs, [["oats", "tea"]], px_per_mm))) == 2


def test_the_detector_also_marks_gaps_edges_and_price_labels(packs):
    scenes = (tidy_bay([[list(packs.values())]], (640, 480), 1600, seed) for seed in range(30))
    scene = next(scene for scene in scenes if len(scene.gaps))
    maps = run_detector(shipped_detector(), scene.pixels)
    assert iou(scene.gaps, maps.gaps.boxes).max() > 0.5
    assert np.mean(iou(scene.price_labels, maps.price_labels.boxes).max(1) > 0.5) > 0.8
    on_edge, found = scene.regions[4::8, 4::8, EDGES] > 0, maps.regions[..., EDGES]
    assert found[on_edge].mean() > 0.5 > 10 * found[~on_edge].mean()


def test_shelves_can_be_stocked_from_pack_shots(catalog, tmp_path):
    scene = tidy_bay([[packs_from(catalog)]], (1200, 800), 1100)
    found = endcap.audit(save(tmp_path / "a.png", scene.pixels), catalog).facings
    whole = [facing for facing in scene.facings if facing.visible > 0.8]
    nearest = iou(as_boxes([facing.box for facing in whole]), as_boxes([facing.box for facing in found])).argmax(1)
    assert len(whole) > 10
    assert [found[row].sku for row in nearest] == [facing.painted.pack.name for facing in whole]


def test_identify_names_tight_and_loose_pictures_and_always_guesses(packs, catalog, tmp_path):
    save(tmp_path / "1-tight.jpg", packs["rice"].front[::3, ::3, :3])
    save(tmp_path / "2-loose.jpg", shelf_of(packs, [["soap", "tea", "oats"]]).pixels)
    save(tmp_path / "3-stranger.jpg", shot_of(family(77)[0]))
    tight, loose, stranger = endcap.identify(tmp_path, catalog).images
    assert [(found.sku, found.status) for found in (tight, loose)] == [("rice", "named"), ("tea", "named")]
    assert (stranger.sku in packs, stranger.status) == (True, "unknown")
    assert stranger.confidence < 0.5
