"""The commands, their files and their exit statuses."""

import csv
import json
import re
import subprocess
import sys
from pathlib import Path

import pytest
from builders import save, save_catalog
from PIL import Image

import endcap
from endcap.io.files import whole_file


def rows_of(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def test_the_demo_audits_its_own_shelf_well(tmp_path, run):
    status, _, messages = run("demo", "--out", tmp_path)
    assert (status, messages.splitlines()[-1]) == (0, f"Report: {tmp_path / 'report.html'}")
    status, output, _ = run("evaluate", tmp_path / "labels.json", tmp_path / "audit.json")
    assert json.loads(output)["f1"] > 0.9
    assert run("demo", "--out", tmp_path)[0] == 0


def test_the_demo_overwrites_nothing_of_the_users(tmp_path, run):
    (tmp_path / "catalog").mkdir()
    assert run("demo", "--out", tmp_path)[0] == 2
    assert not list((tmp_path / "catalog").iterdir())


def test_audit_writes_every_result(shelf, catalog, tmp_path, run):
    gps = Image.Exif()
    gps[0x8825] = {1: "N"}
    for store in ("north", "south"):
        save(tmp_path / store / "IMG_1.jpg", shelf.pixels, exif=gps)
    for _ in range(2):  # The results lie among the photos, and must not be audited in their turn.
        status, output, _ = run("audit", tmp_path, "--catalog", catalog.folder, "--out", tmp_path / "out")
    stored, rows = json.loads((tmp_path / "out/audit.json").read_bytes()), rows_of(tmp_path / "out/facings.csv")
    assert (status, output) == (0, "")
    assert stored["facing_counts"] == {"tea": 6, "oats": 4, "rice": 4, "soap": 2}
    assert [(row["sku"], float(row["x0"])) for row in rows] == [
        (f["sku"], f["box"][0]) for p in stored["photos"] for f in p["facings"]
    ]
    copies = sorted((tmp_path / "out/annotated").iterdir())
    assert [copy.name for copy in copies] == ["IMG_1-2.annotated.jpg", "IMG_1.annotated.jpg"]
    assert not Image.open(copies[0]).getexif()
    page = (tmp_path / "out/report.html").read_text(encoding="utf-8")
    assert [row["sku"] for row in rows] == 2 * shelf.skus
    assert "north/IMG_1.jpg" in page
    assert str(tmp_path) not in page
    assert page.count('class="box named"') == page.count('class="crop ') == 16
    assert not re.search(r'url\((?!data:)|src=|href="[^#]|<script', page)


def test_pictures_of_unknown_packs_are_not_audited_next_time(shelf, tmp_path, run):
    save(tmp_path / "a.jpg", shelf.pixels)
    run("audit", tmp_path, "--out", tmp_path)
    assert len(list((tmp_path / "unknown").iterdir())) == 4
    assert len(endcap.audit(tmp_path).photos) == 1


def test_a_stored_audit_opens_whole(shelf, catalog, tmp_path):
    result = endcap.audit(save(tmp_path / "a.png", shelf.pixels), catalog, method="votes")
    endcap.write_results(result, tmp_path / "out")
    assert endcap.read_audit(tmp_path / "out/audit.json") == result


def test_format_1_still_opens():
    stored = endcap.read_audit(Path(__file__).parent / "formats/audit-1.json")
    assert (stored.facing_counts, stored.products[0].gtin, stored.failures[0].file) == (
        {"A1": 1},
        "04006381333931",
        "b.jpg",
    )
    assert [(f.status, f.candidates, f.group) for f in stored.facings] == [
        ("named", (), None),
        ("ambiguous", ("A1", "A2"), None),
        ("unknown", (), 1),
    ]


def test_format_1_with_a_checked_bay_still_opens():
    stored = endcap.read_audit(Path(__file__).parent / "formats/audit-1-bay.json")
    assert [fix.text for fix in endcap.fixes(stored)] == ["Refill 1 facing of A"]
    assert (stored.compliance.position.value, len(stored.bays[0].shelves[0].stacks)) == (0.6667, 2)


def test_json_with_no_format_version_is_no_audit(tmp_path):
    (tmp_path / "audit.json").write_text('{"photos": []}')
    with pytest.raises(endcap.EndcapError, match="not an audit"):
        endcap.read_audit(tmp_path / "audit.json")


def test_a_newer_format_is_refused(tmp_path):
    (tmp_path / "audit.json").write_text('{"format_version": 99}')
    with pytest.raises(endcap.EndcapError, match="newer Endcap"):
        endcap.read_audit(tmp_path / "audit.json")


def test_users_text_stays_text(shelf, packs, tmp_path, run):
    folder = save_catalog(tmp_path / "packs", {"tea": packs["tea"], '"><i>': packs["oats"]})
    (folder / "products.csv").write_text("sku,name,brand\ntea,=2+1 offer,<script>alert(1)</script>\n")
    run("audit", save(tmp_path / "<b>.png", shelf.pixels), "--catalog", folder, "--out", tmp_path / "out")
    assert {row["name"] for row in rows_of(tmp_path / "out/facings.csv") if row["sku"] == "tea"} == {"'=2+1 offer"}
    page = (tmp_path / "out/report.html").read_text(encoding="utf-8")
    assert "=2+1 offer" in page
    assert "&lt;script&gt;" in page
    assert not re.search(r'<script>|"><i>|<b>\.png', page)


def test_identify_writes_a_row_an_image(packs, catalog, tmp_path, run):
    save_catalog(tmp_path / "crops", packs)
    (tmp_path / "crops/empty.jpg").touch()
    status, _, messages = run(
        "identify", tmp_path / "crops", "--catalog", catalog.folder, "--out", tmp_path / "found.csv"
    )
    assert (status, "empty.jpg: not a picture" in messages) == (1, True)
    assert {Path(row["file"]).stem: row["sku"] for row in rows_of(tmp_path / "found.csv")} == {
        sku: sku for sku in packs
    }


def test_the_vote_image_glows_at_the_packs_centres(shelf, catalog, tmp_path, run):
    run(
        "vote-image",
        save(tmp_path / "a.png", shelf.pixels),
        "--catalog",
        catalog.folder,
        "--out",
        tmp_path / "votes.png",
    )
    picture = Image.open(tmp_path / "votes.png").convert("L")
    x0, y0, x1, y1 = shelf.boxes[0]
    assert picture.getpixel(((x0 + x1) / 2, (y0 + y1) / 2)) > 60 + picture.getpixel((x0 + 5, y0 + 5))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("audit nowhere --out out", "nowhere: No such file"),
        ("audit empty --out out", "empty: no pictures found"),
        ("audit a.png --catalog empty --out out", "empty: the catalogue has no pack shots"),
        ("audit a.png --catalog nowhere --out out", "nowhere: no such catalogue folder"),
        ("audit a.png --out a.png/out", "cannot write to the folder"),
        ("audit a.png --method votes --out out", "needs a catalogue"),
        ("audit a.png --recogniser votes --out out", "needs the votes method"),
        ("audit a.png --detector a.png --out out", "a.png: not a network"),
        ("evaluate a.png a.png", "a.png: not JSON"),
        ("index empty", "no pack shots"),
    ],
)
def test_when_nothing_can_be_done_one_line_says_why(shelf, tmp_path, monkeypatch, run, arguments, cause):
    monkeypatch.chdir(tmp_path)
    save(tmp_path / "a.png", shelf.pixels)
    (tmp_path / "empty").mkdir()
    status, _, messages = run(*arguments.split())
    assert (status, len(messages.splitlines())) == (2, 1)
    assert cause in messages
    assert not (tmp_path / "out/audit.json").exists()


def test_a_failed_write_leaves_the_old_file_and_no_litter(tmp_path):
    (tmp_path / "audit.json").write_text("old")
    with pytest.raises(endcap.EndcapError, match="No space"), whole_file(tmp_path / "audit.json") as draft:
        draft.write_text("half of the n")
        raise OSError(28, "No space left on device")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_an_audit_touches_neither_the_network_nor_a_library_that_is_slow_to_load(shelf, catalog, tmp_path):
    watched = """
import sys
outward = ("socket.connect", "socket.get", "urllib", "os.fork")
sys.addaudithook(lambda event, _: event.startswith(outward) and print(event))
import endcap
endcap.write_results(endcap.audit(sys.argv[1], sys.argv[2]), sys.argv[3])
print(*{"torch", "faiss", "pydantic", "scipy.sparse", "scipy.linalg", "scipy.special"} & set(sys.modules))
"""
    arguments = [save(tmp_path / "a.png", shelf.pixels), catalog.folder, tmp_path / "out"]
    assert subprocess.check_output([sys.executable, "-c", watched, *arguments], text=True) == "\n"
