"""Names the one pack in a picture, whether it is cropped tightly or held in a hand."""

from collections.abc import Iterable
from pathlib import Path

from endcap.catalog.index import Catalog, opened
from endcap.core.arrays import Pixels
from endcap.core.audit import Identification, Identifications
from endcap.core.boxes import as_boxes
from endcap.core.errors import nothing_readable
from endcap.core.product import Problem
from endcap.core.progress import Progress, silent
from endcap.core.threads import each
from endcap.io.folders import PathLike, find_pictures
from endcap.io.images import read_picture
from endcap.shelf.naming import Verdict, name_alone

_MOST_PIXELS = 600_000


def identify(
    images: PathLike | Iterable[PathLike], catalog: Catalog | PathLike, *, progress: Progress = silent
) -> Identifications:
    """Every image gets a best guess; its status says whether to believe it."""
    index = opened(catalog, progress)

    def one(file: Path) -> Identification:
        verdict = _name(read_picture(file, _MOST_PIXELS).pixels, index)
        candidates = verdict.skus if verdict.status == "ambiguous" else ()
        return Identification(str(file), verdict.skus[0], round(verdict.confidence, 3), verdict.status, candidates)

    results = list(each(one, find_pictures(images, but_not_in=index.folder), progress, "Identifying"))
    found = [result for result in results if isinstance(result, Identification)]
    failures = [result for result in results if isinstance(result, Problem)]
    if not found:
        raise nothing_readable(failures)
    return Identifications(tuple(found), (*index.failures, *failures))


def _name(pixels: Pixels, catalog: Catalog) -> Verdict:
    from endcap.shelf.recognition import read_packs

    height, width = pixels.shape[:2]
    r = read_packs(
        pixels, as_boxes([[0, 0, width, height], [0.25 * width, 0.08 * height, 0.75 * width, 0.92 * height]]), catalog
    )
    return name_alone(r[r.scores[:, 0].argmax(keepdims=True)], catalog)[0]
