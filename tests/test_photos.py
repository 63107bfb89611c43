"""Photos as phones and people really save them."""

import json
import sys
import unicodedata

import numpy as np
import pillow_heif
import pytest
from builders import save, shot_of
from PIL import Image

import endcap
from endcap.core.audit import PhotoAudit
from endcap.core.bay import Bay, View
from endcap.io import images
from endcap.io.images import read_picture

Turn = Image.Transpose
STORED_AS = {1: None, 2: Turn.FLIP_LEFT_RIGHT, 3: Turn.ROTATE_180, 4: Turn.FLIP_TOP_BOTTOM}
STORED_AS |= {5: Turn.TRANSPOSE, 6: Turn.ROTATE_90, 7: Turn.TRANSVERSE, 8: Turn.ROTATE_270}


def stored_with(orientation, pixels):
    image, exif = Image.fromarray(pixels), Image.Exif()
    exif[0x0112] = orientation
    return image if orientation == 1 else image.transpose(STORED_AS[orientation]), exif.tobytes()


def names(shelf, path, catalog):
    (photo,) = endcap.audit(path, catalog).photos
    assert (photo.height, photo.width) == shelf.pixels.shape[:2]
    return [facing.sku for facing in shelf.read_by(photo.facings)]


@pytest.mark.parametrize("orientation", STORED_AS)
def test_every_exif_orientation_gives_the_upright_facings(shelf, catalog, tmp_path, orientation):
    image, exif = stored_with(orientation, shelf.pixels)
    assert names(shelf, save(tmp_path / "a.jpg", image, exif=exif), catalog) == shelf.skus


@pytest.mark.parametrize("suffix", ["png", "tif", "webp"])
def test_other_formats_are_turned_once(shelf, tmp_path, suffix):
    image, exif = stored_with(6, shelf.pixels)
    picture = read_picture(
        save(tmp_path / f"a.{suffix}", image, exif=exif, **({"compression": "jpeg"} if suffix == "tif" else {}))
    )
    assert (picture.height, picture.width) == shelf.pixels.shape[:2]
    assert np.abs(picture.pixels - shelf.pixels.astype(int)).mean() < 5


@pytest.mark.parametrize(
    "exif", [b"Exif\0\0" + stored_with(1, np.zeros((1, 1), np.uint8))[1], b"Exif\0\0garbage!", b"Exif\0\0II*\0\xff\xff"]
)
def test_broken_exif_is_no_obstacle(shelf, catalog, tmp_path, exif):
    assert names(shelf, save(tmp_path / "a.jpg", shelf.pixels, exif=exif), catalog) == shelf.skus


@pytest.fixture
def portrait_heic(shelf, tmp_path):
    image, exif = stored_with(6, shelf.pixels)
    pillow_heif.from_pillow(image).save(tmp_path / "a.heic", exif=exif, quality=90)
    return tmp_path / "a.heic"


@pytest.mark.parametrize("name", ["a.heic", "a.jpg"])
def test_heic_is_turned_once_whatever_its_name(shelf, catalog, portrait_heic, name):
    assert names(shelf, portrait_heic.rename(portrait_heic.with_name(name)), catalog) == shelf.skus


def test_heic_without_its_decoder_names_the_extra(portrait_heic, monkeypatch):
    monkeypatch.setitem(sys.modules, "pillow_heif", None)
    with pytest.raises(endcap.EndcapError, match=r"a\.heic.*\[heic\]"):
        read_picture(portrait_heic)


def test_sixteen_bit_grey_keeps_its_tones(tmp_path):
    path = save(tmp_path / "a.png", np.full((9, 9), 128 * 257, np.uint16))
    assert (read_picture(path).pixels == 128).all()


@pytest.mark.parametrize("form", ["NFC", "NFD"])
def test_accented_paths_are_read_written_and_joined(shelf, packs, tmp_path, run, form):
    photo = save(tmp_path / unicodedata.normalize(form, "Süßwaren/caffè 牛奶.JPG"), shelf.pixels)
    save(tmp_path / "packs" / unicodedata.normalize(form, "caffè 牛奶.JPG"), shot_of(packs["tea"]))
    (tmp_path / "packs/products.csv").write_text("sku,name\ncaffè 牛奶,Latte\n", encoding="utf-8")
    status, _, _ = run("audit", photo.parent, "--catalog", tmp_path / "packs", "--out", tmp_path / "résultat")
    stored = json.loads((tmp_path / "résultat/audit.json").read_bytes())
    assert (status, stored["facing_counts"], stored["photos"][0]["file"]) == (0, {"caffè 牛奶": 3}, str(photo))
    assert stored["products"][0]["name"] == "Latte"
    assert len(list((tmp_path / "résultat/annotated").iterdir())) == 1


def test_side_files_are_not_photos(shelf, tmp_path):
    save(tmp_path / "a.jpg", shelf.pixels)
    (tmp_path / "._a.jpg").write_bytes(b"\0\5\26\7")
    (tmp_path / "Thumbs.db").write_bytes(b"\xd0\xcf")
    result = endcap.audit(tmp_path)
    assert (len(result.photos), result.failures) == (1, ())


def test_a_cut_off_jpeg_is_named_and_the_rest_audited(shelf, tmp_path, run):
    for name in "abc":
        whole = save(tmp_path / f"photos/{name}.jpg", shelf.pixels).read_bytes()
    (tmp_path / "photos/b.jpg").write_bytes(whole[: len(whole) * 6 // 10])
    status, _, messages = run("audit", tmp_path / "photos", "--out", tmp_path / "out")
    stored = endcap.read_audit(tmp_path / "out/audit.json")
    assert status == 1
    assert "b.jpg: damaged" in messages
    assert [photo.file[-5:] for photo in stored.photos] == ["a.jpg", "c.jpg"]
    assert [failure.file[-5:] for failure in stored.failures] == ["b.jpg"]


def test_a_huge_photo_is_reduced_and_its_boxes_scaled_back(shelf, catalog, tmp_path):
    zoom = int(np.sqrt(2.5 * images.WORKING_PIXELS / shelf.pixels[..., 0].size)) + 1
    image = Image.fromarray(shelf.pixels)
    path = save(tmp_path / "a.jpg", image.resize((image.width * zoom, image.height * zoom)))
    assert read_picture(path).pixels[..., 0].size <= 1.01 * images.WORKING_PIXELS
    (photo,) = endcap.audit(path, catalog).photos
    large = type(shelf)(None, shelf.skus, shelf.boxes * zoom)
    assert [facing.sku for facing in large.read_by(photo.facings)] == shelf.skus


@pytest.mark.parametrize("side", [25_000, 60_000])
def test_a_photo_over_the_pixel_limit_is_refused_from_its_header(tmp_path, side):
    path = save(tmp_path / "a.jpg", np.zeros((16, 16, 3), np.uint8))
    path.write_bytes(path.read_bytes().replace(b"\x08\0\x10\0\x10", b"\x08" + side.to_bytes(2) * 2))
    with pytest.raises(endcap.EndcapError, match="limit of 500 megapixels"):
        read_picture(path)


def test_a_file_over_the_size_limit_is_refused(tmp_path):
    with (tmp_path / "a.jpg").open("wb") as sparse:
        sparse.truncate(images.MAX_BYTES + 1)
    with pytest.raises(endcap.EndcapError, match="limit of 2 GB"):
        read_picture(tmp_path / "a.jpg")


@pytest.mark.parametrize("method", ["detector", "votes", "exemplar"])
@pytest.mark.parametrize("shape", [(1, 1), (3, 900), (400, 300)])
def test_a_blank_photo_has_no_facings(catalog, tmp_path, method, shape):
    path = save(tmp_path / "a.png", np.full((*shape, 3), 120, np.uint8))
    assert endcap.audit(path, catalog, method=method).facings == []


def test_a_strip_too_long_for_a_jpeg_still_gets_its_results(tmp_path):
    strip = PhotoAudit(str(save(tmp_path / "a.png", np.zeros((3, 70_000, 3), np.uint8))), 70_000, 3, ())
    bay = Bay((View(strip.file, 70_000, 3, ((1, 0, 0), (0, 1, 0), (0, 0, 1))),), 70_000, 3, ())
    endcap.write_results(endcap.Audit((strip,), bays=(bay,)), tmp_path / "out")
    assert (tmp_path / "out/annotated/a.annotated.jpg").exists()
