"""Prints how well planogram faults are found in real photos that are edited to have them.

Each photo's own audit is its planogram. Then one pack is removed, two are swapped and one is squeezed into a row.
"""

import argparse
import random
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
from accuracy import header, row, sets_under

import endcap
from endcap.core.boxes import as_boxes, iou, share_inside
from endcap.core.pixels import stretched
from endcap.io.folders import find_pictures
from endcap.io.images import read_picture, write_picture


def part(pixels, box):
    x0, y0, x1, y1 = np.round(box).astype(int)
    return pixels[y0:y1, x0:x1]


def paste(pixels, box, picture):
    part(pixels, box)[:] = stretched(picture, *part(pixels, box).shape[1::-1])


def shape(facing):
    return np.log(np.subtract(facing.box[2:], facing.box[:2]))


def edited(original, photo, dice):
    """The edited pixels, and each fault's kind and box. Edits keep clear of each other."""
    pixels, faults = original.copy(), []
    stacked = {(f.shelf, f.position) for f in photo.facings if f.tier != 1}
    free = [f for f in photo.facings if f.sku and f.confidence > 0.8 and (f.shelf, f.position) not in stacked]
    dice.shuffle(free)

    def take(*facings):
        free[:] = [f for f in free if all(f.shelf != t.shelf or abs(f.position - t.position) > 1 for t in facings)]

    places = {(f.shelf, f.position): f for f in free}
    runs = [[places.get((f.shelf, f.position + step)) for step in range(5)] for f in free]
    runs = [run for run in runs if all(run) and np.ptp([f.box[3] for f in run]) < 0.1 * np.exp(shape(run[0])[1])]
    for run in runs[:1]:
        x0, y0, x1, y1 = run[0].box[0], min(f.box[1] for f in run), run[-1].box[2], max(f.box[3] for f in run)
        cut, width = run[2].box[0], (x1 - x0) / 6
        for stranger in [
            f for f in free if f.sku not in {r.sku for r in run} and abs(shape(f) - shape(run[2])).max() < 0.3
        ][:1]:
            left = x0 + (cut - x0) * 5 / 6
            paste(pixels, (x0, y0, left, y1), part(original, (x0, y0, cut, y1)))
            paste(pixels, (left + width, y0, x1, y1), part(original, (cut, y0, x1, y1)))
            paste(pixels, (left, y0, left + width, y1), part(original, stranger.box))
            faults.append(("insert", (left, y0, left + width, y1)))
            take(*run)
    for a, b in [(a, b) for a in free for b in free if a.sku != b.sku and abs(shape(a) - shape(b)).max() < 0.2][:1]:
        paste(pixels, a.box, part(original, b.box))
        paste(pixels, b.box, part(original, a.box))
        faults += [("swap", a.box), ("swap", b.box)]
        take(a, b)
    for facing in free[:1]:
        hole = part(pixels, facing.box)
        shade = np.linspace(dice.uniform(10, 60), dice.uniform(30, 130), len(hole))[:, None, None]
        hole[:] = (shade + np.random.default_rng(0).normal(0, 3, hole.shape)).clip(0, 255)
        faults.append(("remove", facing.box))
    return pixels, faults


def reported(result):
    """The box in the photo of each faulty facing; one with no place in it gets an empty box."""
    found = result.compliance
    spots = [p.spot for p in found.positions if p.status in ("empty", "wrong_product")] + [e.spot for e in found.extras]
    return as_boxes([result.bays[0].photographed(spot.box)[1] if spot else (0, 0, 0, 0) for spot in spots])


def matched(faults, claims):
    true = as_boxes([box for _, box in faults])
    return (iou(true, claims) > 0.3) | (share_inside(claims, true).T > 0.4)


def tally(folder, rounds, scratch):
    catalog, counts = endcap.Catalog(folder / "catalog"), Counter()
    files = find_pictures(folder / "photos")
    for file in files:
        whole, original = endcap.audit(file, catalog), read_picture(file).pixels
        if not whole.facing_counts:
            continue
        endcap.write_planogram(whole, scratch / "plan.csv")
        for seed in range(max(1, rounds // len(files))):
            pixels, faults = edited(original, whole.photos[0], random.Random(f"{file.name} {seed}"))
            write_picture(scratch / "edited.jpg", pixels)
            claims = reported(
                endcap.check(endcap.audit(scratch / "edited.jpg", catalog), scratch / "plan.csv", catalog)
            )
            hits = min(matched(faults, claims).any(axis).sum() for axis in (0, 1))
            counts.update(true=len(faults), claimed=len(claims), hits=int(hits))
    return counts


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--rounds", type=int, default=20, help="edited photos a set")
    arguments = parser.parse_args()
    header("Set", "Faults", "Found", "Precision")
    with tempfile.TemporaryDirectory() as scratch:
        for folder in sets_under(arguments.folders, "catalog"):
            counts = tally(folder, arguments.rounds, Path(scratch))
            row(
                folder.name,
                counts["true"],
                counts["hits"] / max(counts["true"], 1),
                counts["hits"] / max(counts["claimed"], 1),
            )
