"""Depth cameras and re-identification: on the real sets, on drawn scenes that no network was trained on, and timed.

python benchmarks/depth.py real DATA --scorer score.py
python benchmarks/depth.py heads|crowds|hands|looks|speed
"""

import argparse
import csv
import gzip
import json
import subprocess
import sys
import tempfile
import time
from collections import Counter, defaultdict
from pathlib import Path

import cv2
import numpy as np
from scipy.optimize import linear_sum_assignment

import endcap
from endcap.core.progress import silent
from endcap.io.images import read_picture
from endcap.models.features import describe, fitted
from endcap.shoppers.appearance import CameraBias, angled_looks, overhead_looks, unit, with_depth_channel
from endcap.shoppers.camera import Camera, Line
from endcap.shoppers.depth.background import floor_under
from endcap.shoppers.depth.heads import HeadFinder
from endcap.shoppers.following import Following
from endcap.shoppers.tracking import traffic_from
from endcap.shoppers.wrists import advance
from endcap.synthetic.chance import Dice
from endcap.synthetic.overhead.casting import Sight
from endcap.synthetic.overhead.demo import draw_store
from endcap.synthetic.overhead.films import Film
from endcap.synthetic.overhead.people import Figure
from endcap.synthetic.overhead.scripts import crush, shopper, wall_before, wishes
from endcap.synthetic.overhead.sensors import Sensor, mounted
from endcap.synthetic.overhead.stills import Doorway, crowd
from endcap.synthetic.overhead.things import Shelving

METHODS = "network", "water-filling"


def real(data, scorer):
    def score(*arguments):
        return json.loads(subprocess.check_output([sys.executable, scorer, *arguments]))

    with tempfile.TemporaryDirectory() as scratch:
        for name, radius in ("gotpd", "12"), ("padova", "50"):
            for method in METHODS:
                folder, out = data / "depth" / name, Path(scratch, "heads.csv")
                run("heads", folder / "depth", "--camera", folder / "camera.toml", "--method", method, "--out", out)
                print("heads", name, method, score("heads", folder / "heads.csv", out, radius))
        for folder in data / "depth" / "gotpd", data / "depth" / "oak-door":
            run("track", folder / "depth", "--camera", folder / "camera.toml", "--out", scratch)
            print("crossings", folder.name, score("crossings", folder / "truth.json", Path(scratch, "crossings.csv")))

    files = sorted((data / "people" / "pku-reid").glob("*.jpg"))
    crops, first = [read_picture(file).pixels for file in files], np.array(["_c1_" in file.name for file in files])
    people, looks = np.array([file.name[:3] for file in files]), in_batches(angled_looks, crops)
    for name, seen in ("as they are", looks.copy()), ("less each camera's bias", looks):
        for side in (first, ~first) if seen is looks else ():
            bias = CameraBias()
            for row in np.random.default_rng(0).permutation(np.flatnonzero(side)):
                looks[row] = bias.removed_from(looks[row])
        ways = [cmc(seen[side] @ seen[~side].T, people[side], people[~side]) for side in (first, ~first)]
        print(f"pku-reid, one picture against the other camera's, {name}:", np.mean(ways, 0).round(3))
    tracks = [unit(looks[side].reshape(len(set(people)), -1, looks.shape[1]).sum(1)) for side in (first, ~first)]
    print("pku-reid, each person's pictures averaged:", cmc(tracks[0] @ tracks[1].T, *[np.unique(people)] * 2))

    files = sorted((data / "depth" / "padova" / "crops").glob("*.jpg"))
    crops, people = [read_picture(file).pixels for file in files], np.array([file.name[0] for file in files])
    for name, looks in ("VRAI-Net 3", overhead_looks(crops)), ("pretrained and colour", baseline_looks(crops)):
        print(
            "padova crops, each against the rest,", name, cmc(looks @ looks.T - 9 * np.eye(len(crops)), people, people)
        )

    folder, gaps = data / "people" / "merl-pose-actions", defaultdict(list)
    with gzip.open(folder / "poses.csv.gz", "rt") as poses, (folder / "clips.csv").open() as clips:
        for row in csv.DictReader(poses):
            gaps[row["clip"]].append([float(row[hand] or "nan") for hand in ("l_wrist_y", "r_wrist_y")])
        moves = [clip for clip in csv.DictReader(clips) if clip["action"] in ("reach", "retract")]
    right = [(advance(np.array(gaps[clip["clip"]])) > 0) == (clip["action"] == "reach") for clip in moves]
    print(f"merl, reach against retract: {np.mean(right):.3f} of {len(right)}")


def heads(count):
    totals = defaultdict(lambda: np.zeros(5))
    for seed in range(count or 120):
        scene = crowd(Dice(seed), 3)
        floor = floor_under(scene.depth.astype(np.float32), scene.floor.focal_px, "drawn")
        heights, truth = floor.heights(scene.depth.astype(np.float32)), scene.heads > 0
        areas = np.bincount(scene.heads.ravel())[1:]
        whole = set(np.flatnonzero(areas > 0.4 * np.median(areas[areas > 0])) + 1)
        for method in METHODS:
            finder = HeadFinder(floor, method)
            mask, (xs, ys) = finder.mask(heights), finder(heights).centres.round().astype(int).T
            hit = scene.heads[ys, xs]
            claimed = sum(head == 0 or head in whole for head in hit)
            counts = (
                2 * (mask & truth).sum(),
                mask.sum() + truth.sum(),
                2 * len(whole & set(hit)),
                claimed + len(whole),
                1,
            )
            for kind in "all", scene.sensor.kind:
                totals[method, kind] += counts
    for key, (shared, pixels, hits, claims, frames) in sorted(totals.items()):
        print(*key, f"Dice {shared / pixels:.3f}, F1 {hits / claims:.3f}, {frames:.0f} frames")


def crowds(count):
    totals, line = Counter(), Line(name="door", points=((160, 0), (160, 239)), inward=(1, 0))
    for seed in range(count or 12):
        dice = Dice(seed)
        floor = mounted(dice, 2900, 3800, 0.1)
        width_mm = min(2000, 170 / floor.pixels_per_mm(1800))
        film = Film(Sight.of_floor(floor, dice), Sensor.chosen(dice), crush(dice, 3, width_mm, 12), 12, colour=False)
        true = []
        for actor in film.actors:
            times, xs, _ = actor.head_path(floor).T
            if (xs[0] - 160) * (xs[-1] - 160) < 0:
                true.append((times[np.abs(xs - 160).argmin()], "in" if xs[-1] > 160 else "out"))
        found = [(c.time_s, c.direction) for c in filmed(film, Camera(view="overhead", lines=(line,))).crossings]
        pairs = paired([[abs(a[0] - b[0]) + 9 * (a[1] != b[1]) for b in found] for a in true], 0.5)
        missed = [one for row, one in enumerate(true) if row not in pairs and 1 < one[0] < 11]
        false = [one for column, one in enumerate(found) if column not in pairs.values() and 1 < one[0] < 11]
        totals.update(true=sum(1 < one[0] < 11 for one in true), missed=len(missed), false=len(false))
        finder = HeadFinder(floor)
        for row in range(90, 120, 6):
            mask, truth = finder.mask(floor.heights(film.depth(row))), film.sight(row).heads > 0
            totals.update(shared=2 * (mask & truth).sum(), pixels=mask.sum() + truth.sum())
        here = sum(a.path[0, 0] <= 6 <= a.path[-1, 0] and abs(a.pose(6).place_xy[0]) < 1500 for a in film.actors)
        totals.update(people=here, square_metres=3 * width_mm / 1000)
    print(f"{totals['true']} crossings, {totals['missed']} missed, {totals['false']} false;", end=" ")
    print(
        f"Dice {totals['shared'] / totals['pixels']:.3f}; {totals['people'] / totals['square_metres']:.1f} people a m2"
    )


def hands(count):
    outcomes, totals = Counter(), Counter()
    for seed in range(count or 40):
        film, camera = aisle(Dice(seed))
        acts, reaches = [act for actor in film.actors for act in actor.acts], filmed(film, camera).reaches
        costs = [
            [abs(act.time_s - r.time_s) + abs(act.reacher.along_mm / 1600 - r.along) * 5 for r in reaches]
            for act in acts
        ]
        pairs = paired(costs, 1.5)
        outcomes.update(
            (act.kind, reaches[pairs[row]].kind if row in pairs else "missed") for row, act in enumerate(acts)
        )
        outcomes.update(("nothing", reach.kind) for column, reach in enumerate(reaches) if column not in pairs.values())
        owners, boards = [n for n, actor in enumerate(film.actors) for _ in actor.acts], camera.walls[0].shelves_mm
        tracks = Counter((owners[row], reaches[column].track) for row, column in pairs.items())
        for row, reach in ((row, reaches[column]) for row, column in pairs.items()):
            spots = (acts[row].reacher.along_mm / 1600, acts[row].reacher.height_mm), (reach.along, reach.height_mm)
            places = {(int(along * 4), sum(height > board - 30 for board in boards)) for along, height in spots}
            mostly = (
                max((k for k in tracks if k[n] == key), key=tracks.get)
                for n, key in enumerate((owners[row], reach.track))
            )
            totals.update(
                found=1,
                place=len(places) == 1,
                shopper=bool(reach.track) and set(mostly) == {(owners[row], reach.track)},
            )
        totals.update(true=len(acts), claimed=len(reaches))
    right = sum(number for (true, found), number in outcomes.items() if true == found)
    print(f"right of true {right / totals['true']:.3f}, of claimed {right / totals['claimed']:.3f};", dict(totals))
    print({" as ".join(key): number for key, number in sorted(outcomes.items())})


def aisle(dice):
    """Two people at once at a 1.6 m shelf, under a camera that sees all of it."""
    floor, sensor = mounted(dice, 2900, 3400, 0.08), Sensor.chosen(dice)
    shelving = Shelving.chosen(
        dice, dice.choice([-1, 1]) * np.pi / 2 + dice.gauss(0, 0.05), dice.uniform(300, 450), 1600
    )
    actors = []
    for start_s, positions in (0, range(3, 4)), (1.6, range(2)):
        figure = Figure.chosen(dice)
        wants, staff = wishes(dice, figure, shelving, positions), dice.chance(0.15)
        actors.append(
            shopper(dice, figure, shelving, start_s, [("refill" if staff else kind, *at) for kind, *at in wants])
        )
    room = Sight.of_floor(floor, dice).with_solids(shelving.solids(), sensor.light)
    film = Film(room, sensor, actors, max(actor.path[-1, 0] for actor in actors))
    return film, Camera(view="overhead", walls=(wall_before("shelf", shelving, floor),))


def looks(count):
    """Each person passes under two of 50 cameras, and five frames of a pass are averaged, as a track's are."""
    dice, people = Dice(0), np.arange(count or 1000)
    doorways, figures = [Doorway(dice) for _ in range(50)], [Figure.chosen(dice) for _ in people]
    crops = [doorway.crop(figure, dice) for figure in figures for doorway in dice.sample(doorways, 2) for _ in range(5)]
    for name, describer in ("VRAI-Net 3", overhead_looks), ("pretrained, colour and height", baseline_looks):
        vectors = in_batches(describer, crops).reshape(len(people), 2, 5, -1)
        for what, seen in ("one frame", vectors[:, :, 0]), ("a pass", unit(vectors.sum(2))):
            likeness = seen[:, 0] @ seen[:, 1].T
            same, best_other = np.diag(likeness), (likeness - 9 * np.eye(len(people))).max(1)
            print(
                name,
                what,
                cmc(likeness, people, people),
                np.quantile([same, best_other], (0.05, 0.5, 0.95), 1).T.round(2).tolist(),
            )


def speed(_):
    with tempfile.TemporaryDirectory() as scratch:
        folder = draw_store(Path(scratch)).parent
        for appearance in False, False, True:
            began = time.perf_counter()
            camera = endcap.follow(folder / "aisle", folder / "aisle.toml", appearance=appearance)
            steps = sum(1 for _ in camera)
            print(f"Python, appearance {appearance}: {steps / (time.perf_counter() - began):.0f} frames/s of {steps}")
        began = time.perf_counter()
        run("baskets", "--video", folder / "aisle", "--camera", folder / "aisle.toml", "--out", folder / "out")
        print(f"endcap baskets: {steps / (time.perf_counter() - began):.0f} frames/s")
        dice, floor = Dice(0), mounted(Dice(0), 3200, 3200)
        Film(Sight.of_floor(floor, dice), Sensor.chosen(dice), crush(dice, 3, 1800, 15), 15, False).write(
            folder / "crush"
        )
        began = time.perf_counter()
        endcap.track(folder / "crush", folder / "door.toml")
        print(f"Python, three people a square metre: {150 / (time.perf_counter() - began):.0f} frames/s")


def baseline_looks(crops):
    """The shelf recogniser's pretrained vector, and histograms of head and shoulders, without the floor; and height."""
    pictures, counts, turns = [], [], []
    for crop in map(with_depth_channel, crops):
        crown, middle = np.quantile(crop[26:38, 26:38, 3], 0.9), np.hypot(*(np.indices((64, 64)) - 31.5))
        below = crown - crop[..., 3].astype(float)
        head, body = (
            ((below < 17) & (middle < 14), (below < 60) & (below >= 17)) if crown else (middle < 9, middle < 22)
        )
        pictures.append(fitted(crop[..., :3] * (head | body)[..., None]))
        bins = [0, 1, 2], [5] * 3, [0, 256] * 3
        counts.append([cv2.calcHist([crop], bins[0], part.view(np.uint8), *bins[1:]).ravel() for part in (head, body)])
        turns.append([np.cos(crown / 15), np.sin(crown / 15)])
    return unit(np.hstack([unit(describe(pictures).vectors), *unit(np.sqrt(counts)).swapaxes(0, 1), turns]))


def filmed(film, camera):
    return traffic_from(Following(film, camera, None, False, silent))[0]


def paired(costs, limit):
    costs = np.array(costs, ndmin=2)
    return {r: c for r, c in zip(*linear_sum_assignment(costs.clip(max=limit)), strict=True) if costs[r, c] < limit}


def cmc(likeness, asked, known):
    """The share of queries whose person is among the first 1 to 5 people."""
    by_person = np.column_stack([likeness[:, known == person].max(1) for person in np.unique(known)])
    ranks = (by_person > by_person[np.arange(len(asked)), np.searchsorted(np.unique(known), asked)][:, None]).sum(1)
    return (ranks[:, None] <= np.arange(5)).mean(0).round(3)


def in_batches(describer, crops):
    return np.vstack([describer(crops[start : start + 32]) for start in range(0, len(crops), 32)])


def run(*arguments):
    subprocess.run(["endcap", *arguments], check=True, capture_output=True)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (heads, crowds, hands, looks, speed)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["real", *parts])
    parser.add_argument("data", type=Path, nargs="?")
    parser.add_argument("--scorer", type=Path)
    parser.add_argument("--count", type=int, help="How many scenes or people.")
    given = parser.parse_args()
    real(given.data, given.scorer) if given.part == "real" else parts[given.part](given.count)
