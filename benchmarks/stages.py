"""Prints what each stage of the default adds, by switching it off, and how often an unlisted product gets a name."""

import argparse
import shutil
import tempfile
from contextlib import nullcontext
from pathlib import Path
from unittest.mock import patch

import numpy as np
from accuracy import header, row, sets_under

import endcap
from endcap.core.boxes import as_boxes, iou
from endcap.io.coco import read_labels
from endcap.io.folders import find_pictures
from endcap.shelf import naming, recognition, stages

WITHOUT = {
    "nothing": nullcontext,
    "patch matching (the vector alone ranks)": lambda: patch.object(recognition.ranked_shots, "__defaults__", (1,)),
    "box refinement": lambda: patch.object(stages, "refined_boxes", lambda readings, _: readings.boxes),
    "proportions": lambda: patch.object(naming, "_ASPECT_GAIN", 0),
    "neighbours' votes": lambda: patch.object(naming, "_NEIGHBOUR_GAIN", 0),
    "the sister check": lambda: patch.object(naming, "sister_doubt", lambda *_: 0),
}


def f1(folder):
    return endcap.evaluate(endcap.audit(folder / "photos", folder / "catalog"), folder / "truth.json").f1


def unlisted_but_named(folder):
    """Take every third product out of the catalogue; the share of their facings that still get a name."""
    with tempfile.TemporaryDirectory() as scratch:
        for number, shot in enumerate(find_pictures(folder / "catalog")):
            if number % 3:
                shutil.copy(shot, scratch)
        catalog = endcap.Catalog(scratch)
        found = {Path(photo.file).name: photo.facings for photo in endcap.audit(folder / "photos", catalog).photos}
    named = []
    for photo in read_labels(folder / "truth.json").photos:
        unlisted = photo.boxes[np.array([sku not in catalog.products for sku in photo.skus], bool)]
        named += list((iou(unlisted, as_boxes([f.box for f in found[photo.file] if f.sku])) >= 0.5).any(1))
    return float(np.mean(named))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+")
    sets = [folder for folder in sets_under(parser.parse_args().folders, "truth.json") if (folder / "catalog").is_dir()]
    for title, measure, names in (
        ("F1 without", f1, WITHOUT),
        ("Unlisted but named, without", unlisted_but_named, ["nothing", "the sister check"]),
    ):
        header(title, *(folder.name for folder in sets))
        for name in names:
            with WITHOUT[name]():
                row(name, *map(measure, sets))
