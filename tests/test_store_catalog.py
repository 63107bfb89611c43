"""Photos, pack shots and corrections, through the real audit."""

import cv2
import numpy as np
import pytest
from builders import save, save_catalog, save_plan, shelf_of, shot_of
from PIL import ExifTags, Image
from sqlalchemy import select
from store_builders import ago, open_gaps, post_catalog, post_photos, visit

from endcap.store import schema
from endcap.store.auditor import Auditor
from endcap.store.inbox import folder_of
from endcap.store.pictures import decoded
from endcap.synthetic.chance import Dice
from endcap.synthetic.lettering import Typefaces
from endcap.synthetic.obstacles import _shopper

pytest_plugins = ["services"]
pytestmark = pytest.mark.usefixtures("store")
sqlite_only = pytest.mark.parametrize("database_url", [None])


@pytest.fixture
def audited(client, database):
    auditor = Auditor(database)

    def audited(answer=None):
        auditor.drain()
        return answer and client.get(answer.headers["location"]).json()

    return audited


def test_naming_a_group_teaches_the_next_audit_and_can_be_undone(client, audited, packs, shelf, tmp_path):
    post_catalog(client, save_catalog(tmp_path / "packs", {sku: packs[sku] for sku in ("oats", "rice", "soap")}))
    first = post_photos(client, save(tmp_path / "1.jpg", shelf.pixels))
    other = shelf_of(packs, [["tea", "rice", "oats"], ["soap", "soap", "tea"]], 0.9).pixels
    assert audited(first)["audit"]["unnamed"] == 3
    audited(post_photos(client, save(tmp_path / "2.jpg", other), bay="Tea"))
    (group,) = client.get("/api/groups").json()
    assert group["waiting"] == 5, "one group across both audits"

    assert client.post(f"/api/groups/{group['id']}/name", json={"product": "tea"}).status_code == 400
    made = client.post(f"/api/groups/{group['id']}/name", json={"product": "tea", "is_new": True}).json()
    assert client.get("/api/groups").json() == [] and audited(first)["audit"]["unnamed"] == 0
    later = audited(post_photos(client, save(tmp_path / "3.jpg", other, quality=80), bay="Tea"))
    assert [facing["sku"] for facing in later["facings"]].count("tea") == 2

    client.delete(f"/api/corrections/{made['correction']}")
    assert audited(first)["audit"]["unnamed"] == 3
    assert audited(post_photos(client, save(tmp_path / "4.jpg", other, quality=70), bay="Tea"))["audit"]["unnamed"] == 2


def test_corrections_of_one_facing_are_undone_in_any_order(database, client):
    audit = visit(database, "A B C")

    def first_facing():
        return client.get(f"/api/stores/roma/audits/{audit}").json()["facings"][0]

    address = f"/api/stores/roma/facings/{first_facing()['id']}/name"
    made = [client.post(address, json={"product": sku, "is_new": True}).json()["correction"] for sku in "XC"]
    with database.reading() as connection:
        assert connection.scalars(select(schema.pack_shots.c.sku)).all() == ["C"], "the wrong view is not kept"
    names = [first_facing()["sku"]]
    for correction in made:
        client.delete(f"/api/corrections/{correction}")
        names.append(first_facing()["sku"])
    assert names == ["C", "C", "A"]
    assert [product["sku"] for product in client.get("/api/catalog").json()] == ["A", "B", "C"]


def test_a_new_planogram_is_checked_against_the_stored_audit(client, audited, catalog, packs, tmp_path):
    post_catalog(client, catalog.folder)
    photo = save(
        tmp_path / "a.jpg", shelf_of(packs, [["oats", "rice-", "rice-", "tea"], ["soap", "tea", "tea", "rice"]]).pixels
    )
    answer = post_photos(client, photo)
    assert audited(answer)["audit"]["compliance"]["value"] is None
    (gap,) = open_gaps(client)
    plan = save_plan(tmp_path / "Breakfast.csv", "oats rice rice tea", "soap tea tea rice")
    assert client.post("/api/planograms", files={"file": (plan.name, plan.read_bytes())}).json()["name"] == "Breakfast"
    client.put("/api/stores/roma/bays/Cereal", json={"planogram": "Breakfast"})
    result = audited(answer)
    assert result["audit"]["compliance"] == {"numerator": 6, "denominator": 8, "value": 0.75}
    assert [fix["text"] for fix in result["fixes"]] == ["Refill 2 facings of rice"]
    assert [(one["id"], one["sku"]) for one in open_gaps(client)] == [(gap["id"], "rice")]


@pytest.mark.parametrize("order", [1, -1])
def test_pack_shots_and_the_product_list_join_in_either_order(client, packs, tmp_path, order):
    shot = save(tmp_path / "shot.png", shot_of(packs["oats"])).read_bytes()
    listed = "SKU;Name;EAN;Price\nAB/1;Süße Flocken;36000291452;1,50\nB;Rice;4006381333932;2\n".encode("cp1252")
    uploads = [("036000291452.png", shot), ("Range 2027.csv", listed), ("broken.jpg", b"x"), ("._a.jpg", b"")][::order]
    answers = [client.post("/api/catalog", files={"files": file}).json() for file in uploads * 2]
    assert sum(answer["pack_shots"] for answer in answers) == 1
    assert {problem["file"] for answer in answers for problem in answer["problems"]} == {"Range 2027.csv", "broken.jpg"}
    client.post("/api/catalog", files={"files": ("prices.csv", b"sku,price\nb,2.10\n")})
    found = [(one["sku"], one["product"], bool(one["shot_id"])) for one in client.get("/api/catalog").json()]
    assert found == [("AB/1", "Süße Flocken", True), ("B", "Rice", False)]


@sqlite_only
def test_a_poor_photo_asks_for_a_retake_and_opens_no_gap(client, audited, packs, tmp_path):
    pixels = shelf_of(packs, [["oats", "rice-", "rice-", "tea"], ["soap", "tea", "tea", "rice"]]).pixels
    answer = post_photos(client, save(tmp_path / "a.jpg", cv2.GaussianBlur(pixels, (0, 0), 7)))
    audit = audited(answer)["audit"]
    assert audit["state"] == "retake" and "blurred" in audit["advice"][0]["reason"]
    assert open_gaps(client) == client.get("/api/groups").json() == []
    client.post(f"{answer.headers['location']}/use")
    assert audited(answer)["audit"]["is_latest"]


@sqlite_only
def test_a_stored_photo_has_no_gps_and_nobody_sharp_in_it(database, client, audited, packs, tmp_path):
    pixels = shelf_of(packs, [["oats", "oats", "rice", "tea"] * 2] * 3).pixels
    picture = Image.fromarray(np.pad(pixels, ((0, 0), (0, 500), (0, 0)), constant_values=200))
    person, people = Image.fromarray(_shopper(Dice(2), Typefaces())).resize((500, 800)), Image.new("L", picture.size)
    for place in ((300, 200), (pixels.shape[1], 200)):  # Before the shelves, and beside them.
        picture.paste(person, place, person)
        people.paste(255, place, person)
    exif, taken = Image.Exif(), ago(hours=5).replace(microsecond=0)
    exif.get_ifd(ExifTags.IFD.GPSInfo)[ExifTags.GPS.GPSAreaInformation] = b"SECRET PLACE"
    exif.get_ifd(ExifTags.IFD.Exif).update({0x9003: f"{taken:%Y:%m:%d %H:%M:%S}", 0x9011: "+00:00"})
    photo = save(tmp_path / "a.jpg", picture, exif=exif)
    assert b"SECRET PLACE" in photo.read_bytes()

    answer = post_photos(client, photo)
    assert not any(b"SECRET PLACE" in file.read_bytes() for file in database.folder.rglob("*") if file.is_file())
    result = audited(answer)
    assert result["audit"]["taken_at"] == f"{taken:%Y-%m-%dT%H:%M:%SZ}"
    assert list(folder_of(database).iterdir()) == []
    stored = decoded(client.get(f"/stores/roma/photos/{result['photos'][0]['id']}.jpg?whole=true").content)
    on_people = np.asarray(people) == 255
    before, after = (
        (np.abs(cv2.Laplacian(p, cv2.CV_32F))[on_people] > 20).sum() for p in (np.asarray(picture), stored)
    )
    assert after < before / 4


@sqlite_only
def test_a_retry_is_one_audit_and_a_bad_upload_is_named_and_queues_nothing(client, shelf, tmp_path):
    good, cut = save(tmp_path / "good.jpg", shelf.pixels), tmp_path / "cut.jpg"
    cut.write_bytes(good.read_bytes()[: good.stat().st_size // 2])
    Image.new("1", (9000, 9000)).save(huge := tmp_path / "huge.png")
    for bad, cause in ((cut, "cut.jpg: damaged"), (huge, "huge.png: over the limit")):
        answer = post_photos(client, good, bad)
        assert answer.status_code == 400 and answer.json()["detail"].startswith(cause)
    assert client.get("/api/stores/roma/audits").json() == []
    assert [post_photos(client, good).json()["is_new"] for _ in range(2)] == [True, False]
    assert len(client.get("/api/stores/roma/audits").json()) == 1


@sqlite_only
def test_of_a_bays_photos_only_the_poor_one_is_taken_again(client, audited, packs, tmp_path):
    rows = [["oats", "rice", "tea", "soap", "rice", "oats"], ["soap", "tea", "oats", "rice", "soap", "tea"]]
    pixels = shelf_of(packs, rows).pixels
    left, right = pixels[:, : pixels.shape[1] * 3 // 4], pixels[:, pixels.shape[1] // 4 :]
    photos = (
        save(tmp_path / "left/image.jpg", left),
        save(tmp_path / "right/image.jpg", cv2.GaussianBlur(right, (0, 0), 7)),
    )
    first = audited(post_photos(client, *photos))
    page = client.get(f"/stores/roma/audits/{first['audit']['id']}").text
    assert first["audit"]["state"] == "retake" and page.count('name="keep"') == 1 and "Keep image," in page
    second = audited(post_photos(client, save(tmp_path / "image.jpg", right), keep=first["photos"][0]["id"]))
    assert (second["audit"]["state"], second["audit"]["facings"], len(second["photos"])) == ("done", 12, 2)
