"""Runs on a real two-node Ray cluster and a real S3 server must give what a local run gives."""

import json
import os
import shutil
import signal
import subprocess

import cv2
import numpy as np
import pytest
import skimage.data
from builders import family, save, save_plan, shelf_of
from clusters import ENDCAP, ray_cluster, s3_client, s3_server
from hypothesis import given
from hypothesis import strategies as st
from services import free_port, wait_for
from test_video import film

import endcap
from endcap.cluster import audit_steps
from endcap.cluster.audit import audit_on_cluster
from endcap.cluster.workers import workers
from endcap.core.progress import silent
from endcap.io.spool import Spool

PHOTOS = 12


@pytest.fixture(scope="module")
def photos(packs, tmp_path_factory):
    """Two folders with the same file names, a pack that the catalogue lacks, and one damaged file."""
    folder, stocked = tmp_path_factory.mktemp("photos"), packs | {"rival": family(9)[0]}
    for number in range(PHOTOS):
        row = np.random.default_rng(number).permutation(list(stocked))[:4].tolist()
        save(folder / ("Süd [1]", "north")[number % 2] / f"{number // 2}.jpg", shelf_of(stocked, [row], 0.6).pixels)
    (folder / "north/cut.jpg").write_bytes((folder / "north/0.jpg").read_bytes()[:3000])
    (folder / "north/._0.jpg").write_bytes(b"macOS")
    return folder


@pytest.fixture(scope="module")
def local(photos, catalog, tmp_path_factory):
    return endcap.write_results(endcap.audit(photos, catalog), tmp_path_factory.mktemp("local"), catalog).parent


@pytest.fixture(scope="module")
def cluster():
    with ray_cluster() as started:
        yield started


@pytest.fixture(scope="module")
def s3():
    with s3_server() as env, pytest.MonkeyPatch.context() as patch:
        for name, value in env.items():
            patch.setenv(name, value)
        client = s3_client(env)
        client.mkdir("chain")
        yield client


def upload(s3, folder, place):
    for file in filter(os.path.isfile, folder.rglob("*")):
        s3.put_file(str(file), f"{place}/{file.relative_to(folder).as_posix()}")
    return f"s3://{place}"


def contents(folder):
    """A workbook holds the time that it was made."""
    files = (file for file in folder.rglob("*") if file.is_file() and ".progress" not in file.parts)
    return {file.relative_to(folder).as_posix(): file.suffix != ".xlsx" and file.read_bytes() for file in files}


def downloaded(s3, place, renamed):
    old, new = (str(name).encode() for name in renamed)
    files = (file for file in s3.find(place) if ".progress" not in file)
    return {f[len(place) + 1 :]: not f.endswith(".xlsx") and s3.cat_file(f).replace(old, new) for f in files}


def start(*arguments):
    return subprocess.Popen([*ENDCAP, *map(str, arguments)], stderr=subprocess.PIPE, text=True)


def test_a_run_outlives_a_node_resumes_and_equals_a_local_one(cluster, s3, photos, catalog, local, tmp_path):
    source, packs = upload(s3, photos, "chain/photos"), upload(s3, catalog.folder, "chain/packs")
    command = "audit", source, "--catalog", packs, "--out", "s3://chain/out", "--cluster", cluster.address
    node = cluster.add_node()
    with start(*command) as first:
        wait_for(lambda: len(s3.find("chain/out/.progress/photos")) >= 3 or first.poll() is not None, 300)
        os.kill(node, signal.SIGKILL)
        messages = first.communicate()[1]
    assert first.returncode == 1, messages
    assert f"error: {source}/north/cut.jpg: damaged" in messages and messages.count("error:") == 1
    assert downloaded(s3, "chain/out", (source, photos)) == contents(local)

    for lost in s3.find("chain/out/.progress/photos")[:2]:
        s3.pipe_file(lost, b"cut off")
    s3.rm_file("chain/out/annotated/0.annotated.jpg")
    with start(*command, "--database", tmp_path / "data", "--store", "roma") as second:
        messages = second.communicate()[1]
    assert f"Resumed: {PHOTOS - 2} of {PHOTOS + 1} photos" in messages
    assert "Recorded 2 bays" in messages and "2 new" in messages
    assert downloaded(s3, "chain/out", (source, photos)) == contents(local)


def test_an_item_that_kills_its_worker_fails_alone(cluster, tmp_path):
    script = f"""
import os, sys
from endcap.cluster.workers import workers
from endcap.core.progress import silent
with workers("{cluster.address}") as spread:
    results = list(spread(lambda n: os._exit(1) if n == 1 else 6 // n, [2, 1, 0, 3], silent, ""))
with open(sys.argv[1], "w") as file:  # Ray prints its own news of the deaths, whenever it gets them.
    print(*results, sep="\\n", file=file)
"""
    subprocess.run([*ENDCAP[:2], script, tmp_path / "results"], check=True)
    lines = (tmp_path / "results").read_text().splitlines()
    assert (lines[0], lines[3]) == ("3", "2")
    assert lines[1].startswith("1: its worker was lost") and lines[2].startswith("0: unexpected ZeroDivisionError")


def test_videos_in_a_bucket_are_tracked_as_they_are_here(cluster, s3, tmp_path, run):
    person = cv2.resize(skimage.data.astronaut(), (160, 160))

    def walking(moment):
        pixels, x = np.full((240, 320, 3), 120, np.uint8), round(80 * moment)
        pixels[60:220, x : x + 160] = person
        return pixels

    (tmp_path / "videos/door").mkdir(parents=True)
    video = film(tmp_path / "videos/door/cam_20261025_090000.mp4", np.arange(0, 2, 0.2), walking)
    (tmp_path / "videos/cut.mp4").write_bytes(video.read_bytes()[:500])
    (tmp_path / "camera.toml").write_text('timezone = "Europe/Rome"')
    source, camera = upload(s3, tmp_path / "videos", "chain/videos"), ("--camera", tmp_path / "camera.toml")
    assert run("track", video, *camera, "--out", tmp_path / "local")[0] == 0
    assert len((tmp_path / "local/tracks.csv").read_text().splitlines()) > 3

    database = "--database", tmp_path / "data", "--store", "roma"
    with start("track", source, *camera, "--out", "s3://chain/tracks", "--cluster", cluster.address) as first:
        assert f"error: {source}/cut.mp4: not a video" in first.communicate()[1] and first.returncode == 1
    status, _, messages = run("track", source, *camera, "--out", "s3://chain/tracks", *database)
    assert (status, messages.count("error:"), messages.count("(done before)")) == (1, 1, 1)
    renamed = source, tmp_path / "videos"
    assert downloaded(s3, f"chain/tracks/door/{video.stem}", renamed) == contents(tmp_path / "local")


def test_only_what_has_changed_is_done_again(photos, catalog, local, tmp_path, monkeypatch):
    own, packs = shutil.copytree(photos / "north", tmp_path / "in"), shutil.copytree(catalog.folder, tmp_path / "packs")
    done, piece_of = [], audit_steps.piece_of
    monkeypatch.setattr(audit_steps, "piece_of", lambda *given: (piece_of(*given), done.append(given[2]))[0])

    def audited_anew():
        done.clear()
        audit_on_cluster(own, own / "out", packs)
        return len(done)

    assert [audited_anew(), audited_anew()] == [PHOTOS // 2, 0]
    for gone in range(2, PHOTOS // 2):
        (own / f"{gone}.jpg").unlink()
    shutil.copy(photos / "north/3.jpg", own / "1.jpg")
    assert audited_anew() == 1
    assert len(list(own.glob("out/straightened/*"))) == 2
    (packs / "tea.png").unlink()
    assert audited_anew() == 2
    assert "tea" not in json.loads((own / "out/audit.json").read_bytes())["facing_counts"]


def test_a_joined_bay_and_its_planogram_equal_a_local_run(shelf, catalog, tmp_path, run, monkeypatch):
    monkeypatch.chdir(tmp_path)
    width = shelf.pixels.shape[1]
    save(tmp_path / "bay/a.png", shelf.pixels[:, : width * 3 // 4])
    save(tmp_path / "bay/b.png", shelf.pixels[:, width // 4 :])
    plan = save_plan(tmp_path / "plan.csv", "oats oats rice tea", "soap soap tea rice")
    command = "audit", "bay/", "--bay", "--catalog", catalog.folder, "--planogram", plan
    assert run(*command, "--out", "here")[0] == run(*command, "--out", "there", "--cluster", "local")[0] == 0
    assert contents(tmp_path / "there") == contents(tmp_path / "here")
    for new in (1, 0):
        messages = run(*command, "--out", "here", "--database", "data", "--store", "roma", "--bay-name", "A1")[2]
        assert "Recorded 1 bay" in messages and f"{new} new" in messages


def test_mistakes_are_named_before_any_work(s3, photos, tmp_path, run, monkeypatch):
    def message(*arguments):
        status, _, messages = run(*arguments)
        assert status == 2 and len(messages.splitlines()) == 1
        return messages

    out = "--out", tmp_path
    assert "no cluster answers" in message("audit", photos, *out, "--cluster", f"127.0.0.1:{free_port()}")
    assert "HOST:PORT" in message("audit", photos, *out, "--cluster", "auto")
    assert "no pictures found" in message("audit", "s3://chain/nothing", *out)
    assert "go together" in message("audit", photos, *out, "--database", tmp_path)
    live = message("track", "rtsp://user:secret@127.0.0.1/a", *out, "--cluster", "local")
    assert "is live" in live and "secret" not in live
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "wrong")
    assert "cannot write s3://chain/out" in message("audit", photos, "--out", "s3://chain/out")


def test_local_workers_keep_the_order():
    with workers("local") as spread:
        assert list(spread(lambda number: 2 * number, Spool(range(9)), silent, "")) == list(range(0, 18, 2))


@given(st.lists(st.integers()), st.integers(1, 5), st.slices(20))
def test_a_spool_reads_as_the_list_that_it_was_made_of(items, run, part):
    spool = Spool(items, run)
    assert (list(spool), spool[part], len(spool)) == (items, items[part], len(items))
