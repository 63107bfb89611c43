"""Draws all the pictures of one bay, reading each of its photos once."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from endcap.core.arrays import Pixels
from endcap.core.audit import Audit, PhotoAudit
from endcap.core.bay import Bay
from endcap.core.boxes import Box
from endcap.core.errors import BadFileError
from endcap.core.pixels import shrunk
from endcap.io.folders import distinct_stems
from endcap.io.images import jpeg_bytes, write_picture
from endcap.io.readers import Reader, from_disk
from endcap.reports.annotation import annotated
from endcap.reports.page import MOST_SHOWN
from endcap.reports.pictures import StraightPicture, discreet_photo, mask_of

GROUP_PICTURES, _JOINED_SIDE, _JPEG_SIDE = 200, 3000, 65_000
Jpegs = dict[str, bytes | None]
"""For the report, by the name of their style; None for a photo that can no longer be read."""


@dataclass(frozen=True)
class Sitter:
    number: int
    stem: str
    photo: PhotoAudit
    samples: tuple[tuple[int, Box], ...]
    """The unknown groups that it shows best, and where."""


@dataclass(frozen=True)
class Drawing:
    number: int
    bay: Bay
    sitters: tuple[Sitter, ...]
    side: int
    shows_bay: bool


def drawings(audit: Audit) -> Iterator[Drawing]:
    numbers, samples = {photo.file: number for number, photo in enumerate(audit.photos)}, _group_samples(audit)
    stems = list(distinct_stems(numbers))
    side = 1600 if len(audit.photos) <= 40 else 1000  # The report should stay small enough to forward.
    for number, bay in enumerate(audit.bays, start=1):
        rows = (numbers[view.file] for view in bay.views)
        sitters = tuple(Sitter(row, stems[row], audit.photos[row], samples.get(row, ())) for row in rows)
        yield Drawing(number, bay, sitters, side, bool(audit.compliance) or len(sitters) > 1)


def draw(drawing: Drawing, folder: Path, read: Reader = from_disk) -> Jpegs:
    jpegs, straight = Jpegs(), StraightPicture(drawing.bay, _JOINED_SIDE if len(drawing.sitters) > 1 else drawing.side)
    for view, sitter in zip(drawing.bay.views, drawing.sitters, strict=True):
        try:
            small = _draw_photo(sitter, shrunk(discreet_photo(sitter.photo, read), _JPEG_SIDE), drawing.side, folder)
        except BadFileError:
            jpegs[f"p{sitter.number}"] = None
            continue
        if sitter.number < MOST_SHOWN:
            jpegs[f"p{sitter.number}"] = jpeg_bytes(small, 72)
        straight.add(view, small)
    write_picture(folder / "straightened" / f"bay-{drawing.number}.jpg", straight.pixels)
    if drawing.shows_bay and drawing.number <= MOST_SHOWN:
        jpegs[f"b{drawing.number}"] = jpeg_bytes(shrunk(straight.pixels, drawing.side), 72)
    return jpegs


def _draw_photo(sitter: Sitter, pixels: Pixels, side: int, folder: Path) -> Pixels:
    photo, small = sitter.photo, shrunk(pixels, side)
    write_picture(folder / "annotated" / f"{sitter.stem}.annotated.jpg", annotated(pixels, photo))
    for group, box in sitter.samples:
        x0, y0, x1, y1 = (int(edge * pixels.shape[1] / photo.width) for edge in box)
        write_picture(folder / "unknown" / f"group-{group}.sample.jpg", pixels[y0 : y1 + 1, x0 : x1 + 1])
    gaps = mask_of(tuple(gap.outline for gap in photo.gaps), photo, small)
    write_picture(folder / "gap-masks" / f"{sitter.stem}.png", gaps)
    return small


def _group_samples(audit: Audit) -> dict[int, tuple[tuple[int, Box], ...]]:
    """By photo, the clearest facing of each of the largest groups."""
    best: dict[int, tuple[float, int, Box]] = {}
    for number, photo in enumerate(audit.photos):
        for facing in photo.facings:
            if facing.group is not None and facing.group <= GROUP_PICTURES:
                x0, y0, x1, y1 = facing.box
                sample = (x1 - x0) * (y1 - y0) * facing.confidence**4, number, facing.box
                best[facing.group] = max(sample, best.get(facing.group, sample))
    samples: dict[int, tuple[tuple[int, Box], ...]] = {}
    for group, (_, number, box) in best.items():
        samples[number] = (*samples.get(number, ()), (group, box))
    return samples
