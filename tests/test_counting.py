"""The tracker, lines and zones, on boxes that the tests write out."""

import csv
import gc
import tracemalloc
from pathlib import Path

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import endcap
from endcap.core.planes import inside_polygon
from endcap.io.recording_json import read_recording
from endcap.shoppers.follower import Follower

FPS, HEIGHT = 10, 170
"""A pixel is a centimetre."""
DOOR = {"name": "door", "points": [[500, 200], [500, 500]], "inward": [1, 0]}
AISLE = {"name": "aisle", "points": [[400, 200], [700, 200], [700, 500], [400, 500]]}


def walk(*stops, y=400, jitter=1.0, hidden=(0, 0)):
    """Detections of one person, whose feet pass each (time, x)."""
    times = np.arange(stops[0][0] * FPS, stops[-1][0] * FPS) / FPS
    x, y = np.random.default_rng(len(times)).normal([np.interp(times, *np.transpose(stops)), 0 * times + y], jitter)
    rows = [[round(t * FPS) + 1, -1, a - 25, b - HEIGHT, 50, HEIGHT, 0.9] for t, a, b in zip(times, x, y, strict=True)]
    return [row for row, time in zip(rows, times, strict=True) if not hidden[0] <= time < hidden[1]]


@pytest.fixture
def counted(tmp_path):
    def counted(*people, **camera):
        np.savetxt(tmp_path / "det.txt", [row for person in people for row in person], "%.1f", ",")
        return endcap.track_detections(tmp_path / "det.txt", endcap.Camera(fps=FPS, **camera))

    return counted


@pytest.mark.parametrize(("last_x", "expected"), [(200, []), (800, ["in"])])
def test_jitter_on_the_line_adds_no_crossing(counted, last_x, expected):
    traffic = counted(walk((0, 200), (3, 500), (13, 500), (16, last_x), jitter=5), lines=[DOOR])
    assert [crossing.direction for crossing in traffic.crossings] == expected


def test_crossings_have_their_direction_and_time(counted):
    crossings = counted(walk((0, 300), (4, 700), (5, 700), (9, 300)), lines=[DOOR]).crossings
    assert [(c.direction, round(c.time_s, 1), c.track) for c in crossings] == [("in", 2, 1), ("out", 7, 1)]


def test_unconfirmed_detections_on_either_side_are_nobody(counted):
    flickers = [[n + 1, -1, 100 + 700 * (n % 2) + 150 * (n // 2 % 2), 50 * n, 50, HEIGHT, 0.9] for n in range(20)]
    traffic = counted(flickers, lines=[DOOR])
    assert (traffic.crossings, traffic.visits) == ((), ())


def test_passing_beyond_the_lines_end_is_no_crossing(counted):
    assert not counted(walk((0, 200), (6, 800), y=600), lines=[DOOR]).crossings


def test_a_line_at_the_edge_gets_a_warning(counted):
    edge = {"name": "edge", "points": [[10, 0], [10, 480]]}
    assert "'edge' is at the edge" in counted(walk((0, 200), (6, 800)), lines=[edge, DOOR]).warnings[0].reason
    assert len(list(endcap.Camera(lines=[edge, DOOR]).doubts(510, 480))) == 2


@pytest.mark.parametrize("hidden_s", [1, 3])
@pytest.mark.parametrize("stops", [[(0, 500), (20, 500)], [(0, 420), (2, 550), (18, 550), (20, 680)]])
def test_a_short_occlusion_leaves_one_visit(counted, stops, hidden_s):
    visits = counted(walk(*stops, hidden=(8, 8 + hidden_s)), zones=[AISLE]).visits
    assert [visit.dwell_s for visit in visits] == pytest.approx([20], abs=0.2)


def test_a_newcomer_does_not_inherit_a_track(counted):
    traffic = counted(walk((0, 200), (3, 500), (5, 500)), walk((35, 500), (37, 500), (40, 200)))
    assert [(visit.track, round(visit.start_s)) for visit in traffic.visits] == [(1, 0), (2, 35)]


def test_people_who_pass_each_other_keep_their_tracks(counted):
    crossings = counted(walk((0, 200), (6, 800)), walk((0, 830), (6.5, 200), hidden=(2.8, 3.4)), lines=[DOOR]).crossings
    assert sorted((crossing.direction, crossing.track) for crossing in crossings) in (
        [("in", n), ("out", 3 - n)] for n in (1, 2)
    )


def test_a_poster_gains_no_dwell_from_a_shopper_who_leaves_beside_it(counted):
    visits = counted(walk((0, 600), (60, 600)), walk((5, 200), (9, 560), (12, 560)), zones=[AISLE]).visits
    assert [(round(visit.start_s), round(visit.dwell_s)) for visit in visits] == [(7, 5)]


def test_finished_tracks_do_not_pile_up(monkeypatch):
    monkeypatch.setattr("endcap.shoppers.paths._REMEMBERED_FRAMES", 200)

    def memory_after(people):
        lanes, steps = np.divmod(np.arange(people * 4), 4)
        x = 300 * (lanes % 20) + 30 * steps
        detections = np.column_stack([lanes // 20 * 30 + steps + 1, x, 0 * x, x + 50, 0 * x + HEIGHT, 0 * x + 1])
        detections = detections[np.argsort(detections[:, 0], kind="stable")]
        tracemalloc.start()
        follower = Follower(endcap.Camera())
        parts = follower.through_detections(detections, 5)
        assert sum(len(set(part.ids)) for part in parts) >= people - 20
        gc.collect()
        size = tracemalloc.get_traced_memory()[0]
        tracemalloc.stop()
        return size

    assert memory_after(800) - memory_after(200) < 40_000


@settings(derandomize=True, max_examples=100)
@given(st.lists(st.tuples(st.integers(0, 30), st.integers(0, 30)), min_size=3, max_size=8))
def test_points_in_a_zone_agree_with_opencv(outline):
    points = np.random.default_rng(0).uniform(0, 30, (50, 2))
    expected = [cv2.pointPolygonTest(np.float32(outline), point, False) > 0 for point in points.tolist()]
    assert inside_polygon(points, np.array(outline)).tolist() == expected


def test_new_lines_are_counted_from_stored_tracks(tmp_path, run):
    np.savetxt(tmp_path / "det.txt", walk((0, 200), (6, 800)), "%.1f", ",")
    camera = tmp_path / "camera.toml"
    camera.write_text('fps = 10\nstart = 2026-10-25T09:00:00\ntimezone = "Europe/Rome"\n')
    assert run("track", "--detections", tmp_path / "det.txt", "--camera", camera, "--out", tmp_path)[0] == 0
    (tmp_path / "det.txt").unlink()
    stored = (tmp_path / "tracks.csv").read_text()
    assert stored.splitlines()[1].startswith("1792915200.000,1,")
    camera.write_text('[[lines]]\nname = "<i>=door"\npoints = [[500, 500], [500, 0]]\n')
    assert run("track", "--tracks", tmp_path / "tracks.csv", "--camera", camera, "--out", tmp_path)[0] == 0
    with (tmp_path / "crossings.csv").open() as file:
        assert [(round(float(row["time_s"]), 1), row["direction"]) for row in csv.DictReader(file)] == [(3, "in")]
    assert (tmp_path / "tracks.csv").read_text() == stored
    assert "<i>" not in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_recording_format_1_still_opens():
    stored = read_recording(Path(__file__).parent / "formats/recording-1.json")
    assert (stored.width, stored.start, stored.outages[0].end) == (640, 1792915200, 25)


@pytest.mark.parametrize(
    ("camera", "detections", "cause"),
    [
        ("", "1,-1,1,1,5,9,1", "needs fps"),
        ("fps = 10\nveiw = 1", "", "camera.toml: veiw: unknown key"),
        ("fps = 10\nstart = 2026-10-25T09:00:00", "", "needs an offset"),
        ('fps = 10\nstart = 2026-10-25T02:30:00\ntimezone = "Europe/Rome"', "", "the clocks change"),
        ('[[lines]]\nname = "a"\npoints = [[0, 5], [9, 5]]\ninward = [1, 0]', "", "lines 1: inward must point across"),
        ("fps = 10", "1,-1,1,1,5,9,1\n2,-1,1,1", "det.txt: row 2"),
    ],
)
def test_bad_input_gets_one_line(tmp_path, run, camera, detections, cause):
    (tmp_path / "camera.toml").write_text(camera)
    (tmp_path / "det.txt").write_text(detections)
    given = "--detections", tmp_path / "det.txt", "--camera", tmp_path / "camera.toml"
    status, _, messages = run("track", *given, "--out", tmp_path)
    assert (status, len(messages.splitlines()), cause in messages) == (2, 1, True)
