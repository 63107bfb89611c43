"""The heads in a folder of depth frames, each frame taken alone."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from endcap.core.methods import ensure_choice
from endcap.core.product import Problem
from endcap.core.progress import Progress, silent
from endcap.core.threads import each
from endcap.io.depth import DepthFolder, frame_number
from endcap.io.folders import PathLike
from endcap.shoppers.camera import Camera, camera_from
from endcap.shoppers.depth.background import farthest, floor_under
from endcap.shoppers.depth.heads import HeadFinder, HeadMethod


@dataclass(frozen=True)
class Head:
    frame: int
    """The number in the file's name; without one, the file's place in the folder."""
    x: float
    y: float
    height_mm: int | None
    """None where the hair gave no reading at all."""
    confidence: float
    file: str


@dataclass(frozen=True)
class FoundHeads:
    heads: tuple[Head, ...]
    frames: int
    camera_mm: float
    tilt_degrees: float
    failures: tuple[Problem, ...]


def heads(
    folder: PathLike,
    camera: Camera | PathLike | None = None,
    method: HeadMethod = "network",
    progress: Progress = silent,
) -> FoundHeads:
    """The frames must come from one fixed camera, since they find the floor together."""
    ensure_choice(method, HeadMethod)
    camera = camera_from(camera)
    footage = DepthFolder(Path(folder), 1, camera.depth_unit_mm)
    floor = floor_under(farthest(footage.survey()), camera.focal_px, footage.name)
    finder = HeadFinder(floor, method, camera.networks.get("heads"))

    def heads_in(row: int) -> list[Head]:
        file = footage.files[row]
        found, number = finder(floor.heights(footage.read(file))), frame_number(file)
        return [
            Head(
                row + 1 if number is None else number,
                round(x, 1),
                round(y, 1),
                None if np.isnan(mm) else round(mm),
                round(score, 3),
                str(file),
            )
            for x, y, mm, score in np.column_stack([found.centres, found.heights_mm, found.scores]).tolist()
        ]

    results = list(each(heads_in, range(len(footage.files)), progress, "Finding heads"))
    failures = tuple(result for result in results if isinstance(result, Problem))
    found = tuple(head for result in results if isinstance(result, list) for head in result)
    return FoundHeads(found, len(results) - len(failures), floor.camera_mm, floor.tilt_degrees, failures)
