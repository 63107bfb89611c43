"""Prints the tracking and smart-shelf tables of docs/benchmarks.md, by whole commands and an outside scorer.

A set is a folder with `video.mp4` and `camera.toml`, or with `weights.csv`, `tracks.csv`, `shelf.toml` and `truth.csv`.
"""

import argparse
import csv
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from accuracy import header, row, sets_under
from speed import timed

METHODS = {"reach": []} | {
    f"pack-rmpf, {points}": ["--method", "pack-rmpf", "--points", points] for points in ("both", "box", "wrists")
}


def scored(scorer, *arguments):
    return json.loads(subprocess.check_output([sys.executable, scorer, *arguments]))


def videos(sets, scorer, out):
    header("Set", "Frames a second", "Peak MB", "Tracks", "Crossings", "Visits, s")
    for folder in sets:
        seconds, megabytes = timed("track", folder / "video.mp4", "--camera", folder / "camera.toml", "--out", out)
        frames, truth = json.loads((out / "recording.json").read_bytes())["frames"], folder / "truth.json"
        tracks = (folder / "gt").is_dir() and scored(scorer, "tracks", folder / "gt/gt.txt", out / "mot.txt")
        counted = "events" in json.loads(truth.read_bytes()) and scored(
            scorer, "crossings", truth, out / "crossings.csv"
        )
        with (out / "visits.csv").open() as file:
            dwells = [round(float(visit["dwell_s"]), 1) for visit in csv.DictReader(file)]
        row(folder.name, round(frames / seconds), megabytes, tracks or "", counted or "", "" if counted else dwells)


def shelves(sets, scorer, out):
    header("Set", "Method", "Event F1", "Right shopper", "Cross-location", "Exact baskets", "s")
    for folder in sets:
        given = (
            "--weights",
            folder / "weights.csv",
            "--tracks",
            folder / "tracks.csv",
            "--layout",
            folder / "shelf.toml",
        )
        for name, options in METHODS.items():
            seconds, _ = timed("baskets", *given, *options, "--out", out)
            row(
                folder.name,
                name,
                *scored(scorer, "baskets", folder / "truth.csv", out / "events.csv").values(),
                seconds,
            )


def write_day(hours, out, bins):
    """10 readings a second, with an event a bin each 10 minutes and 0.03% error words. Ten minutes repeat."""
    random = np.random.default_rng(0)
    (out / "shelf.toml").write_text(
        "".join(f'[[bins]]\nid = "b{n}"\nsku = "p{n}"\nunit_grams = 200\n' for n in range(bins))
    )
    taken = np.arange(6000)[:, None] > random.integers(100, 5900, bins)
    halves = [
        (4000 - 200 * level + random.normal(0, 1.5, level.shape)).round(1).astype(str) for level in (taken, ~taken)
    ]
    lines = [",".join(np.where(random.random(bins) < 3e-4, "ERROR", cells)) for half in halves for cells in half]
    with (out / "day.csv").open("w") as file:
        file.write(",".join(["time", *(f"b{n}" for n in range(bins))]) + "\n")
        file.writelines(f"{1_790_000_000 + n / 10:.1f},{lines[n % len(lines)]}\n" for n in range(round(hours * 36_000)))


def long_day(hours, out, bins=350):
    write_day(hours, out, bins)
    header("Hours", "Bins", "s", "Peak MB", "Events")
    cost = timed("baskets", "--weights", out / "day.csv", "--layout", out / "shelf.toml", "--out", out)
    row(hours, bins, *cost, len((out / "events.csv").read_text().splitlines()) - 1)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="*")
    parser.add_argument("--scorer", type=Path, help="a script run as SCRIPT tracks|crossings|baskets TRUTH FOUND")
    parser.add_argument("--hours", type=float, help="also time a simulated log of 350 bins that is this long")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for marker, table in (("video.mp4", videos), ("truth.csv", shelves)):
            if sets := sets_under(arguments.folders, marker):
                table(sets, arguments.scorer, Path(scratch))
        if arguments.hours:
            long_day(arguments.hours, Path(scratch))
