"""Prints the tables of docs/methods.md for the two methods that train on a catalogue, with each component left out.

Sets are laid out as for accuracy.py. Models are trained into --models, and those already there are used again.
"""

import argparse
import os
import time
from contextlib import nullcontext
from itertools import product
from pathlib import Path
from unittest.mock import patch

import cv2
import numpy as np
from accuracy import header, row

import endcap
from endcap.catalog.trained import trained_model
from endcap.core.audit import PhotoAudit
from endcap.core.boxes import as_boxes
from endcap.io.folders import find_pictures
from endcap.io.images import read_picture
from endcap.shelf import fcn, parts, pyramid
from endcap.shelf.suppression import greedy
from endcap.training.catalog_recipes import train_fcn, train_parts

WINDOW_SHARES, WINDOW_ASPECTS = (0.12, 0.25, 0.5), (0.35, 0.5, 0.7, 1, 1.4)
PARTS_VARIANTS = {
    "whole": {},
    "no decoder": {"decoder": False},
    "ordinary dropout": {"deterministic_dropout": False},
    "plain": {"decoder": False, "deterministic_dropout": False},
}


def trained(folder, method, models, **options):
    """The set's catalogue, with a model in a cache of its own."""
    os.environ["ENDCAP_CACHE"] = str(models)
    catalog = endcap.Catalog(folder / "catalog")
    try:
        trained_model(catalog, method)
    except endcap.EndcapError:
        start = time.process_time()
        {"fcn": train_fcn, "parts": train_parts}[method](catalog, **options)
        print(f"Training {method} on {folder.name} took {time.process_time() - start:.0f} s of CPU time")
    return catalog


def mean_of(levels):
    rows, columns = levels[0].centres.shape[1:]
    by_kind = zip(*(vars(level).values() for level in levels), strict=True)
    return pyramid.Maps(*(np.mean([pyramid.resampled(part, columns, rows) for part in kind], 0) for kind in by_kind))


def components(localiser, photo, merge, threshold):
    """The paper's boxes: each connected component of each class's map, scored by its mean."""
    classes = localiser.refined(merge(pyramid.pyramid(photo, localiser.fcn))).classes
    cell = np.tile(np.divide(photo.shape[:2], classes.shape[1:])[::-1], 2)
    for number, chances in enumerate(classes[1:]):
        count, labels, stats, _ = cv2.connectedComponentsWithStats((chances > threshold).astype(np.uint8))
        for label in range(1, count):
            x, y, width, height = stats[label, :4]
            yield [x, y, x + width, y + height] * cell, number, chances[labels == label].mean()


def sliding_windows(localiser, photo):
    """The paper's baseline. Stretching the photo makes each of the classifier's cells one window of a wanted shape."""
    size, found = np.array(photo.shape[1::-1]), []
    for share, aspect in product(WINDOW_SHARES, WINDOW_ASPECTS):
        window = share * np.sqrt(size.prod() * np.array([aspect, 1 / aspect]))
        classes = pyramid.level(photo, localiser.fcn, size / window * pyramid.PACK_PX * np.sqrt([0.7, 1 / 0.7])).classes
        for number, y, x in np.argwhere(classes[1:] > 0.5):
            middle = (np.array([x, y]) + 0.5) * size / classes.shape[:0:-1]
            found.append(([*(middle - window / 2), *(middle + window / 2)], number, classes[number + 1, y, x]))
    boxes, scores = as_boxes([box for box, _, _ in found]), np.array([score for _, _, score in found])
    return [found[kept] for kept in greedy(boxes, scores, scores)]


def audit_by(find, photos, catalog, *settings):
    model = trained_model(catalog, "fcn")
    localiser, audited = fcn.Localiser(model), []
    for path in find_pictures(photos):
        picture = read_picture(path)
        zoom = picture.width / picture.pixels.shape[1]
        facings = [
            endcap.Facing(tuple(np.multiply(box, zoom)), model.skus[number], float(score), "named")
            for box, number, score in find(localiser, picture.pixels, *settings)
        ]
        audited.append(PhotoAudit(str(path), picture.width, picture.height, tuple(facings)))
    return endcap.Audit(tuple(audited))


def shelves(folder, models, with_parts):
    catalog, photos = trained(folder, "fcn", models / "whole"), folder / "photos"

    def report(variant, audit, conv_ae=True):
        start = time.process_time()
        with nullcontext() if conv_ae else patch.object(fcn.Localiser, "refined", lambda _, maps: maps):
            found = audit()
        seconds = (time.process_time() - start) / len(found.photos)
        loose, tight = (endcap.evaluate(found, folder / "truth.json", least_iou=least) for least in (0.1, 0.5))
        row(
            folder.name, variant, loose.map, loose.map_11_point, tight.map, tight.f1, tight.confident_precision, seconds
        )

    report("fcn", lambda: endcap.audit(photos, catalog, method="fcn"))
    report("no ConvAE", lambda: endcap.audit(photos, catalog, method="fcn"), conv_ae=False)
    report("components", lambda: audit_by(components, photos, catalog, pyramid.merged, 0.5))
    report("components, no ConvAE", lambda: audit_by(components, photos, catalog, pyramid.merged, 0.5), conv_ae=False)
    report("mean, components, no ConvAE", lambda: audit_by(components, photos, catalog, mean_of, 0.15), conv_ae=False)
    report("sliding windows", lambda: audit_by(sliding_windows, photos, catalog))
    report("default", lambda: endcap.audit(photos, catalog))
    if with_parts:
        trained(folder, "parts", models / "whole")
        report("recogniser parts", lambda: endcap.audit(photos, catalog, recogniser="parts"))


def crops(folder, models, variants):
    def report(variant, catalog):
        start = time.process_time()
        found = endcap.identify(folder / "crops", catalog, method="parts").images
        seconds = (time.process_time() - start) / len(found)
        right = np.array([image.sku == Path(image.file).parent.name for image in found])
        sure = np.array([image.confidence >= 0.9 for image in found])
        row(folder.name, variant, right.mean(), right[sure].mean() if sure.any() else None, sure.mean(), seconds)

    for variant in variants:
        catalog = trained(folder, "parts", models / variant, **PARTS_VARIANTS[variant])
        if variant == "whole":
            report("parts", catalog)
        with patch.object(parts, "_PART_WEIGHT", 0):
            report(f"object level, {variant}", catalog)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", type=Path, nargs="+")
    parser.add_argument("--models", type=Path, required=True)
    parser.add_argument("--variants", nargs="+", choices=PARTS_VARIANTS, default=list(PARTS_VARIANTS))
    parser.add_argument("--parts-on-shelves", action="store_true", help="Also score `audit --recogniser parts`.")
    arguments = parser.parse_args()
    if photographed := [folder for folder in arguments.sets if (folder / "photos").is_dir()]:
        header("Set", "Variant", "mAP at 0.1", "11-point", "mAP at 0.5", "F1 at 0.5", "Right at 0.9", "CPU s a photo")
        for folder in photographed:
            shelves(folder, arguments.models, arguments.parts_on_shelves)
    if cropped := [folder for folder in arguments.sets if (folder / "crops").is_dir()]:
        header("Set", "Variant", "Top-1", "Right at 0.9", "Share at 0.9", "CPU s an image")
        for folder in cropped:
            crops(folder, arguments.models, arguments.variants)
