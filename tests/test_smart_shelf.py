"""Load cells and baskets, on simulated shelves."""

import csv
import gzip
import io
import json
from collections import Counter
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.ndimage import median_filter

import endcap
from endcap.scales.cleaning import despiked
from endcap.scales.layout import Layout
from endcap.synthetic.smart_shelf import BINS, PRODUCTS, Act, Visit, random_visits, simulate

TEA = {"id": "tea", "sku": "T", "unit_grams": 250, "count": 10}


def signal(seconds, *steps, rate_hz=10, seed=0):
    """Times and grams. Each step is a time and the grams added then."""
    times = np.arange(0, seconds, 1 / rate_hz)
    noise = np.random.default_rng(seed).normal(0, 1, len(times))
    return times, 5000 + noise + sum(grams * (times >= time) for time, grams in steps)


def weighed(bins, *signals, piece=None):
    shelf = endcap.SmartShelf(Layout(bins=bins))
    for bin, (times, grams) in zip(bins, signals, strict=False):
        for start in range(0, len(times), piece or len(times)):
            shelf.scales.add(bin["id"], *(column[start:][:piece] for column in (times, grams)))
    return shelf.baskets()


def told(result):
    return [(event.kind, event.units, round(event.time)) for event in result.events]


def run_simulated(folder, visits, method="reach", **options):
    simulate(folder, visits, **options)
    return endcap.fill_baskets(folder / "weights.csv", folder / "shelf.toml", folder / "tracks.csv", method=method)


@settings(derandomize=True, max_examples=50)
@given(st.lists(st.integers(-9, 9), min_size=3, max_size=30), st.sampled_from([3, 5]))
def test_despiking_is_a_running_median(values, width):
    assert despiked(np.array(values), width).tolist() == median_filter(values, width, mode="mirror").tolist()


@pytest.mark.parametrize(
    ("rate_hz", "piece"), [(1, None), (4, None), (10, None), (80, None), (1, 1), (10, 1), (80, 33)]
)
def test_any_rate_gives_the_same_events_live_or_recorded(rate_hz, piece):
    readings = signal(60, (10.1, -250), (20.1, -750), (30.1, 250), rate_hz=rate_hz)
    events = weighed([TEA], readings, piece=piece).events
    assert [(event.kind, event.units) for event in events] == [("pick_up", 1), ("pick_up", 3), ("put_back", -1)]
    assert [event.time for event in events] == pytest.approx([10.1, 20.1, 30.1], abs=0.6)


def test_drift_is_no_event():
    times, grams = signal(3600, (2000, -250))
    assert told(weighed([TEA], (times, grams + times / 12))) == [("pick_up", 1, 2000)]


def test_spikes_are_counted_and_are_no_event():
    times, grams = signal(600)
    spikes = np.random.default_rng(1).random(len(times)) < 0.01
    result = weighed([TEA], (times, np.where(spikes, 23_000, grams)))
    assert (result.events, result.hot_spots[0].bad_samples) == ((), spikes.sum())


@pytest.mark.parametrize(
    ("lean", "after", "expected"), [(500, 0, ("touch", 0)), (1370, 0, ("touch", 0)), (1370, -250, ("pick_up", 1))]
)
def test_a_leaning_hand_is_no_put_back(lean, after, expected):
    assert [event[:2] for event in told(weighed([TEA], signal(60, (20, lean), (28, after - lean))))] == [expected]


def test_a_pack_across_plates_is_one_pick_up():
    bins = [TEA, TEA | {"id": "next"}, {"id": "other", "sku": "U", "unit_grams": 400}]
    result = weighed(bins, *(signal(30, (10, grams), seed=n) for n, grams in enumerate([-130, -80, -40])))
    assert [(event.bin, event.sku, event.units) for event in result.events] == [("tea", "T", 1)]


@pytest.mark.parametrize("steps", [[(20, 3000)], [(20 + 4 * n, 250) for n in range(12)]])
def test_restocking_is_no_put_back(steps):
    result = weighed([TEA], signal(90, (10, -250), *steps))
    assert Counter(event.kind for event in result.events)["refill"] >= len(steps) - 1
    assert result.stock[0].count == 10 - 1 + 12


def test_without_a_unit_weight_a_change_is_in_grams_alone():
    result = weighed([{"id": "pot"}], signal(30, (10, -220)))
    assert (told(result), result.stock[0].picked_up) == ([("pick_up", None, 10)], None)
    assert result.events[0].grams == pytest.approx(-220, abs=2)


def test_a_silent_bin_is_no_data_and_not_zero_sales():
    times, grams = signal(200)
    kept = (times < 50) | (times > 120)
    stock = weighed([TEA, TEA | {"id": "dead"}], (times[kept], grams[kept])).stock
    assert [(line.sensor, line.picked_up, line.count) for line in stock] == [("gaps", 0, 10), ("no_data", None, None)]


def test_a_frozen_cell_is_a_fault(tmp_path):
    simulate(tmp_path, [Visit([(10, 380), (30, 380)], [Act(15, 0, 1, 0), Act(25, 0, 1, 0)])])
    (tmp_path / "weights.csv").write_text("time,A1\n" + "".join(f"{n / 10},2000\n" for n in range(400)))
    result = endcap.fill_baskets(tmp_path / "weights.csv", tmp_path / "shelf.toml", tmp_path / "tracks.csv")
    assert (result.stock[0].sensor, result.stock[0].count) == ("frozen", None)
    assert "check the load cell of A1" in result.warnings[0].reason


def kept_by(result):
    return {(line.shopper, line.sku): line.units for line in result.lines if line.units}


def test_shoppers_who_swap_places_keep_their_own_baskets(tmp_path):
    one = Visit([(8, 550), (12, 550), (16, 720), (22, 720)], [Act(10, 1, 1, 1), Act(20, 2, 1, 2)])
    other = Visit([(9, 720), (12, 720), (16, 500), (22, 500)], [Act(20.2, 4, 1, 4)])
    assert kept_by(run_simulated(tmp_path, [one, other])) == {(1, "Biscuits"): 1, (1, "Coffee"): 1, (2, "Pasta"): 1}


def test_an_item_in_the_wrong_bin_keeps_its_product(tmp_path):
    result = run_simulated(tmp_path, [Visit([(8, 500), (30, 500)], [Act(10, 1, 2, 1), Act(22, 4, -1, 1)])])
    assert (result.events[1].bin, result.events[1].sku, kept_by(result)) == ("B1", "Biscuits", {(1, "Biscuits"): 1})
    assert [(line.bin, line.sku, line.count) for line in result.stock if line.misplaced] == [("B1", "Biscuits", 1)]
    assert (result.products[0].return_rate, result.products[0].mean_held_s) == (0.5, pytest.approx(12, abs=0.3))


def test_a_hidden_shopper_is_inferred_with_less_confidence(tmp_path):
    hidden = Visit([(8, 400), (30, 400)], [Act(10, 0, 1, 0), Act(20, 4, 1, 4), Act(28, 0, 1, 0)], hidden=(18, 22))
    result = run_simulated(tmp_path, [hidden, Visit([(12, 470), (30, 470)])])
    assert [(event.track, event.shopper) for event in result.events] in ([(1, 1), (n, 1), (2, 1)] for n in (1, 2))
    assert result.events[1].confidence < 0.85 < result.events[0].confidence


def test_with_nobody_near_an_event_stays_unassigned(tmp_path):
    simulate(tmp_path, [Visit([(8, 400), (12, 400)], [Act(10, 0, 1, 0)]), Visit([(60, 400)], [Act(35, 1, 1, 1)])])
    result = endcap.fill_baskets(tmp_path / "weights.csv", tmp_path / "shelf.toml", tmp_path / "tracks.csv")
    assert kept_by(result) == {(1, "Tea"): 1, (None, "Biscuits"): 1}


@pytest.mark.parametrize(("rate_hz", "lead_s"), [(10, 0), (1, -4.2), (40, 3600), (10, 1_790_000_000)])
def test_a_busy_shelf_with_any_clock_offset(tmp_path, rate_hz, lead_s):
    visits = random_visits(12, seed=3)
    result = run_simulated(tmp_path, visits, rate_hz=rate_hz, camera_lead_s=lead_s)
    acts = sorted((act.time, 2 * n + 1, act) for n, visit in enumerate(visits) for act in visit.acts if act.units)
    assert result.clock_offset_s == pytest.approx(lead_s, abs=0.5)
    assert sorted((e.bin, e.sku, e.units, e.track) for e in result.events if e.units) == sorted(
        (BINS[act.bin], list(PRODUCTS)[act.product], act.units, track) for _, track, act in acts
    )
    for sku in PRODUCTS:
        on_shelf = sum(line.count for line in result.stock if line.sku == sku)
        assert on_shelf + sum(line.units for line in result.lines if line.sku == sku) == 40


def test_pack_rmpf_names_a_lone_shopper_and_nobody_on_a_wrong_clock(tmp_path):
    visits = [Visit([(5, 400), (15, 400)], [Act(12, 4, 1, 4)])]
    assert [run_simulated(tmp_path, visits, "pack-rmpf", camera_lead_s=lead).events[0].track for lead in (0, 60)] == [
        1,
        None,
    ]


def iso(time):
    return datetime.fromtimestamp(time, UTC).isoformat(timespec="milliseconds")


SPELLINGS = {
    "wide": lambda rows: "time,tea\n" + "".join(f"{t:.1f},{g:.1f}\n" for t, g in rows),
    "long": lambda rows: "Time,Bin,Grams\n" + "".join(f"{t:.1f},TEA,{g:.1f}\n" for t, g in rows),
    "german": lambda rows: (
        "Waage 1\r\n\r\ntime;tea (g)\r\n" + "".join(f"{t:.1f};{g:.1f}\r\n".replace(".", ",") for t, g in rows)
    ),
    "iso": lambda rows: "timestamp,tea\n" + "".join(f"{iso(t)},{g:.1f}\n" for t, g in rows),
    "milliseconds": lambda rows: "time\ttea\n" + "".join(f"{1000 * t:.0f}\t{g:.1f}\n" for t, g in rows),
    "backwards": lambda rows: SPELLINGS["wide"](rows[::-1]),
    "doubled": lambda rows: SPELLINGS["wide"](sorted(rows * 2)),
    "words": lambda rows: (
        "time,tea\n" + "".join(f"{t:.1f},{['ERR', '', g][min(n % 20, 2)]}\n" for n, (t, g) in enumerate(rows))
    ),
}


@pytest.fixture
def tea_layout(tmp_path):
    (tmp_path / "shelf.toml").write_text('[[bins]]\nid = "tea"\nsku = "=T"\nunit_grams = 250\n')
    return tmp_path / "shelf.toml"


@pytest.mark.parametrize("encode", [str.encode, lambda text: gzip.compress(text.encode("utf-16"))])
@pytest.mark.parametrize("spelling", SPELLINGS)
def test_weights_as_loggers_write_them(tmp_path, tea_layout, spelling, encode):
    times, grams = signal(30, (10, -500))
    (tmp_path / "w.csv").write_bytes(encode(SPELLINGS[spelling](list(zip(times + 1_790_000_000, grams, strict=True)))))
    result = endcap.fill_baskets(tmp_path / "w.csv", tea_layout)
    assert (told(result), result.warnings) == ([("pick_up", 2, 1_790_000_010)], ())


def test_bad_rows_are_named_and_the_rest_is_used(tmp_path, tea_layout, run):
    lines = SPELLINGS["long"](list(zip(*signal(30, (10, -500)), strict=True))).splitlines()
    lines[4:7] = "noon,tea,5000", "0.5,coffee,1", "0.6,tea"
    (tmp_path / "w.csv").write_text("\n".join(lines))
    status, _, messages = run("baskets", "--weights", tmp_path / "w.csv", "--layout", tea_layout, "--out", tmp_path)
    assert status == 0
    assert all(f"w.csv: row {cause}" in messages for cause in ("5: 'noon'", "6: bin 'coffee'", "7: has 2 cells"))
    with (tmp_path / "events.csv").open() as file:
        assert [(row["kind"], row["sku"], row["units"], row["shopper"]) for row in csv.DictReader(file)] == [
            ("pick_up", "'=T", "2", "")
        ]


@pytest.mark.parametrize(
    ("weights", "layout", "cause"),
    [
        ("tea\n1\n", None, "w.csv: no header row"),
        ("time,tea\n", None, "w.csv: no rows"),
        ("time,tea\n01/02/2024,5\n", None, "w.csv: row 2: '01/02/2024' is not a time"),
        ("time,soap\n1,5\n", None, "none of its bins, such as 'soap'"),
        ("time,tea\n1,5\n", '[[bins]]\nid = "tea"\nunit_gram = 2', "shelf.toml: bins 1 unit_gram: unknown key"),
        ("time,tea\n1,5\n", '[[bins]]\nid = "tea"\n[[bins]]\nid = "Tea"', "2 bins are called 'tea'"),
    ],
)
def test_what_cannot_be_used_gets_one_line(tmp_path, tea_layout, run, weights, layout, cause):
    (tmp_path / "w.csv").write_text(weights)
    tea_layout.write_text(layout or tea_layout.read_text())
    status, _, messages = run("baskets", "--weights", tmp_path / "w.csv", "--layout", tea_layout, "--out", tmp_path)
    assert (status, len(messages.splitlines()), cause in messages) == (2, 1, True)


def test_a_pipe_gives_results_before_it_ends(tea_layout, monkeypatch):
    class Trickle(io.RawIOBase):
        def readable(self):
            return True

        def readinto(self, buffer):
            return source.readinto(memoryview(buffer)[:500])

    source = io.BytesIO(SPELLINGS["wide"](list(zip(*signal(60, (10, -250), (50, -250)), strict=True))).encode())
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BufferedReader(Trickle())))
    monkeypatch.setattr("endcap.baskets.files._REFRESH_S", 0)
    monkeypatch.setattr("endcap.baskets.files._REFRESH_SHARE", np.inf)
    counts = []
    result = endcap.fill_baskets("-", tea_layout, on_update=lambda so_far: counts.append(len(so_far.events)))
    assert (sorted(set(counts)), told(result)) == ([0, 1, 2], [("pick_up", 1, 10), ("pick_up", 1, 50)])


def test_raw_counts_become_grams(tmp_path, run):
    random, zeros = np.random.default_rng(0), np.array([-400_000, 650_000, 90_000])

    def log(name, grams):
        counts = zeros + np.array(grams) * [365, 365, -200] + random.normal(0, 100, (len(grams), 3))
        counts[random.random(counts.shape) < 0.02] = -1
        np.savetxt(
            tmp_path / name,
            np.column_stack([np.arange(len(grams)), counts]),
            "%d",
            ",",
            header="time,a/1,a/2,b",
            comments="",
        )
        return tmp_path / name

    given = (
        "--tare",
        log("tare.csv", [[0, 0, 0]] * 40),
        "--loaded",
        log("on.csv", [[100, 400, 0]] * 30 + [[0, 0, 500]] * 30),
    )
    assert run("calibrate", *given, "--grams", 500, "--out", tmp_path / "c.json")[0] == 0
    assert json.loads((tmp_path / "c.json").read_bytes())["counts_per_gram"] == pytest.approx(
        {"a": 365, "b": -200}, rel=0.01
    )
    run(
        "calibrate",
        log("raw.csv", [[700, 300, 40]] * 99),
        "--calibration",
        tmp_path / "c.json",
        "--out",
        tmp_path / "w.csv",
    )
    assert np.abs(np.loadtxt(tmp_path / "w.csv", delimiter=",", skiprows=1)[:, 1:] - (1000, 40)).max() < 3
    status, _, messages = run("calibrate", *given[:3], given[1], "--grams", 500, "--out", tmp_path / "c.json")
    assert (status, "put the mass on it" in messages) == (2, True)


def test_calibration_format_1_still_opens(tmp_path):
    (tmp_path / "raw.csv").write_text("time,a/2,a/1\n0,465,265\n")
    endcap.convert_counts(
        tmp_path / "raw.csv", Path(__file__).parent / "formats/calibration-1.json", tmp_path / "w.csv"
    )
    assert (tmp_path / "w.csv").read_text().split() == ["time,a", "0.000,2.0"]


def test_the_demo_writes_every_result(tmp_path, run):
    assert run("demo", "baskets", "--out", tmp_path)[0] == 0
    header = (tmp_path / "events.csv").read_text().splitlines()[0]
    assert header.startswith("time,kind,bin,sku,units,grams,track,shopper,confidence")
    assert (tmp_path / "report.html").read_text(encoding="utf-8").count("<polyline") == len(BINS)
