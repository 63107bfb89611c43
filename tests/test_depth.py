import csv
import time
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

import endcap
from endcap.cli.main import main
from endcap.shoppers.camera import Camera, Line
from endcap.shoppers.depth.floor import Floor, find_floor
from endcap.synthetic.chance import Dice
from endcap.synthetic.overhead.casting import Paint, Sight, Solid, level_axes
from endcap.synthetic.overhead.films import Actor, Film
from endcap.synthetic.overhead.people import Figure, Pose, body, crown_of
from endcap.synthetic.overhead.scripts import crush, passer
from endcap.synthetic.overhead.sensors import Sensor, mounted

FLOOR = Floor((320, 240), 230, (159.5, 119.5), (0, 0, 1), 3000)
ROOM = Sight.of_floor(FLOOR, Dice(0))
SENSOR = replace(Sensor.chosen(Dice(0), "structured light"), roughness=0.3)
DOOR = Camera(
    view="overhead", fps=10, focal_px=230, lines=(Line(name="door", points=((160, 0), (160, 239)), inward=(1, 0)),)
)


def adult(height_mm=1750, seed=0):
    return replace(Figure.chosen(Dice(seed)), height_mm=height_mm, hairdo="short", hat="", black_hair=0)


def saved(folder, *frames):
    folder.mkdir(exist_ok=True)
    for number, frame in enumerate(frames, start=1):
        Image.fromarray(frame).save(folder / f"cam2_{number:03}.png")
    return folder


def standing(*people):
    solids = [solid for n, (figure, *xy) in enumerate(people) for solid in body(figure, Pose(np.array(xy), 0.5), n + 1)]
    return ROOM.with_solids(solids)


@pytest.fixture(scope="module")
def walk():
    return Film(ROOM, SENSOR, [passer(adult(), 0, 1, 200), passer(adult(1600, 1), 4.5, -1, -200)], 10, colour=False)


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.integers(0, 10**6))
def test_the_floor_gives_the_cameras_height_and_tilt(seed):
    dice = Dice(seed)
    floor = mounted(dice, most_tilt=0.5)
    cabinet = Solid(np.array([900, 0, 800]), level_axes(0.3, (400, 900, 800)), Paint((0, 0, 0)), True)
    found = find_floor(SENSOR.depth(Sight.of_floor(floor, dice).with_solids([cabinet]), dice), floor.focal_px)
    assert found.camera_mm == pytest.approx(floor.camera_mm, abs=25)
    assert found.tilt_degrees == pytest.approx(floor.tilt_degrees, abs=1)
    pixels = dice.arrays().uniform(0, 240, (5, 2))
    assert np.allclose(found.seen_at(found.places(pixels, 1200))[:, :2], pixels)


@pytest.mark.parametrize("method", ["network", "water-filling"])
def test_heads_have_their_place_and_height(tmp_path, method):
    people = (adult(1850), -400, 200), (adult(1300, 1), 500, -300)
    found = endcap.heads(saved(tmp_path, SENSOR.depth(standing(*people), Dice(0))), DOOR, method)
    assert len(found.heads) == 2
    for head, (figure, *xy) in zip(sorted(found.heads, key=lambda head: head.x), people, strict=True):
        middle = FLOOR.seen_at(crown_of(figure, Pose(np.array(xy), 0.5)) - (0, 0, 100))
        assert (head.frame, head.x, head.y) == (1, pytest.approx(middle[0], abs=7), pytest.approx(middle[1], abs=7))
        assert head.height_mm == pytest.approx(figure.height_mm, abs=40)


def test_touching_heads_are_split_and_a_tall_cabinet_is_nobody(tmp_path):
    cabinet = Solid(np.array([-700, 0, 850]), level_axes(0, (200, 250, 850)), Paint((0, 0, 0)), True)
    poses = Pose(np.array([50, 0]), 0, bend=0.3), Pose(np.array([530, 0]), np.pi, bend=0.3)
    sight = ROOM.with_solids([cabinet, *body(adult(), poses[0], 1), *body(adult(), poses[1], 2)])
    assert ((sight.heads[:, :-1] == 1) & (sight.heads[:, 1:] == 2)).any()
    assert len(endcap.heads(saved(tmp_path, SENSOR.depth(sight, Dice(0))), DOOR).heads) == 2


def test_black_hair_is_one_person_and_holes_in_the_floor_are_nobody(tmp_path):
    sight, chance = standing((adult(), 100, 100)), np.random.default_rng(0)
    hairy, empty = SENSOR.depth(sight, Dice(0)), SENSOR.depth(ROOM, Dice(0))
    hairy[(sight.heads > 0) & (chance.random(hairy.shape) < 0.6)] = 0
    empty[chance.random(empty.shape) < 0.05] = 0
    empty[np.hypot(*(np.indices(empty.shape) - 100)) < 16] = 0
    (head,) = endcap.heads(saved(tmp_path, hairy, empty), DOOR).heads
    assert (head.frame, head.height_mm) == (1, pytest.approx(1750, abs=40))


def test_another_depth_unit_gives_the_same_heights_or_is_flagged(tmp_path):
    depth = SENSOR.depth(standing((adult(), 100, 100)), Dice(0))
    (whole,), quarters = endcap.heads(saved(tmp_path / "a", depth), DOOR).heads, saved(tmp_path / "b", depth * 4)
    (quartered,) = endcap.heads(quarters, DOOR.model_copy(update={"depth_unit_mm": 0.25})).heads
    assert quartered.height_mm == whole.height_mm
    with pytest.raises(endcap.EndcapError, match=r"12 m from the camera.*depth_unit_mm"):
        endcap.heads(quarters, DOOR)


@pytest.mark.parametrize(("shape", "cause"), [((240, 320), "an 8-bit picture"), ((240, 320, 3), "a colour picture")])
@pytest.mark.parametrize("call", [endcap.heads, endcap.track])
def test_pictures_that_are_no_depth_are_named(tmp_path, shape, cause, call):
    with pytest.raises(endcap.EndcapError, match=cause):
        call(saved(tmp_path, np.full(shape, 90, np.uint8)), DOOR)


def test_a_frame_of_another_size_fails_alone(tmp_path, capsys):
    depth = SENSOR.depth(standing((adult(), 100, 100)), Dice(0))
    with pytest.raises(SystemExit) as ended:
        main(["heads", str(saved(tmp_path / "d", depth, depth[::2, ::2], depth)), "--out", str(tmp_path / "heads.csv")])
    assert ended.value.code == 1
    assert (
        "cam2_002.png: frames of mixed size: this one is 160 x 120, and most are 320 x 240" in capsys.readouterr().err
    )
    with (tmp_path / "heads.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert [row["frame"] for row in rows] == ["1", "3"]
    assert list(rows[0])[:4] == ["frame", "x", "y", "height_mm"]


def test_someone_is_always_in_view_and_waits_without_becoming_the_background(tmp_path):
    path = np.array([[0, -600, 0, 0], [1.5, -300, 0, 0], [26, -300, 0, 0], [31, 700, 0, 0]])
    Film(ROOM, SENSOR, [Actor(adult(), path)], 30, colour=False).write(tmp_path)
    traffic = endcap.track(tmp_path, DOOR)
    assert [crossing.direction for crossing in traffic.crossings] == ["in"]
    assert [round(visit.dwell_s) for visit in traffic.visits] == [30]


def test_a_crush_is_counted(tmp_path):
    film = Film(ROOM, SENSOR, crush(Dice(1), 3, 1100, 6), 6, colour=False)
    film.write(tmp_path)
    ends = [actor.head_path(FLOOR)[[0, -1], 1] for actor in film.actors]
    surely, perhaps = (sum(min(xs) < 160 - clear and max(xs) > 160 + clear for xs in ends) for clear in (30, 0))
    assert 10 <= surely <= len(endcap.track(tmp_path, DOOR).crossings) <= perhaps


def test_large_frames_count_as_small_ones_do(tmp_path, walk):
    frames = [walk.depth(row).astype(np.uint16).repeat(2, 0).repeat(2, 1) for row in range(50)]
    line = Line(name="door", points=((320, 0), (320, 479)), inward=(1, 0))
    traffic = endcap.track(saved(tmp_path, *frames), Camera(fps=10, lines=(line,)))
    assert [(c.direction, c.time_s) for c in traffic.crossings] == [("in", pytest.approx(2.4, abs=0.2))]
    assert (traffic.recording.width, traffic.recording.height) == (640, 480)


def record_realsense(path, film):
    rs = pytest.importorskip("pyrealsense2")
    device, lens, stream = rs.software_device(), rs.intrinsics(), rs.video_stream()
    lens.width, lens.height, lens.ppx, lens.ppy, lens.fx, lens.fy = 320, 240, 159.5, 119.5, 230, 230
    stream.type, stream.fmt, stream.width, stream.height = rs.stream.depth, rs.format.z16, 320, 240
    stream.fps, stream.bpp, stream.index, stream.uid, stream.intrinsics = 10, 2, 0, 1, lens
    sensor = device.add_sensor("Depth")
    profile = sensor.add_video_stream(stream, True)
    sensor.add_read_only_option(rs.option.depth_units, 0.00025)
    recorder, queue = rs.recorder(str(path), device), rs.frame_queue(200)
    sensor.open(profile)
    sensor.start(queue)
    for row in range(film.expected_frames):
        frame = rs.software_video_frame()
        frame.pixels, frame.bpp, frame.stride, frame.depth_units = (
            (film.depth(row) * 4).astype(np.uint16),
            2,
            640,
            0.00025,
        )
        frame.timestamp, frame.domain, frame.frame_number = 1.8e12 + 100 * row, rs.timestamp_domain.system_time, row + 1
        frame.profile = profile.as_video_stream_profile()
        sensor.on_video_frame(frame)
        queue.wait_for_frame()
    sensor.stop()
    sensor.close()
    del recorder


def test_a_realsense_recording_waits_for_a_slow_reader(tmp_path, walk):
    record_realsense(path := tmp_path / "walk.db3", walk)
    camera = Camera(view="overhead", lines=DOOR.lines)
    first, second = (endcap.track(path, camera) for _ in range(2))
    assert [crossing.direction for crossing in first.crossings] == ["in", "out"]
    assert (first.recording.frames, first.recording.start, first.crossings) == (100, 1.8e9, second.crossings)
    assert len([time.sleep(0.3 * (step.time_s < 1)) for step in endcap.follow(path, camera)]) == 101


def test_a_file_that_is_no_recording_is_named(tmp_path):
    pytest.importorskip("pyrealsense2")
    (tmp_path / "x.bag").write_text("nothing")
    with pytest.raises(endcap.EndcapError, match=r"x\.bag: RealSense cannot read it"):
        endcap.track(tmp_path / "x.bag")
