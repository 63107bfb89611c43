"""Prints the accuracy tables of docs/benchmarks.md for any folder of sets.

A set is any folder below that holds `photos/` and COCO labels in `truth.json` (with `catalog/`, names are scored;
without, packs, gaps or shelves, as the labels' category is called), or `catalog/` and `crops/<sku>/`.
"""

import argparse
import tempfile
import time
from dataclasses import replace
from pathlib import Path
from typing import get_args

import numpy as np

import endcap
from endcap.core.methods import GapMethod
from endcap.io.coco import read_labels
from endcap.io.folders import find_pictures
from endcap.io.images import read_picture, write_picture

VARIANTS = {
    "default": {},
    "greedy": {"suppression": "greedy"},
    "votes": {"method": "votes"},
    "votes+greedy": {"method": "votes", "suppression": "greedy"},
    "votes+patches": {"method": "votes", "recogniser": "patches"},
    "exemplar": {"method": "exemplar"},
    "exemplar+greedy": {"method": "exemplar", "suppression": "greedy"},
    "noisy": {},
}


def sets_under(folders, marker):
    return sorted({path.parent for folder in folders for path in folder.rglob(marker)})


def row(*cells):
    print("|", " | ".join(f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in cells), "|", flush=True)


def header(*titles):
    print()
    row(*titles)
    row(*["---"] * len(titles))


def add_noise(photos, folder):
    """Gaussian of sigma 30, then 5% salt and pepper. Saved at JPEG quality 88, under the same names."""
    random = np.random.default_rng(0)
    for path in find_pictures(photos):
        pixels = read_picture(path).pixels
        noisy = (pixels + random.normal(0, 30, pixels.shape)).clip(0, 255).astype(np.uint8)
        luck = random.random(pixels.shape[:2])
        noisy[luck < 0.025], noisy[luck > 0.975] = 0, 255
        write_picture(folder / path.name, noisy)
    return folder


def facings(sets, variants):
    header("Set", "Variant", "F1", "Precision", "Recall", "False detection chance", "Right at 0.9", "s a photo")
    for folder in sets:
        catalog = endcap.Catalog(folder / "catalog")
        for variant in variants:
            with tempfile.TemporaryDirectory() as scratch:
                photos = add_noise(folder / "photos", Path(scratch)) if variant == "noisy" else folder / "photos"
                start = time.perf_counter()
                result = endcap.audit(photos, catalog, **VARIANTS[variant])
                seconds = (time.perf_counter() - start) / len(result.photos)
            s = endcap.evaluate(result, folder / "truth.json")
            row(
                folder.name,
                variant,
                s.f1,
                s.precision,
                s.recall,
                s.false_detection_chance,
                s.confident_precision,
                seconds,
            )


def kind_of(folder):
    names = " ".join(sku for photo in read_labels(folder / "truth.json").photos for sku in photo.skus[:1]).lower()
    return "gaps" if "gap" in names else "shelves" if "shelf" in names else "facings"


def boxes(sets, gap_methods):
    """Gaps are hits from IoU 0.3."""
    header("Set", "Of", "AP", "F1", "Precision", "Recall", "False in photos with none")
    for folder in sets:
        kind = kind_of(folder)
        bare = {photo.file for photo in read_labels(folder / "truth.json").photos if not len(photo.boxes)}
        for method in gap_methods if kind == "gaps" else ["combined"]:
            result = endcap.audit(folder / "photos", gaps=method)
            photos = [
                replace(p, facings=tuple(endcap.Facing(f.box, None, f.confidence, "unknown") for f in getattr(p, kind)))
                for p in result.photos
            ]
            least_iou = 0.3 if kind == "gaps" else 0.5
            s = endcap.evaluate(endcap.Audit(tuple(photos)), folder / "truth.json", by_sku=False, least_iou=least_iou)
            false = [len(photo.facings) for photo in photos if Path(photo.file).name in bare]
            row(folder.name, f"gaps, {method}" if kind == "gaps" else kind, s.map, s.f1, s.precision, s.recall, false)


def crops(sets):
    header("Set", "Top-1", "Right at 0.9", "Share at 0.9")
    for folder in sets:
        found = endcap.identify(folder / "crops", folder / "catalog").images
        right = np.array([image.sku == Path(image.file).parent.name for image in found])
        sure = np.array([image.confidence >= 0.9 for image in found])
        row(folder.name, right.mean(), right[sure].mean() if sure.any() else None, sure.mean())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--variants", nargs="+", choices=VARIANTS, default=["default"])
    parser.add_argument("--gaps", nargs="+", choices=get_args(GapMethod), default=["combined"])
    arguments = parser.parse_args()
    labelled = sets_under(arguments.folders, "truth.json")
    if named := [folder for folder in labelled if (folder / "catalog").is_dir()]:
        facings(named, arguments.variants)
    if unnamed := [folder for folder in labelled if folder not in named and (folder / "photos").is_dir()]:
        boxes(unnamed, arguments.gaps)
    if cropped := [folder for folder in sets_under(arguments.folders, "crops") if (folder / "catalog").is_dir()]:
        crops(cropped)
