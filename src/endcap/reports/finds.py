"""Marks in each photo what a shopper asked for."""

from pathlib import Path

import cv2
import numpy as np

from endcap.io.folders import PathLike, distinct_stems
from endcap.io.images import write_picture
from endcap.reports.pictures import discreet_photo
from endcap.shelf.finding import Finds


def write_finds(finds: Finds, out: PathLike) -> list[Path]:
    """A copy of each photo that holds a find, dimmed everywhere else, with a frame in black and yellow."""
    files = {place.file for place in finds.places}
    photos, paths = [photo for photo in finds.audit.photos if photo.file in files], []
    for photo, stem in zip(photos, distinct_stems(photo.file for photo in photos), strict=True):
        pixels = discreet_photo(photo)
        boxes = np.array([box for place in finds.places if place.file == photo.file for box in place.boxes])
        marked, line = cv2.convertScaleAbs(pixels, alpha=0.4), max(2, max(pixels.shape) // 300)
        for x0, y0, x1, y1 in (boxes * pixels.shape[1] / photo.width).astype(int).tolist():
            marked[y0:y1, x0:x1] = pixels[y0:y1, x0:x1]
            cv2.rectangle(marked, (x0, y0), (x1, y1), (0, 0, 0), 2 * line)
            cv2.rectangle(marked, (x0, y0), (x1, y1), (255, 230, 0), line)
        paths.append(Path(out) / f"{stem}.found.jpg")
        write_picture(paths[-1], marked)
    return paths
