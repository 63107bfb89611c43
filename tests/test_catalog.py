"""Pack shots, their names and the index."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
from builders import family, press_profile, save, save_catalog, shelf_of, shot_of
from PIL import Image

import endcap
from endcap.catalog.cutout import read_cutout


@pytest.mark.parametrize("hidden", [(0, 0, 0), (255, 255, 255), (0, 255, 0)])
@pytest.mark.parametrize("palette", [False, True])
def test_the_colour_under_transparency_never_shows(packs, shelf, tmp_path, hidden, palette):
    front = packs["tea"].front
    pixels = np.full((500, 500, 4), (*hidden, 0), np.uint8)
    pixels[50 : 50 + front.shape[0], 90 : 90 + front.shape[1]] = front
    image = Image.fromarray(pixels)
    path = save(tmp_path / "packs/tea.png", image.quantize(256) if palette else image)
    assert read_cutout(path).shape[:2] == front.shape[:2]
    assert endcap.audit(save(tmp_path / "a.png", shelf.pixels), path.parent).facing_counts == {"tea": 3}


def test_white_margins_are_cut_off(packs, tmp_path):
    cutout = read_cutout(save(tmp_path / "a.jpg", shot_of(packs["oats"])))
    assert cutout.shape[:2] == pytest.approx(packs["oats"].front.shape[:2], abs=8)


def test_cmyk_pack_shots_are_read_through_their_profile(packs, tmp_path):
    grey = packs["oats"].front[..., :3].mean(2, keepdims=True) * 0.7 + 70
    variants = {
        name: replace(packs["oats"], front=np.dstack([grey * tint, packs["oats"].front[..., 3]]).astype(np.uint8))
        for name, tint in {"red": (1, 0.25, 0.2), "green": (0.25, 1, 0.2)}.items()
    }
    for name, pack in variants.items():
        rgb = shot_of(pack)
        inks = np.dstack([255 - rgb[..., [1, 0, 2]], np.zeros(rgb.shape[:2], np.uint8)])
        save(
            tmp_path / f"packs/{name}.jpg",
            Image.frombytes("CMYK", rgb.shape[1::-1], inks.tobytes()),
            icc_profile=press_profile(),
        )
    shelf = shelf_of(variants, [["red", "green", "green", "red", "red"]])
    result = endcap.audit(save(tmp_path / "a.png", shelf.pixels), tmp_path / "packs")
    assert [facing.sku for facing in shelf.read_by(result.facings)] == shelf.skus


def test_a_folder_holds_several_views_of_one_product(packs, shelf, tmp_path):
    save_catalog(tmp_path / "packs/either", {"old": packs["oats"], "new": packs["rice"]})
    assert endcap.audit(save(tmp_path / "a.png", shelf.pixels), tmp_path / "packs").facing_counts == {"either": 4}


@pytest.mark.parametrize(
    ("files", "table", "sku", "gtin"),
    [
        (["036000291452"], "gtin,name\n36000291452,Tissues", "036000291452", "00036000291452"),
        (["036000291452"], "sku,name\n0036000291452,Tissues", "0036000291452", "00036000291452"),
        (["036000291452_C1N1", "0036000291452.2"], "sku,ean,name\nT-1,36000291452,Tissues", "T-1", "00036000291452"),
        (["00123"], "sku,name\n123,Tissues", "123", None),
        (["ab-1"], "sku,name\nAB-1,Tissues", "AB-1", None),
    ],
)
def test_files_join_their_rows(packs, tmp_path, files, table, sku, gtin):
    save_catalog(tmp_path, dict.fromkeys(files, packs["tea"]))
    (tmp_path / "products.csv").write_text(table)
    catalog = endcap.Catalog(tmp_path)
    assert [(p.sku, p.gtin, p.name) for p in catalog.products.values()] == [(sku, gtin, "Tissues")]
    assert ([shot.sku for shot in catalog.shots], catalog.warnings) == ([sku] * len(files), [])


def test_only_what_is_new_is_indexed(tmp_path):
    folder = save_catalog(tmp_path / "packs", {f"p{seed}": family(seed)[0] for seed in (50, 51, 52)})
    assert [endcap.Catalog(folder).newly_indexed for _ in range(2)] == [3, 0]
    save_catalog(folder, {"added": family(53)[0]})
    assert endcap.Catalog(folder).newly_indexed == 1
    save_catalog(folder, {"added": family(54)[0]})
    assert endcap.Catalog(folder).newly_indexed == 1
    assert endcap.Catalog(shutil.copytree(folder, tmp_path / "copy")).newly_indexed == 0
    assert len(list(folder.iterdir())) == 4


def test_index_reports_what_needs_mending(packs, tmp_path, run):
    save_catalog(tmp_path, {"tea": packs["tea"], "tea-large": packs["tea"], "rice": packs["rice"]})
    (tmp_path / "torn.jpg").write_bytes(b"\xff\xd8\xff")
    save(tmp_path / "blank.png", np.full((99, 99, 3), 255, np.uint8))
    (tmp_path / "products.csv").write_text("sku,gtin\ntea,4006381333932\ntea-large,\nrice,\ntorn,\nblank,\njam,\n")
    status, output, messages = run("index", tmp_path, "--json")
    report = json.loads(output)
    assert status == 1
    assert report["without_pack_shot"] == ["torn", "blank", "jam"]
    assert [(pair["sku"], pair["other_sku"]) for pair in report["look_alikes"]] == [("tea", "tea-large")]
    assert [warning["reason"] for warning in report["warnings"]] == [
        "row 2: barcode 4006381333932 has a wrong check digit"
    ]
    assert "torn.jpg" in messages
    assert "blank.png: shows no pack" in messages


def test_a_damaged_index_says_what_to_do(catalog, tmp_path, monkeypatch):
    monkeypatch.setenv("ENDCAP_CACHE", str(tmp_path))
    (tmp_path / "index.sqlite").write_bytes(b"not a database" * 99)
    with pytest.raises(endcap.EndcapError, match="delete it"):
        endcap.Catalog(catalog.folder)
