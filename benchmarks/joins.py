"""Prints how the counts of a photo compare with those of its shuffled, warped, overlapping parts under `bay=True`."""

import argparse
import tempfile
from collections import Counter
from itertools import product
from pathlib import Path

import numpy as np
from accuracy import header, row, sets_under

import endcap
from endcap.core.boxes import as_boxes, corners
from endcap.core.pixels import cut
from endcap.io.folders import find_pictures
from endcap.io.images import read_picture, write_picture

OVERLAP, WARP = 0.3, 0.04


def write_parts(pixels, count, folder, random):
    """Each part overlaps the next by about 30%, and has its own corners, zoom and brightness."""
    whole = np.array(pixels.shape[1::-1])
    grid = np.array([count // 2, 2] if whole[0] > whole[1] else [2, count // 2])
    size = whole / (grid - (grid - 1) * OVERLAP)
    for name, place in zip(random.permutation(count), product(*map(range, grid)), strict=True):
        start = place * size * (1 - OVERLAP)
        frame = corners(as_boxes([*start, *(start + size)]))[0]
        inner = (frame > 1) & (frame < whole - 1)  # Together they still cover the whole photo.
        frame = frame + inner * size * random.uniform(-WARP, WARP, (4, 2))
        picture = cut(pixels, frame, *(size * random.uniform(0.9, 1.1)).astype(int).tolist())
        write_picture(folder / f"{name}.jpg", (picture * random.uniform(0.85, 1.1)).clip(0, 255).astype(np.uint8))


def compared(folder, most_photos):
    catalog = endcap.Catalog(folder / "catalog") if (folder / "catalog").is_dir() else None
    tallies, random = {4: Counter(), 8: Counter()}, np.random.default_rng(0)
    for file in find_pictures(folder / "photos")[:most_photos]:
        whole = endcap.audit(file, catalog)
        for count, tally in tallies.items():
            with tempfile.TemporaryDirectory() as scratch:
                write_parts(read_picture(file).pixels, count, Path(scratch), random)
                parts = endcap.audit(scratch, catalog, bay=True)
            tally.update(photos=1, joined=int(len(parts.bays) == 1))
            if len(parts.bays) == 1:
                ours, theirs = Counter(parts.facing_counts), Counter(whole.facing_counts)
                tally.update(facings=len(whole.facings), off=abs(len(parts.facings) - len(whole.facings)))
                tally.update(named=theirs.total(), named_off=abs(ours.total() - theirs.total()))
                tally.update(sku_off=(ours - theirs).total() + (theirs - ours).total())
    return tallies


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--photos", type=int, default=4, help="how many of each set")
    arguments = parser.parse_args()
    header("Set", "Parts", "Joined", "Facings", "Count off by", "Named count off by", "Product counts off by")
    for folder in sets_under(arguments.folders, "photos"):
        for count, t in compared(folder, arguments.photos).items():
            errors = [
                t[off] / t[of] if t[of] else None
                for off, of in (("off", "facings"), ("named_off", "named"), ("sku_off", "named"))
            ]
            row(folder.name, count, f"{t['joined']} of {t['photos']}", t["facings"], *errors)
