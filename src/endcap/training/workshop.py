"""Where a training run keeps its examples and its checkpoint."""

import hashlib
import pickle
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

import torch

from endcap.core.progress import Progress
from endcap.io.cache import cache_folder
from endcap.io.files import ensure_writable, whole_file
from endcap.synthetic.lettering import Typefaces

Example = TypeVar("Example")


@contextmanager
def workshop(out: Path, *settings: object) -> Iterator[Path]:
    """A folder that the same settings find again after an interruption, and that goes once the work is done."""
    ensure_writable(out.parent)
    folder = cache_folder() / "training" / hashlib.sha256(ascii(settings).encode()).hexdigest()[:16]
    ensure_writable(folder)
    torch.manual_seed(0)
    torch.set_flush_denormal(True)
    try:
        yield folder
    finally:
        torch.set_flush_denormal(False)  # Left on, it sends SciPy's KDTree into endless recursion.
    shutil.rmtree(folder)


def drawn_once(
    draw: Callable[[int, Typefaces], list[Example]], shards: int, fonts: Path | None, folder: Path, progress: Progress
) -> list[Example]:
    faces = Typefaces.under(fonts) if fonts else Typefaces()
    examples: list[Example] = []
    for seed in progress(range(shards), "Drawing"):
        if not (shard := folder / f"{seed:04}.shard").exists():
            with whole_file(shard) as draft:
                draft.write_bytes(pickle.dumps(draw(seed, faces)))
        examples += pickle.loads(shard.read_bytes())
    return examples
