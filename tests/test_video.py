"""Video files, folders and streams. Most use a stand-in for the networks that takes red blobs for people."""

import io
import json
import socket
import threading
import time
from contextlib import contextmanager, suppress
from fractions import Fraction

import av
import cv2
import numpy as np
import pytest
import skimage.data
from builders import save

import endcap
from endcap.core.boxes import iou
from endcap.io.streams import without_secrets
from endcap.models.people import find_people, find_wrists

ROOM = cv2.resize(np.random.default_rng(0).integers(110, 150, (12, 16, 1), np.uint8).repeat(3, 2), (320, 240))
DOOR = {"name": "door", "points": [[160, 0], [160, 239]], "inward": [1, 0]}


@pytest.fixture
def blobs(monkeypatch):
    def red_blobs(pixels):
        stats = cv2.connectedComponentsWithStats(np.uint8(pixels[..., 0] - pixels[..., 1].astype(int) > 60))[2][1:]
        return np.hstack([stats[:, :2], stats[:, :2] + stats[:, 2:4]]).astype(float), np.full(len(stats), 0.99)

    class Ready:
        def ready(self):
            return self

    monkeypatch.setattr("endcap.shoppers.looking.find_people", red_blobs)
    monkeypatch.setattr("endcap.shoppers.colour.find_wrists", lambda _, box: np.array([[*box[:2], 0.9]] * 2))
    monkeypatch.setattr("endcap.shoppers.colour.person_network", Ready)
    monkeypatch.setattr("endcap.shoppers.colour.pose_network", Ready)


def room_with(*xs):
    pixels = ROOM.copy()
    for x in xs:
        pixels[100:200, round(x) - 15 : round(x) + 15] = np.tile([[[230, 20, 20]], [[140, 20, 20]]], (25, 1, 1)).repeat(
            2, 0
        )
    return pixels


def film(file, times, picture_at, format="mp4", **options):
    with av.open(file, "w", format=format, options=options) as container:
        stream = container.add_stream(
            "h264", 30, {"g": "10", "bf": "0"}, width=320, height=240, time_base=Fraction(1, 3000)
        )
        for moment in times:
            frame = av.VideoFrame.from_ndarray(picture_at(moment), format="rgb24")
            frame.pts, frame.time_base = round(moment * 3000), Fraction(1, 3000)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return file


def crossing(moment):
    return room_with(40 + 24 * moment)


def test_dwell_comes_from_timestamps_at_a_variable_rate(blobs, tmp_path):
    times = [*np.arange(0, 5, 1 / 30), *np.arange(5, 10, 1 / 5)]
    traffic = endcap.track(film(tmp_path / "a.mp4", times, crossing), endcap.Camera(lines=[DOOR], fps=30))
    assert [visit.dwell_s for visit in traffic.visits] == pytest.approx([10], abs=0.2)
    assert [crossing.time_s for crossing in traffic.crossings] == pytest.approx([5], abs=0.1)
    assert traffic.tracks.frames.tolist() == list(range(1, len(times) + 1))


def test_a_folder_of_frames_is_read_in_numeric_order_and_a_damaged_one_is_named(blobs, tmp_path):
    for number in range(50):
        save(tmp_path / f"{number}.png", crossing(number / 5))
    (tmp_path / "20.png").write_bytes(b"lost")
    traffic = endcap.track(tmp_path, endcap.Camera(lines=[DOOR], fps=5))
    assert ([round(c.time_s) for c in traffic.crossings], [f.file for f in traffic.failures]) == (
        [5],
        [str(tmp_path / "20.png")],
    )


def test_a_mannequin_is_no_shopper_and_one_who_stands_still_is_kept(blobs, tmp_path):
    def picture(moment):
        return room_with(250, *[np.interp(moment, (3, 6), (20, 210))] * int(3 <= moment < 36))

    visits = endcap.track(film(tmp_path / "a.mp4", np.arange(0, 45, 0.2), picture)).visits
    assert [(round(visit.start_s), round(visit.dwell_s)) for visit in visits] == [(3, 33)]


def test_no_result_shows_a_shopper(blobs, tmp_path, run):
    source = film(tmp_path / "a.mp4", np.arange(0, 10, 0.1), lambda moment: room_with(min(40 + 60 * moment, 200)))
    assert run("track", source, "--out", tmp_path, "--annotate")[0] == 0
    stripes = np.s_[120:180, 192:208]
    with av.open(tmp_path / "annotated.mp4") as copy:
        last = list(copy.decode(video=0))[-1].to_ndarray(format="rgb24")
    assert np.abs(np.diff(last[stripes][..., 0].astype(int), axis=0)).mean() < 4
    assert cv2.imread(tmp_path / "scene.png")[stripes].min() > 100


def test_a_cut_off_video_is_named_and_its_start_is_counted(blobs, tmp_path, run):
    whole = film(tmp_path / "a.mp4", np.arange(0, 10, 0.1), crossing, movflags="faststart").read_bytes()
    (tmp_path / "a.mp4").write_bytes(whole[: len(whole) * 6 // 10])
    status, _, messages = run("track", tmp_path / "a.mp4", "--out", tmp_path)
    assert (status, "a.mp4: cut off after frame" in messages) == (1, True)
    assert json.loads((tmp_path / "recording.json").read_bytes())["outages"][0]["end"] == pytest.approx(10, abs=0.2)
    assert len((tmp_path / "visits.csv").read_text().splitlines()) == 2
    (tmp_path / "a.mp4").write_text("no video")
    assert run("track", tmp_path / "a.mp4", "--out", tmp_path)[::2] == (
        2,
        f"error: {tmp_path / 'a.mp4'}: not a video, or cut off before its index\n",
    )


@contextmanager
def mock_camera(*calls):
    """On loopback. Each connection in turn gets those bytes and is closed, or for None is left silent."""
    server, silent = socket.create_server(("127.0.0.1", 0)), []

    def serve():
        with suppress(OSError):
            for call in calls:
                connection = server.accept()[0]
                silent.append(connection)
                if call:
                    connection.recv(4096)
                    connection.sendall(b"HTTP/1.0 200 OK\r\n\r\n")
                    for start in range(0, len(call), len(call) // 20):
                        connection.sendall(call[start : start + len(call) // 20])
                        time.sleep(0.1)
                    connection.close()

    threading.Thread(target=serve, daemon=True).start()
    with server:
        yield f"http://admin:hunter2@127.0.0.1:{server.getsockname()[1]}/door?token=hunter2"
    for connection in silent:
        connection.close()


def test_a_dropped_stream_is_dialled_again_and_the_outage_is_no_data(blobs, tmp_path, monkeypatch, run):
    monkeypatch.setattr("endcap.io.streams.TIMEOUT_S", 2)
    clip = film(io.BytesIO(), np.arange(0, 2, 0.1), lambda moment: crossing(4 * moment), "mpegts").getvalue()
    with mock_camera(clip, None, clip) as address:
        status, _, messages = run("track", address, "--duration", 10, "--out", tmp_path)
    recording = json.loads((tmp_path / "recording.json").read_bytes())
    assert (status, recording["frames"], "no data for" in messages) == (0, 40, True)
    assert recording["outages"][0]["start"] == pytest.approx(2, abs=0.3)
    assert recording["outages"][0]["end"] > 4
    assert not any(
        b"hunter2" in written for written in (messages.encode(), *(file.read_bytes() for file in tmp_path.iterdir()))
    )


def test_a_camera_that_stays_silent_gets_one_line(blobs, tmp_path, monkeypatch, run):
    monkeypatch.setattr("endcap.io.streams.TIMEOUT_S", 0.3)
    monkeypatch.setattr("endcap.io.streams.PATIENCE_S", 1.5)
    with mock_camera(None, None, None) as address:
        status, _, messages = run("track", address, "--out", tmp_path)
    assert (status, "no picture came" in messages, "hunter2" in messages) == (2, True, False)


@pytest.mark.parametrize(
    "address", ["rtsp://u:p@s/s?x@cam/live", "rtsp://cam/user=a&password=p@s&channel=1", "http://cam/v?pwd=p@s"]
)
def test_passwords_are_hidden_wherever_they_stand(address):
    assert "p@s" not in without_secrets(address)
    assert "cam" in without_secrets(address)


def test_baskets_from_a_video(blobs, tmp_path, run):
    film(tmp_path / "a.mp4", np.arange(0, 20, 0.2), lambda moment: room_with(min(40 + 60 * moment, 200)))
    (tmp_path / "shelf.toml").write_text('[[bins]]\nid = "a"\nsku = "T"\nunit_grams = 250\nbox = [160, 80, 210, 120]\n')
    (tmp_path / "w.csv").write_text(
        "time,a\n" + "".join(f"{n / 10},{1000 - 250 * (n > 100) + n % 2}\n" for n in range(200))
    )
    given = "--weights", tmp_path / "w.csv", "--layout", tmp_path / "shelf.toml", "--video", tmp_path / "a.mp4"
    assert run("baskets", *given, "--out", tmp_path)[0] == 0
    assert (tmp_path / "baskets.csv").read_text().splitlines()[1] == "1,T,1,1,0"


def test_the_real_networks_find_a_photographer_and_his_hands():
    """Downloads them the first time."""
    pixels = cv2.cvtColor(skimage.data.camera(), cv2.COLOR_GRAY2RGB)
    boxes, scores = find_people(pixels)
    assert scores.max() > 0.9
    assert iou(boxes[[scores.argmax()]], np.array([[0, 62, 330, 512]])) > 0.75
    wrists = find_wrists(pixels, boxes[scores.argmax()])
    assert np.linalg.norm(wrists[:, :2] - [(280, 245), (180, 240)], axis=1).max() < 65  # A black coat hides the joints.
